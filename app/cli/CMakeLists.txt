dray_library(dray_cli
             SOURCES arguments.cpp bench.cpp convert.cpp default_model.cpp devices.cpp history.cpp remove.cpp
                     input.cpp inspect.cpp interrupt.cpp list.cpp llama_spellings.cpp loading.cpp logits.cpp
                     npy_file.cpp plan.cpp pull.cpp run.cpp template.cpp terminal.cpp tokenize.cpp values.cpp
             PUBLIC dray_convert dray_reports dray_runtime Qt6::Core
             PRIVATE dray_documents dray_exchange dray_local_engine dray_model_library dray_models dray_pictures dray_server
                     CLI11::CLI11 PkgConfig::UTF8PROC)
target_sources(dray_cli PRIVATE attachments.cpp encode.cpp pictures.cpp search.cpp serve.cpp)
set_target_properties(dray_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(arguments.cpp serve.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Qt would take the words "slots" and "signals" from the files that follow in the unit.
target_compile_definitions(dray_cli PRIVATE QT_NO_KEYWORDS DRAY_VERSION="${PROJECT_VERSION}")
set_source_files_properties(serve.cpp PROPERTIES COMPILE_OPTIONS -UQT_NO_KEYWORDS)
# Nothing here is hot, and CLI11 and the JSON library are slow to optimise.
target_compile_options(dray_cli PRIVATE $<$<CONFIG:Release>:-O1>)

add_executable(dray main.cpp)
target_link_libraries(dray PRIVATE dray_cli dray_local_engine dray_ui Qt6::Core)
set_target_properties(dray PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
dray_warnings(dray)
