add_executable(dray-keychain main.cpp)
target_link_libraries(dray-keychain PRIVATE qt6keychain Qt6::Core)
set_target_properties(dray-keychain PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
dray_warnings(dray-keychain)

dray_library(dray_keychain SOURCES keychain.cpp PRIVATE dray_settings)
add_dependencies(dray_keychain dray-keychain)
