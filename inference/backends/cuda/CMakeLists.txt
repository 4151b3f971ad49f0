# libdray_cuda.so: all that needs NVIDIA's toolkit. The rest of this backend is always part of the program.
list(TRANSFORM DRAY_CUDA_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE sources)
add_library(dray_cuda MODULE ${sources})
set_target_properties(dray_cuda PROPERTIES UNITY_BUILD OFF LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                           CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
target_include_directories(dray_cuda PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(dray_cuda PRIVATE fmt::fmt CUDA::cudart_static CUDA::cublas)
target_link_options(dray_cuda PRIVATE LINKER:--no-undefined)
target_compile_options(dray_cuda PRIVATE
                       $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-spills,--warn-on-local-memory-usage
                                                  $<$<BOOL:${DRAY_WERROR}>:-Werror=all-warnings>>
                       $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                                 $<$<BOOL:${DRAY_WERROR}>:-Werror>>)
