dray_test(formats SUITE engine LABELS engine LINKS dray_tiny_model)
dray_test(weight_views SUITE engine LABELS engine LINKS dray_formats)
