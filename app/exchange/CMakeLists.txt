dray_library(dray_exchange SOURCES bundle.cpp chatgpt.cpp dray_json.cpp export.cpp export_reader.cpp import.cpp
                                   json_splitter.cpp markdown.cpp merge.cpp
             PUBLIC dray_history PRIVATE dray_pictures PkgConfig::ZIP)
set_target_properties(dray_exchange PROPERTIES UNITY_BUILD ON)
