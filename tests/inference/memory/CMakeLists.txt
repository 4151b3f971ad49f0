dray_test(planner SUITE engine LABELS engine LINKS dray_backends dray_memory dray_models dray_tiny_model)
dray_test(gpu_planner SUITE engine LABELS engine LINKS dray_backends dray_memory)
dray_test(expert_shelf SUITE engine LABELS engine LINKS dray_backends dray_memory)
