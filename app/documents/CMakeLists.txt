dray_library(dray_documents SOURCES code_pages.cpp document.cpp encodings.cpp pdf.cpp template_file.cpp
             PUBLIC dray_core PRIVATE dray_settings PkgConfig::UCHARDET PkgConfig::UTF8PROC)
set_target_properties(dray_documents PROPERTIES UNITY_BUILD ON)

# A program apart, so that a PDF cannot end the window, and so that Dray does not load PDFium as it starts.
if(Qt6Pdf_FOUND)
    dray_helper(dray-pdf pdf_main.cpp Qt6::Pdf)
    add_dependencies(dray_documents dray-pdf)
endif()
