dray_library(dray_fake_hub SOURCES ../support/fake_hub.cpp ../support/fake_hub_api.cpp ../support/fake_proxy.cpp
             PRIVATE Qt6::Core OpenSSL::SSL PkgConfig::HTTPLIB)
target_compile_options(dray_fake_hub PRIVATE -O0)

dray_test(hub_names SUITE hub LINKS dray_downloader)
dray_test(download SUITE hub LINKS dray_downloader dray_fake_hub)
dray_test(transfer SUITE hub LINKS dray_downloader dray_fake_hub)
target_link_options(hub_tests PRIVATE LINKER:--wrap=pwrite,--wrap=statvfs)

add_executable(hub_stand_in hub_stand_in.cpp)
target_link_libraries(hub_stand_in PRIVATE dray_fake_hub)
dray_warnings(hub_stand_in)
