dray_library(dray_keychain SOURCES keychain.cpp PRIVATE dray_settings)

if(Qt6Keychain_FOUND)
    dray_helper(dray-keychain main.cpp qt6keychain Qt6::Core)
    add_dependencies(dray_keychain dray-keychain)
endif()
