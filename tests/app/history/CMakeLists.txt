dray_test(history SUITE app LINKS dray_history)
dray_test(search SUITE app LINKS dray_history)
