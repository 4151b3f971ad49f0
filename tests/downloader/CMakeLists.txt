dray_library(dray_fake_hub SOURCES ../support/fake_hub.cpp ../support/fake_hub_api.cpp
             PRIVATE Qt6::Core OpenSSL::SSL PkgConfig::HTTPLIB)
target_compile_options(dray_fake_hub PRIVATE -O0)

dray_test(hub_names LINKS dray_downloader)
dray_test(download LINKS dray_downloader dray_fake_hub)
