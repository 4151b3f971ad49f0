dray_test(vision SUITE engine LABELS engine
          LINKS dray_backends dray_convert dray_gguf_writer dray_runtime dray_vulkan_device)
set_tests_properties(vision PROPERTIES FIXTURES_REQUIRED real_seeing_model)
dray_test(seeing_families SUITE engine LABELS engine
          LINKS dray_backends dray_convert dray_gguf_writer dray_runtime dray_vulkan_device)
