dray_library(dray_reports SOURCES describe.cpp diagnostics.cpp journal.cpp
             PUBLIC dray_runtime dray_settings PRIVATE dray_downloader Qt6::Core)
target_compile_definitions(dray_reports PRIVATE DRAY_VERSION="${PROJECT_VERSION}")
set_target_properties(dray_reports PROPERTIES UNITY_BUILD ON)
