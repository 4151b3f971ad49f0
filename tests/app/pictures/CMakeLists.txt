dray_test(decode LINKS dray_pictures)
