add_subdirectory(vulkan)

dray_library(dray_backends
             SOURCES backends.cpp tiles.cpp host/host_backend.cpp host/route.cpp
                     reference/reference_backend.cpp reference/reference_operations.cpp
                     cpu/attention.cpp cpu/cpu_backend.cpp cpu/cpu_operations.cpp cpu/experts.cpp
                     cpu/latent_attention.cpp cpu/matmul.cpp cpu/operand.cpp cpu/recurrence.cpp cpu/tiled_matrix.cpp
                     vulkan/books.cpp vulkan/device_matrix.cpp vulkan/vulkan_backend.cpp
                     vulkan/lowering/attention.cpp vulkan/lowering/context.cpp vulkan/lowering/experts.cpp
                     vulkan/lowering/head_jobs.cpp vulkan/lowering/head_norms.cpp vulkan/lowering/lower.cpp
                     vulkan/lowering/matmul.cpp vulkan/lowering/products.cpp vulkan/lowering/recurrence.cpp
                     vulkan/lowering/row_operations.cpp vulkan/lowering/workspace.cpp
             PUBLIC dray_graph PRIVATE dray_vulkan_device)

# The kernels are compiled once per instruction set, each into a namespace of its own.
function(dray_cpu_kernels name)
    set(sources attention elementwise float_product integer_product recurrence)
    list(TRANSFORM sources REPLACE ".+" "cpu/kernels/\\0.cpp")
    add_library(dray_kernels_${name} OBJECT ${sources})
    set_target_properties(dray_kernels_${name} PROPERTIES UNITY_BUILD OFF)
    string(TOUPPER ${name} upper)
    target_include_directories(dray_kernels_${name} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_definitions(dray_kernels_${name} PRIVATE DRAY_ISA=${name} DRAY_ISA_${upper})
    target_compile_options(dray_kernels_${name} PRIVATE ${ARGN})
    dray_warnings(dray_kernels_${name})
    target_sources(dray_backends PRIVATE $<TARGET_OBJECTS:dray_kernels_${name}>)
endfunction()

# No vector crosses into another object file, so their calling convention does not matter.
dray_cpu_kernels(portable -Wno-psabi)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    dray_cpu_kernels(avx2 -mavx2 -mfma -mf16c)
endif()
