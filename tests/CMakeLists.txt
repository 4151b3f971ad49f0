add_library(dray_test_support INTERFACE)
target_link_libraries(dray_test_support INTERFACE dray_core Qt6::Test rapidcheck)
target_compile_definitions(dray_test_support INTERFACE DRAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(NOT DRAY_ENGINE_ONLY AND NOT Qt6Pdf_FOUND)
    target_compile_definitions(dray_test_support INTERFACE DRAY_WITHOUT_PDF)
endif()

dray_library(dray_tiny_model SOURCES support/tiny_model.cpp PUBLIC dray_formats PRIVATE dray_gguf_writer)

add_subdirectory(inference)
add_subdirectory(downloader)
if(NOT DRAY_ENGINE_ONLY)
    add_subdirectory(app)
    add_subdirectory(ui)
    add_subdirectory(packaging)
    add_subdirectory(fuzz)
endif()
