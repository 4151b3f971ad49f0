dray_test(decode SUITE app LINKS dray_pictures)
