add_subdirectory(vulkan)
if(DRAY_CUDA)
    add_subdirectory(cuda)
endif()

dray_library(dray_backends
             SOURCES backends.cpp books.cpp gpu_weights.cpp tiles.cpp host/host_backend.cpp host/route.cpp
                     reference/reference_backend.cpp reference/reference_operations.cpp
                     cpu/attention.cpp cpu/cpu_backend.cpp cpu/cpu_operations.cpp cpu/experts.cpp
                     cpu/latent_attention.cpp cpu/matmul.cpp cpu/operand.cpp cpu/recurrence.cpp cpu/tiled_matrix.cpp
                     vulkan/device_matrix.cpp vulkan/vulkan_backend.cpp
                     vulkan/lowering/attention.cpp vulkan/lowering/context.cpp vulkan/lowering/experts.cpp
                     vulkan/lowering/head_jobs.cpp vulkan/lowering/head_norms.cpp vulkan/lowering/lower.cpp
                     vulkan/lowering/matmul.cpp vulkan/lowering/products.cpp vulkan/lowering/recurrence.cpp
                     vulkan/lowering/row_operations.cpp vulkan/lowering/workspace.cpp
             PUBLIC dray_graph PRIVATE dray_vulkan_device)

target_sources(dray_backends PRIVATE cuda/cards.cpp cuda/cuda_backend.cpp cuda/lowering/attention.cpp
                                     cuda/lowering/context.cpp cuda/lowering/lower.cpp cuda/lowering/products.cpp)
if(DRAY_CUDA)
    add_dependencies(dray_backends dray_cuda)
endif()

include(cpu/kernels/kernels.cmake)

# No vector crosses into another object file, so their calling convention does not matter.
dray_cpu_kernels(portable INTO dray_backends OPTIONS -Wno-psabi)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    dray_cpu_kernels(avx2 INTO dray_backends HOT AVX2)
    dray_cpu_kernels(avx512 INTO dray_backends HOT AVX512)
    dray_cpu_kernels(avx_vnni INTO dray_backends HOT AVX2 VNNI OPTIONS -mavxvnni)
    dray_cpu_kernels(avx512_vnni INTO dray_backends HOT AVX512 VNNI OPTIONS -mavx512vnni)
endif()
