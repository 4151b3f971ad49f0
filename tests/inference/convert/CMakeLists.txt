dray_test(convert SUITE engine LABELS engine LINKS dray_convert dray_gguf_writer dray_models dray_runtime)
