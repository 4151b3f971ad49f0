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
    add_test(NAME kernel_symbols
             COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DISA=avx2 "-DOBJECTS=$<TARGET_OBJECTS:dray_kernels_avx2>"
                     -P ${CMAKE_CURRENT_SOURCE_DIR}/kernel_symbols.cmake)
    set_tests_properties(kernel_symbols PROPERTIES LABELS engine)
endif()
