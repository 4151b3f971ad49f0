dray_test(document SUITE app LINKS dray_documents)
set_tests_properties(document PROPERTIES ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${PROJECT_BINARY_DIR}")
