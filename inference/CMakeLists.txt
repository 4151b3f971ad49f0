set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 32) # the engine is compiled twice, so each library is one unit

dray_library(dray_core
             SOURCES core/json.cpp core/units.cpp
                     platform/draft_file.cpp platform/file.cpp platform/machine.cpp platform/pages.cpp platform/system_files.cpp
                     platform/drive_rate.cpp platform/file_lock.cpp platform/shared_library.cpp platform/thread_pool.cpp
             PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads PRIVATE PkgConfig::UTF8PROC ${CMAKE_DL_LIBS})
dray_library(dray_quant
             SOURCES quant/blocks.cpp quant/book_blocks.cpp quant/code_books.cpp quant/encode.cpp quant/format.cpp
             PUBLIC dray_core)
dray_library(dray_formats
             SOURCES formats/checkpoint.cpp formats/container_file.cpp formats/gguf.cpp formats/gguf_set.cpp
                     formats/metadata.cpp formats/model_source.cpp formats/packed_weights.cpp formats/safetensors.cpp
                     formats/weight.cpp formats/weight_views.cpp
             PUBLIC dray_quant)
add_subdirectory(text)
dray_library(dray_graph SOURCES graph/arena_layout.cpp graph/graph.cpp PUBLIC dray_formats)

# Models and backends both know the graph, and not each other.
dray_library(dray_models
             SOURCES models/blueprint.cpp models/hyperparameters.cpp models/import.cpp models/import_weights.cpp
                     models/layers.cpp models/registry.cpp models/rotation.cpp
                     models/deepseek2.cpp models/deepseek2_import.cpp models/granitemoe.cpp
                     models/grok.cpp models/grok_import.cpp models/llama.cpp
                     models/gemma3.cpp models/gemma4.cpp models/gemma4_import.cpp models/gemma_import.cpp
                     models/glm4moe.cpp models/gpt_oss.cpp models/mistral3.cpp models/qwen3.cpp models/qwen35.cpp
                     models/qwen35_import.cpp
             PUBLIC dray_graph)
dray_library(dray_vision
             SOURCES vision/projector.cpp vision/resize.cpp vision/sight.cpp vision/siglip.cpp vision/tower.cpp
                     vision/gemma3.cpp vision/gemma4_parts.cpp vision/gemma4uv.cpp vision/gemma4v.cpp
                     vision/idefics3.cpp vision/kimi_k25.cpp vision/qwen3vl.cpp
             PUBLIC dray_graph PRIVATE dray_models)
add_subdirectory(backends)

dray_library(dray_memory
             SOURCES memory/arrangement.cpp memory/devices.cpp memory/expert_cache.cpp memory/expert_room.cpp
                     memory/explanation.cpp memory/fit.cpp memory/layer_split.cpp memory/placement.cpp
                     memory/planner.cpp memory/schedule.cpp memory/sizes.cpp memory/speed.cpp
                     memory/disk_room.cpp memory/encoder_room.cpp memory/expert_shelf.cpp memory/sweep_layout.cpp
             PUBLIC dray_graph)
dray_library(dray_runtime
             SOURCES runtime/executor.cpp runtime/generate.cpp runtime/inspect.cpp runtime/lane.cpp runtime/model.cpp
                     runtime/expert_lender.cpp runtime/loading.cpp runtime/model_planner.cpp runtime/sequence.cpp
             PUBLIC dray_memory dray_text dray_vision PRIVATE dray_backends dray_models PkgConfig::XXHASH)
target_sources(dray_runtime PRIVATE runtime/survey.cpp runtime/survey/cases.cpp runtime/survey/examination.cpp
                                    runtime/survey/store.cpp runtime/survey/timing.cpp runtime/survey/trial.cpp
                                    runtime/checkpoints.cpp runtime/encoder.cpp runtime/sweep.cpp
                                    runtime/disk/disk_experts.cpp runtime/disk/disk_tier.cpp
                                    runtime/disk/stage_stream.cpp runtime/disk/weight_reader.cpp runtime/state_file.cpp)
add_subdirectory(convert)
