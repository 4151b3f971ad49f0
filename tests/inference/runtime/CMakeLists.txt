dray_test(model SUITE engine LABELS engine LINKS dray_runtime dray_tiny_model)
dray_test(logits SUITE engine LABELS engine LINKS dray_runtime)
dray_test(offload SUITE backends LABELS engine
          LINKS dray_runtime dray_backends dray_vulkan_device dray_models dray_tiny_model)
set_tests_properties(logits offload PROPERTIES FIXTURES_REQUIRED real_model)
dray_test(survey SUITE backends LABELS engine LINKS dray_runtime dray_backends dray_vulkan_device)
dray_test(checkpoints SUITE backends LABELS engine LINKS dray_runtime dray_backends)
dray_test(disk SUITE backends LABELS engine LINKS dray_runtime dray_backends dray_models dray_tiny_model)
dray_test(state_file SUITE engine LABELS engine LINKS dray_runtime dray_tiny_model)
