add_subdirectory(vulkan)

dray_test(operations LABELS engine LINKS dray_runtime dray_backends dray_memory dray_tiny_model dray_vulkan_device)

if(TARGET dray_kernels_avx2)
    add_test(NAME kernel_symbols
             COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DISA=avx2 "-DOBJECTS=$<TARGET_OBJECTS:dray_kernels_avx2>"
                     -P ${CMAKE_CURRENT_SOURCE_DIR}/kernel_symbols.cmake)
    set_tests_properties(kernel_symbols PROPERTIES LABELS engine)
endif()
