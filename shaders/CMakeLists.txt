# Every shader, by the name that a Kernel gives. See cmake/shaders.cmake.
dray_shader_library(dray_shaders STATIC)

