add_subdirectory(vulkan)

# dray_test_on_lavapipe(TEST SUFFIX KERNELS SUBGROUP_SIZE SWITCHES [FUNCTION...]) runs a test again, on Vulkan.
function(dray_test_on_lavapipe test suffix kernels subgroup switches)
    add_test(NAME ${test}_${suffix} COMMAND backends_tests ${test} ${ARGN})
    math(EXPR bits "32 * ${subgroup}")
    set(variables DRAY_TEST_KERNELS=${kernels} DRAY_TEST_VULKAN=${switches} LP_NATIVE_VECTOR_WIDTH=${bits}
                  QTEST_FUNCTION_TIMEOUT=1200000)
    # The cost starts the long ones first.
    set_tests_properties(${test}_${suffix} PROPERTIES LABELS "engine;vulkan" TIMEOUT 1200 COST 100
                                                      ENVIRONMENT "${variables}")
endfunction()

foreach(test formulas operations products states)
    dray_test(${test} SUITE backends LABELS engine
              LINKS dray_runtime dray_backends dray_memory dray_tiny_model dray_vulkan_device)
endforeach()

add_subdirectory(cuda)

# Lavapipe takes about a second to compile a pipeline, so the other variants run only what they do differently.
if(NOT DRAY_SANITIZE)
    set(lowered largest-buffer=32M,most-groups=7,macs-per-submit=1000000)
    set(mixed chainsOfProductsMayBeFused mixesExperts:quantised)
    dray_test_on_lavapipe(operations vulkan dot 8 ${lowered})
    dray_test_on_lavapipe(products vulkan dot 8 ${lowered})
    dray_test_on_lavapipe(states vulkan dot 8 ${lowered})
    dray_test_on_lavapipe(states plain plain 4 ${lowered} followsTheDeltaRule)
    dray_test_on_lavapipe(products plain plain 4 ${lowered} multipliesIntegersExactly ${mixed})
    dray_test_on_lavapipe(products subgroups_of_4 subgroups,dot 4 "" ${mixed})
    # The kernels for more rows use no subgroups.
    set_property(TEST products_subgroups_of_4 APPEND PROPERTY ENVIRONMENT DRAY_TEST_MOST_ROWS=3)
    if(DRAY_COOPERATIVE)
        dray_test_on_lavapipe(products cooperative cooperative 8 ${lowered})
        dray_test_on_lavapipe(operations cooperative cooperative 8 ${lowered} attendsLatently)
    endif()
endif()

if(TARGET dray_kernels_avx2)
    foreach(set avx2 avx_vnni avx512 avx512_vnni)
        add_test(NAME kernel_symbols_${set}
                 COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DISA=${set} "-DOBJECTS=$<TARGET_OBJECTS:dray_kernels_${set}>"
                         -P ${CMAKE_CURRENT_SOURCE_DIR}/kernel_symbols.cmake)
        set_tests_properties(kernel_symbols_${set} PROPERTIES LABELS engine)
    endforeach()

    set(emulation -O1 -w -include ${CMAKE_CURRENT_SOURCE_DIR}/emulated_vnni.h)
    dray_cpu_kernels(emulated_avx_vnni INTO backends_tests AVX2 VNNI OPTIONS ${emulation})
    dray_cpu_kernels(emulated_avx512_vnni INTO backends_tests AVX512 VNNI OPTIONS ${emulation})
    set_target_properties(dray_kernels_emulated_avx_vnni dray_kernels_emulated_avx512_vnni
                          PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
