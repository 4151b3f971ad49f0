# Vulkan's headers, and the compiler that turns GLSL into embedded SPIR-V. Nothing of Vulkan's is linked.

set(DRAY_VULKAN_SDK "$ENV{VULKAN_SDK}" CACHE PATH "A prefix with a newer glslang and Vulkan headers than the system's")
find_program(DRAY_GLSLANG NAMES glslang glslangValidator NAMES_PER_DIR HINTS ${DRAY_VULKAN_SDK}/bin NO_CACHE REQUIRED)
find_path(DRAY_VULKAN_INCLUDE vulkan/vulkan_core.h HINTS ${DRAY_VULKAN_SDK}/include NO_CACHE REQUIRED)
find_path(DRAY_VOLK_INCLUDE volk.c HINTS ${DRAY_VULKAN_SDK}/include PATH_SUFFIXES volk Volk NO_CACHE REQUIRED)
set(DRAY_GLSLANG_COMMAND ${DRAY_GLSLANG} --quiet --target-env vulkan1.2)

function(dray_find_cooperative_matrices result)
    set(probe ${PROJECT_BINARY_DIR}/cooperative_probe.comp)
    file(WRITE ${probe} [[#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
void main() { coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sums; }
]])
    execute_process(COMMAND ${DRAY_GLSLANG_COMMAND} ${probe} -o ${probe}.spv RESULT_VARIABLE failed
                    OUTPUT_QUIET ERROR_QUIET)
    file(STRINGS ${DRAY_VULKAN_INCLUDE}/vulkan/vulkan_core.h declared REGEX "#define VK_KHR_cooperative_matrix ")
    if(declared AND NOT failed)
        set(${result} ON PARENT_SCOPE)
    else()
        set(${result} OFF PARENT_SCOPE)
    endif()
endfunction()
dray_find_cooperative_matrices(DRAY_COOPERATIVE)
message(STATUS "Shaders with cooperative matrices: ${DRAY_COOPERATIVE}")

add_library(dray_vulkan_headers INTERFACE)
target_include_directories(dray_vulkan_headers SYSTEM INTERFACE ${DRAY_VULKAN_INCLUDE} ${DRAY_VOLK_INCLUDE})
target_compile_definitions(dray_vulkan_headers INTERFACE $<$<BOOL:${DRAY_COOPERATIVE}>:DRAY_COOPERATIVE>)
target_link_libraries(dray_vulkan_headers INTERFACE ${CMAKE_DL_LIBS})

# Makes a STATIC or OBJECT library that defines vulkan::shaders() as all that dray_shader then adds in this folder.
function(dray_shader_library library kind)
    set(DRAY_SHADERS ${library} PARENT_SCOPE)
    set(table ${CMAKE_CURRENT_BINARY_DIR}/shader_table.cpp)
    file(GENERATE OUTPUT ${table} CONTENT "#include <vector>

#include \"inference/backends/vulkan/shaders.h\"

namespace dray::vulkan {

$<JOIN:$<TARGET_PROPERTY:${library},DRAY_ARRAYS>,$<SEMICOLON>\n>;

std::span<const Shader> shaders() {
    static const std::vector<Shader> all = {
        $<JOIN:$<TARGET_PROPERTY:${library},DRAY_ENTRIES>,$<COMMA>\n        >};
    return all;
}

}  // namespace dray::vulkan
")
    add_library(${library} ${kind} ${table})
    target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR})
endfunction()

# dray_shader(NAME SOURCE [DEFINES NAME[=VALUE]...] [COOPERATIVE]). COOPERATIVE ones are left out if the SDK is too old.
function(dray_shader name source)
    cmake_parse_arguments(ARG "COOPERATIVE" "" "DEFINES" ${ARGN})
    if(ARG_COOPERATIVE AND NOT DRAY_COOPERATIVE)
        return()
    endif()
    list(TRANSFORM ARG_DEFINES PREPEND -D)
    cmake_path(ABSOLUTE_PATH source)
    set(words ${CMAKE_CURRENT_BINARY_DIR}/${name}.inc)
    add_custom_command(OUTPUT ${words}
                       COMMAND ${DRAY_GLSLANG_COMMAND} -g0 ${ARG_DEFINES} -I${CMAKE_CURRENT_SOURCE_DIR} ${source}
                               -x -o ${words} --depfile ${words}.d
                       DEPENDS ${source} DEPFILE ${words}.d COMMENT "Compiling shader ${name}" VERBATIM)
    target_sources(${DRAY_SHADERS} PRIVATE ${words})
    set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/shader_table.cpp APPEND PROPERTY OBJECT_DEPENDS ${words})
    string(MAKE_C_IDENTIFIER "code_${name}" array)
    string(TOLOWER ${ARG_COOPERATIVE} cooperative)
    set_property(TARGET ${DRAY_SHADERS} APPEND PROPERTY DRAY_ARRAYS
                 "const uint32_t ${array}[] = {\n#include \"${name}.inc\"\n}")
    set_property(TARGET ${DRAY_SHADERS} APPEND PROPERTY DRAY_ENTRIES "{\"${name}\", ${array}, ${cooperative}}")
endfunction()
