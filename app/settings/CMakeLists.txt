dray_library(dray_settings SOURCES folders.cpp load_mark.cpp model_settings.cpp settings.cpp PUBLIC dray_core Qt6::Core)
set_target_properties(dray_settings PROPERTIES UNITY_BUILD ON)
