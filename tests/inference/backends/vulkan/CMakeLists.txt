# Its own shaders take the place of the engine's.
dray_shader_library(dray_test_shaders OBJECT)
dray_shader(mix mix.comp)
dray_shader(mix_subgroups mix.comp DEFINES SUBGROUPS)
dray_test(vulkan_device LABELS engine LINKS dray_vulkan_device dray_vulkan_headers dray_test_shaders)
dray_test(vulkan_rules LABELS engine LINKS dray_vulkan_device dray_vulkan_headers)
dray_test(lowering LABELS engine LINKS dray_backends dray_models dray_vulkan_device)
