dray_test(cli_arguments SUITE app LINKS dray_cli)
dray_test(command_line SUITE app LINKS dray_downloader dray_fake_hub dray_history dray_tiny_model)
dray_test(command_line_pictures SUITE app LINKS dray_tiny_model)
dray_test(real_model_chat SUITE app)
add_dependencies(app_tests dray)
target_compile_definitions(app_tests PRIVATE DRAY_EXECUTABLE="$<TARGET_FILE:dray>")

# Brings the real models into the default cache, unless they are there. Without the Hub, the tests that need them skip.
add_test(NAME fetch_real_model COMMAND dray inspect HuggingFaceTB/SmolLM2-135M-Instruct)
add_test(NAME fetch_real_seeing_model COMMAND dray inspect HuggingFaceTB/SmolVLM-256M-Instruct)
set_tests_properties(fetch_real_model PROPERTIES FIXTURES_SETUP real_model)
set_tests_properties(fetch_real_seeing_model PROPERTIES FIXTURES_SETUP real_seeing_model)
set_tests_properties(fetch_real_model fetch_real_seeing_model PROPERTIES
    TIMEOUT 1200
    ENVIRONMENT_MODIFICATION "HF_HOME=unset:;HF_HUB_CACHE=unset:;HUGGINGFACE_HUB_CACHE=unset:;XDG_CACHE_HOME=unset:"
    SKIP_REGULAR_EXPRESSION "Cannot reach;offline mode;Try again later;refused to give;cannot be trusted;sign-in page")
set_tests_properties(real_model_chat PROPERTIES FIXTURES_REQUIRED real_model)
