dray_library(dray_remote SOURCES call.cpp endpoint.cpp event_stream.cpp remote_engine.cpp remote_request.cpp
             PUBLIC dray_chat PRIVATE dray_downloader dray_keychain dray_text CURL::libcurl)
set_target_properties(dray_remote PROPERTIES UNITY_BUILD ON)
