dray_test(chat_service SUITE app LINKS dray_chat)
