dray_library(dray_history SOURCES attachments.cpp conversation.cpp database.cpp history.cpp schema.cpp
             PUBLIC dray_settings PRIVATE Qt6::Core SQLite::SQLite3)
set_target_properties(dray_history PROPERTIES UNITY_BUILD ON)
