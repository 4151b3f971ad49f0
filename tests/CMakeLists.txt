add_library(dray_test_support INTERFACE)
target_link_libraries(dray_test_support INTERFACE dray_core Qt6::Test rapidcheck)
target_compile_definitions(dray_test_support INTERFACE DRAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

dray_library(dray_tiny_model SOURCES support/tiny_model.cpp PUBLIC dray_formats PRIVATE dray_gguf_writer)

add_subdirectory(inference)
if(NOT DRAY_ENGINE_ONLY)
    add_subdirectory(downloader)
    add_subdirectory(app)
    add_subdirectory(ui)
    add_subdirectory(packaging)
    add_subdirectory(fuzz)
endif()
