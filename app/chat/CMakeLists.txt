dray_library(dray_chat SOURCES chat_service.cpp conversation_store.cpp failure.cpp model_slot.cpp prompt.cpp
             PUBLIC dray_history Qt6::Core)
set_target_properties(dray_chat PROPERTIES AUTOMOC ON)

dray_library(dray_local_engine SOURCES local_engine.cpp PUBLIC dray_history dray_runtime)
dray_library(dray_queued_download SOURCES queued_download.cpp PUBLIC dray_model_library)
