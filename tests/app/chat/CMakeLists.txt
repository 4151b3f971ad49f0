dray_test(chat_service SUITE app LINKS dray_chat)
dray_test(turns SUITE app LINKS dray_planning)
dray_test(kills SUITE app LINKS dray_chat)
dray_test(store SUITE app LINKS dray_chat)
dray_test(reopening SUITE app LINKS dray_chat dray_local_engine dray_tiny_model)

add_executable(reopening_timings EXCLUDE_FROM_ALL ../../benchmarks/reopening_timings.cpp)
target_link_libraries(reopening_timings PRIVATE dray_local_engine)
set_target_properties(reopening_timings PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
