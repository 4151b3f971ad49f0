dray_test(exchange SUITE app LINKS dray_exchange PkgConfig::ZIP)
