dray_test(chat_service SUITE app LINKS dray_chat)
dray_test(turns SUITE app LINKS dray_planning)
dray_test(kills SUITE app LINKS dray_chat)
dray_test(store SUITE app LINKS dray_chat)
