dray_library(dray_chat SOURCES chat_service.cpp conversation_store.cpp encoding_cache.cpp failure.cpp model_slot.cpp
                               picture_encoder.cpp prompt.cpp stored_picture.cpp
             PUBLIC dray_history dray_pictures Qt6::Core)
set_target_properties(dray_chat PROPERTIES AUTOMOC ON UNITY_BUILD ON)

dray_library(dray_local_engine SOURCES local_engine.cpp PUBLIC dray_history dray_runtime)
dray_library(dray_queued_download SOURCES queued_download.cpp PUBLIC dray_model_library)
