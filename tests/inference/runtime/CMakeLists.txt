dray_test(model LABELS engine LINKS dray_runtime dray_tiny_model)
dray_test(logits LABELS engine LINKS dray_runtime)
set_tests_properties(logits PROPERTIES FIXTURES_REQUIRED real_model)
dray_test(survey LABELS engine LINKS dray_runtime dray_backends dray_vulkan_device)
