# Its own shaders take the place of the engine's.
dray_shader_library(dray_test_shaders OBJECT)
dray_shader(mix mix.comp)
dray_shader(mix_subgroups mix.comp DEFINES SUBGROUPS)
dray_test(vulkan_device LABELS engine LINKS dray_vulkan_device dray_vulkan_headers dray_test_shaders)
dray_test(vulkan_rules SUITE backends LABELS engine LINKS dray_vulkan_device dray_vulkan_headers)
dray_test(lowering SUITE backends LABELS engine LINKS dray_backends dray_models dray_vulkan_device)
if(NOT DRAY_SANITIZE) # it tests the shaders, which sanitizers do not see
    dray_test(registers SUITE backends LABELS engine LINKS dray_runtime dray_backends dray_vulkan_device)
endif()
