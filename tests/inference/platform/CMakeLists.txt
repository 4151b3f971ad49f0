dray_test(thread_pool SUITE engine LABELS engine)
