dray_test(server SUITE app LINKS dray_server PkgConfig::HTTPLIB)
dray_test(remote SUITE app LINKS dray_remote PkgConfig::HTTPLIB)

add_test(NAME openai COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/openai_test.sh ${PROJECT_BINARY_DIR}/openai-venv $<TARGET_FILE:dray>)
set_tests_properties(openai PROPERTIES LABELS network TIMEOUT 900 COST 60 SKIP_RETURN_CODE 77
                                       FIXTURES_REQUIRED "real_model;real_seeing_model")
