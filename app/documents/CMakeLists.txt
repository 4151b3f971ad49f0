# A program apart, so that a PDF cannot end the window, and so that Dray does not load PDFium as it starts.
add_executable(dray-pdf pdf_main.cpp)
target_include_directories(dray-pdf PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(dray-pdf PRIVATE Qt6::Pdf)
set_target_properties(dray-pdf PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
dray_warnings(dray-pdf)

dray_library(dray_documents SOURCES code_pages.cpp document.cpp encodings.cpp pdf.cpp template_file.cpp
             PUBLIC dray_core PRIVATE dray_settings PkgConfig::UCHARDET PkgConfig::UTF8PROC)
set_target_properties(dray_documents PROPERTIES UNITY_BUILD ON)
add_dependencies(dray_documents dray-pdf)
