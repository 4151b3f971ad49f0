dray_test(markdown SUITE ui LINKS dray_markdown)
dray_test(preferences SUITE ui LAUNCHER ${CMAKE_COMMAND} -E env QT_QPA_PLATFORM=offscreen
          LINKS dray_quick dray_quickplugin)

dray_library(dray_test_user SOURCES user.cpp PUBLIC dray_local_engine dray_quick dray_quickplugin dray_test_support)
target_compile_options(dray_test_user PRIVATE -O0)

# Each gets a display of its own, and no way to the desktop's bus, theme, language or folders, nor to a GPU.
find_program(DRAY_XVFB_RUN xvfb-run)
set(display ${CMAKE_COMMAND} -E env --unset=XDG_CURRENT_DESKTOP --unset=QT_QPA_PLATFORMTHEME --unset=QT_IM_MODULE
            --unset=QT_SCALE_FACTOR LC_ALL=C.UTF-8 DBUS_SESSION_BUS_ADDRESS=disabled: QT_QUICK_BACKEND=software
            VK_DRIVER_FILES=/none VK_ICD_FILENAMES=/none
            XDG_CONFIG_HOME=${CMAKE_CURRENT_BINARY_DIR}/config XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
if(DRAY_XVFB_RUN)
    list(APPEND display QT_QPA_PLATFORM=xcb ${DRAY_XVFB_RUN} -a -s "-screen 0 1280x800x24")
else()
    list(APPEND display QT_QPA_PLATFORM=offscreen)
endif()

dray_test(window SUITE ui LAUNCHER ${display} LINKS dray_test_user dray_tiny_model)
dray_test(pictures_window SUITE ui LAUNCHER ${display} LINKS dray_test_user dray_tiny_model)
dray_test(settings_window SUITE ui LAUNCHER ${display} LINKS dray_test_user dray_tiny_model)
dray_test(choosing_models SUITE ui LAUNCHER ${display} LINKS dray_test_user dray_tiny_model dray_fake_hub)
dray_test(library_window SUITE ui LAUNCHER ${display} LINKS dray_test_user dray_tiny_model dray_fake_hub)
dray_test(first_conversation SUITE ui LAUNCHER ${display} LABELS network LINKS dray_test_user CURL::libcurl)
# Qt Test would end a slow download after five minutes.
set_tests_properties(first_conversation PROPERTIES ENVIRONMENT QTEST_FUNCTION_TIMEOUT=590000
                                                   FIXTURES_REQUIRED real_seeing_model)
# Two xvfb-run that start together can pick the same display.
set_tests_properties(window pictures_window settings_window choosing_models library_window first_conversation
                     PROPERTIES RESOURCE_LOCK display)
