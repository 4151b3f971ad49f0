# Test programs. Most of a test's cost is in the templates that it shares with its neighbours, so tests are gathered
# in suites, each compiled and linted as one unit.

function(dray_test_program program)
    add_executable(${program} ${ARGN})
    set_target_properties(${program} PROPERTIES AUTOMOC ON)
    target_link_libraries(${program} PRIVATE dray_test_support)
    # Test code is compiled far more often than it runs.
    target_compile_options(${program} PRIVATE -O0)
    # GCC takes the files of a unit for headers, which should not hold types of anonymous namespaces.
    target_compile_options(${program} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    if(DRAY_SANITIZE)
        # Checks for undefined behaviour in the tests' own templates would take most of the build.
        target_compile_options(${program} PRIVATE -fno-sanitize=undefined -g0)
    endif()
endfunction()

# Makes the program build/tests/SUITE_tests, whose first argument names one of its tests.
function(dray_test_suite program)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${program}_list)
    file(GENERATE OUTPUT ${folder}/suite.inc CONTENT "$<JOIN:$<TARGET_PROPERTY:${program},DRAY_MEMBERS>,\n>\n")
    dray_test_program(${program})
    add_library(${program}_main OBJECT ${PROJECT_SOURCE_DIR}/tests/support/suite_main.cpp)
    target_include_directories(${program}_main PRIVATE ${folder})
    target_link_libraries(${program} PRIVATE ${program}_main)
    set_target_properties(${program} PROPERTIES UNITY_BUILD ${DRAY_UNITY_TESTS}
                                                RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

# dray_test(NAME [SUITE suite] [LABELS ...] [LAUNCHER command] [LINKS libraries]) adds NAME_test.cpp, written with
# Qt Test. In a suite, all of it lies in the namespace NAME_test. Without one, it becomes the program NAME_test.
function(dray_test name)
    cmake_parse_arguments(ARG "" "SUITE" "LABELS;LAUNCHER;LINKS" ${ARGN})
    if(ARG_SUITE)
        set(program ${ARG_SUITE}_tests)
        set(selector ${name})
        if(NOT TARGET ${program})
            dray_test_suite(${program})
        endif()
        target_sources(${program} PRIVATE ${name}_test.cpp)
        set_property(TARGET ${program} APPEND PROPERTY DRAY_MEMBERS "DRAY_MEMBER(${name})")
    else()
        set(program ${name}_test)
        dray_test_program(${program} ${name}_test.cpp)
    endif()
    target_link_libraries(${program} PRIVATE ${ARG_LINKS})
    add_test(NAME ${name} COMMAND ${ARG_LAUNCHER} $<TARGET_FILE:${program}> ${selector})
    set_tests_properties(${name} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 600)
    if(DRAY_SANITIZE)
        set(suppressions "LSAN_OPTIONS=set:suppressions='${PROJECT_SOURCE_DIR}/tests/support/driver_leaks.txt'"
                         "TSAN_OPTIONS=set:suppressions='${PROJECT_SOURCE_DIR}/tests/support/foreign_races.txt'")
        set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION "${suppressions}")
    endif()
endfunction()
