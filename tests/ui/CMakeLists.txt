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
    list(APPEND display QT_QPA_PLATFORM=xcb ${DRAY_XVFB_RUN} -a -s "-screen 0 1280x800x24 -noreset")
else()
    list(APPEND display QT_QPA_PLATFORM=offscreen)
endif()

set(window_tests window conversation_window sidebar_window prompts_window replies_window pictures_window settings_window
                 choosing_models library_window connections_window soak)
foreach(name IN LISTS window_tests)
    dray_test(${name} SUITE ui LAUNCHER ${display} LINKS dray_test_user dray_tiny_model dray_fake_hub)
endforeach()
target_link_libraries(ui_tests PRIVATE PkgConfig::HTTPLIB)
set_tests_properties(conversation_window PROPERTIES ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${PROJECT_BINARY_DIR}")
dray_test(notification SUITE ui LAUNCHER ${display} dbus-run-session --)
if(QT_FEATURE_accessibility_atspi_bridge)
    # The system's Python is the one that has pyatspi.
    add_test(NAME desktop COMMAND ${display} dbus-run-session -- /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/desktop_test.py
                                  $<TARGET_FILE:dray> ${DRAY_LUPDATE} ${DRAY_LRELEASE})
else()
    add_test(NAME desktop COMMAND ${CMAKE_COMMAND} -E echo "This Qt has no bridge to screen readers.")
    set_tests_properties(desktop PROPERTIES SKIP_REGULAR_EXPRESSION "no bridge")
endif()
dray_test(first_conversation SUITE ui LAUNCHER ${display} LABELS network LINKS dray_test_user CURL::libcurl)
# Qt Test would end a slow download after five minutes.
set_tests_properties(first_conversation PROPERTIES ENVIRONMENT QTEST_FUNCTION_TIMEOUT=590000
                                                   FIXTURES_REQUIRED real_seeing_model)
# Two xvfb-run that start together can pick the same display.
set_tests_properties(${window_tests} notification desktop first_conversation PROPERTIES RESOURCE_LOCK display)

# Tools, which are built only when they are asked for.
add_executable(window_timings EXCLUDE_FROM_ALL ../benchmarks/window_timings.cpp)
add_executable(take_screenshots EXCLUDE_FROM_ALL screenshots.cpp)
foreach(tool window_timings take_screenshots)
    target_link_libraries(${tool} PRIVATE dray_test_user dray_tiny_model dray_fake_hub)
    set_target_properties(${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
add_custom_target(screenshots COMMAND ${display} $<TARGET_FILE:take_screenshots> VERBATIM)
