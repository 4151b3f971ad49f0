dray_library(dray_downloader
             SOURCES cache.cpp cache_removal.cpp client.cpp disk.cpp download.cpp environment.cpp exchange.cpp
                     extents.cpp file_names.cpp http.cpp model_facts.cpp model_name.cpp monitor.cpp part_files.cpp
                     partial_blob.cpp queue.cpp queue_file.cpp range_reader.cpp refusal.cpp retries.cpp
                     trailing_hash.cpp transfer.cpp variant.cpp variant_choice.cpp
             PUBLIC fmt::fmt Threads::Threads PRIVATE CURL::libcurl OpenSSL::Crypto nlohmann_json::nlohmann_json)
set_target_properties(dray_downloader PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 32)
