dray_library(dray_history SOURCES attachments.cpp conversation.cpp database.cpp history.cpp part_json.cpp
                                  reply_settings.cpp rows.cpp saved_states.cpp schema.cpp search_index.cpp words.cpp
             PUBLIC dray_settings PRIVATE Qt6::Core SQLite::SQLite3 PkgConfig::UTF8PROC)
set_target_properties(dray_history PROPERTIES UNITY_BUILD ON)
