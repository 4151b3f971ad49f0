# Compiler settings, and the project's libraries.

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# An installed Dray goes on finding a Qt that is not the system's.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_link_options(LINKER:-z,relro,-z,now)
# The larger libraries are compiled and linted as unity builds, since most of a file's cost is in the headers that it
# shares with its neighbours. So names in their anonymous namespaces must differ.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

find_program(DRAY_CCACHE ccache)
if(DRAY_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${DRAY_CCACHE})
endif()

if(DRAY_SANITIZE)
    add_compile_options(-fsanitize=${DRAY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${DRAY_SANITIZE})
endif()

if(DRAY_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()

function(dray_warnings target)
    # Designated initialisers leave fields at their defaults on purpose.
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                             $<$<BOOL:${DRAY_WERROR}>:-Werror>)
endfunction()

# dray_helper(NAME SOURCE libraries...) makes a program that Dray starts, and finds with findOwnProgram.
function(dray_helper name source)
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(${name} PRIVATE ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    dray_warnings(${name})
    install(TARGETS ${name} DESTINATION libexec/dray)
endfunction()

# dray_library(NAME SOURCES ... [PUBLIC libraries] [PRIVATE libraries])
function(dray_library name)
    cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
    add_library(${name} STATIC ${ARG_SOURCES})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
    dray_warnings(${name})
endfunction()
