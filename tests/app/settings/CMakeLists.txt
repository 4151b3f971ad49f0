dray_test(settings SUITE app LINKS dray_settings)
