add_test(NAME setup_script COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/setup_script_test.sh)
add_test(NAME install COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR})
