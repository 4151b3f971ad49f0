set(catalogue ${PROJECT_SOURCE_DIR}/resources/catalogue.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${catalogue})
file(READ ${catalogue} catalogue_text)
file(CONFIGURE OUTPUT catalogue.inc CONTENT "R\"json(@catalogue_text@)json\"\n" @ONLY)

dray_library(dray_model_library SOURCES catalogue.cpp hub_access.cpp local_models.cpp resolve.cpp
             PUBLIC dray_downloader dray_runtime dray_settings PRIVATE dray_keychain dray_models)
target_sources(dray_model_library PRIVATE
               cached_models.cpp found_model.cpp git_clone.cpp model_facts.cpp model_index.cpp ollama.cpp
               other_applications.cpp projectors.cpp removal.cpp whereabouts.cpp)
target_include_directories(dray_model_library PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_sources(dray_model_library PRIVATE choice.cpp hub_search.cpp model_card.cpp read_ahead.cpp remote_files.cpp
                                          remote_model.cpp repository_page.cpp verdict.cpp)
target_link_libraries(dray_model_library PRIVATE Qt6::Core)
set_target_properties(dray_model_library PROPERTIES UNITY_BUILD ON)
