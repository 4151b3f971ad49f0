dray_library(dray_downloader
             SOURCES cache.cpp client.cpp disk.cpp download.cpp environment.cpp http.cpp model_name.cpp monitor.cpp
                     cache_removal.cpp
                     partial_blob.cpp queue.cpp queue_file.cpp variant.cpp
             PUBLIC fmt::fmt Threads::Threads PRIVATE CURL::libcurl OpenSSL::Crypto nlohmann_json::nlohmann_json)
target_sources(dray_downloader PRIVATE file_names.cpp model_facts.cpp range_reader.cpp variant_choice.cpp)
