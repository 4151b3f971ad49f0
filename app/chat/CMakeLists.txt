dray_library(dray_chat SOURCES chat_service.cpp conversation_exchange.cpp conversation_store.cpp conversation_sync.cpp
                               encoding_cache.cpp failure.cpp history_thread.cpp model_slot.cpp
                               picture_encoder.cpp preparer.cpp prompt.cpp stored_picture.cpp titler.cpp turn_queue.cpp
             PUBLIC dray_history dray_pictures Qt6::Core PRIVATE dray_exchange)
set_target_properties(dray_chat PROPERTIES AUTOMOC ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

dray_library(dray_local_engine SOURCES local_engine.cpp local_prompter.cpp
             PUBLIC dray_history dray_runtime PRIVATE dray_models)
set_target_properties(dray_local_engine PROPERTIES UNITY_BUILD ON)
dray_library(dray_queued_download SOURCES queued_download.cpp PUBLIC dray_model_library)
