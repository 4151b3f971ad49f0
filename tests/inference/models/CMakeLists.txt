dray_test(import SUITE engine LABELS engine LINKS dray_models dray_tiny_model)
