dray_library(dray_planning SOURCES forecaster.cpp planning.cpp prompt_watch.cpp vision_check.cpp
             PUBLIC dray_chat dray_local_engine PRIVATE dray_model_library)
set_target_properties(dray_planning PROPERTIES AUTOMOC ON UNITY_BUILD ON)
