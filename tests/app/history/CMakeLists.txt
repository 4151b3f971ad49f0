dray_test(history SUITE app LINKS dray_history)
