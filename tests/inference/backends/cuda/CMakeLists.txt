# dray_test_on_cuda(TEST LABEL VARIABLES [FUNCTION...]) runs a test again, on the first card of a CUDA module.
function(dray_test_on_cuda test label variables)
    add_test(NAME ${test}_${label} COMMAND backends_tests ${test} ${ARGN})
    set_tests_properties(${test}_${label} PROPERTIES LABELS "engine;${label}" TIMEOUT 1200 COST 50
                         ENVIRONMENT "DRAY_TEST_CUDA=1;QTEST_FUNCTION_TIMEOUT=1200000;${variables}")
endfunction()

function(dray_tests_on_cuda label variables)
    foreach(test operations products states cuda)
        dray_test_on_cuda(${test} ${label} "${variables}")
    endforeach()
    dray_test_on_cuda(offload ${label} "${variables}" tinyModels families)
endfunction()

dray_test(cuda SUITE backends LABELS engine LINKS dray_runtime dray_backends dray_tiny_model)

if(DRAY_CUDA)
    dray_tests_on_cuda(cuda DRAY_CUDA_MODULE=$<TARGET_FILE:dray_cuda>)
endif()

# The module's own sources, compiled for the host against emulator/, always under sanitizers.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT DRAY_SANITIZE MATCHES thread)
    set(units "")
    foreach(source IN LISTS DRAY_CUDA_SOURCES)
        string(MAKE_C_IDENTIFIER ${source} name)
        file(GENERATE OUTPUT Unity/${name}.cpp CONTENT "#include \"${source}\"\n")
        list(APPEND units ${CMAKE_CURRENT_BINARY_DIR}/Unity/${name}.cpp)
    endforeach()
    add_library(emulated_cuda MODULE ${units} emulator/runtime.cpp emulator/threads.cpp)
    set_target_properties(emulated_cuda PROPERTIES CXX_VISIBILITY_PRESET hidden)
    target_include_directories(emulated_cuda PRIVATE emulator ${PROJECT_SOURCE_DIR})
    target_link_libraries(emulated_cuda PRIVATE fmt::fmt)
    set(sanitizers -fsanitize=address,alignment,bounds -fno-sanitize-recover=all)
    # The decoders are GLSL too, where operators' precedence is taken as known.
    target_compile_options(emulated_cuda PRIVATE -O1 ${sanitizers} -Wno-unknown-pragmas -Wno-parentheses)
    target_link_options(emulated_cuda PRIVATE ${sanitizers})
    set_source_files_properties(emulator/threads.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
    add_dependencies(backends_tests emulated_cuda)

    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE asan
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(variables DRAY_CUDA_MODULE=$<TARGET_FILE:emulated_cuda> LD_PRELOAD=${asan}
                  ASAN_OPTIONS=detect_stack_use_after_return=0
                  LSAN_OPTIONS=suppressions='${PROJECT_SOURCE_DIR}/tests/support/driver_leaks.txt')
    dray_tests_on_cuda(emulated "${variables}")
endif()
