# Every build compiles the targets, so that they keep up with the code. Only Clang's can link them.
add_library(fuzz_targets OBJECT fuzzer.cpp imports.cpp model_files.cpp outside_text.cpp replies.cpp templates.cpp)
target_link_libraries(fuzz_targets PUBLIC dray_documents dray_exchange dray_markdown dray_model_library dray_models
                                          dray_pictures dray_remote dray_server dray_test_support)
target_compile_options(fuzz_targets PRIVATE -O0)
set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD ON)

if(DRAY_FUZZ)
    add_executable(fuzzer)
    target_link_libraries(fuzzer PRIVATE fuzz_targets)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
