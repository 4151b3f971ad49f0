dray_library(dray_server
             SOURCES access.cpp api_request.cpp body.cpp conversation.cpp http_server.cpp refusal.cpp reply_writer.cpp
                     request_queue.cpp server.cpp
             PUBLIC dray_chat PRIVATE dray_text PkgConfig::MICROHTTPD)
set_target_properties(dray_server PROPERTIES UNITY_BUILD ON)
