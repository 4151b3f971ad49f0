# The CUDA module's sources, which the tests also compile for the host, and the toolkit if it is wanted.

set(DRAY_CUDA_SOURCES module/card.cpp module/handles.cpp module/module.cpp module/queue.cpp
                      kernels/attention.cu kernels/decode.cu kernels/experts.cu kernels/multiply.cu
                      kernels/recurrence.cu kernels/rows.cu)
list(TRANSFORM DRAY_CUDA_SOURCES PREPEND inference/backends/cuda/)

if(DRAY_CUDA)
    # A card runs the code of an earlier one of its generation. For any other, the driver compiles that of 7.5.
    set(CMAKE_CUDA_ARCHITECTURES 75 80-real 86-real 90-real 100-real 120-real CACHE STRING "The cards to compile for")
    find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin REQUIRED)
    enable_language(CUDA)
    find_package(CUDAToolkit 12.8 REQUIRED)
    set(CMAKE_CUDA_STANDARD 20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20) # which CMake 3.25.1 does not know
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
endif()
