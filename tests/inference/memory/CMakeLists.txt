dray_test(planner LABELS engine LINKS dray_backends dray_memory dray_models dray_tiny_model)
dray_test(gpu_planner LABELS engine LINKS dray_backends dray_memory)
