# Builds in each resources/translations/dray_LANGUAGE.ts. The target `translations` brings those up to date with the
# source, and writes dray.ts in the build folder, from which a new language starts.
find_program(DRAY_LUPDATE NAMES lupdate lupdate-qt6 HINTS ${QT6_INSTALL_PREFIX}/${QT6_INSTALL_BINS})
find_program(DRAY_LRELEASE NAMES lrelease lrelease-qt6 HINTS ${QT6_INSTALL_PREFIX}/${QT6_INSTALL_BINS})
file(GLOB translations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/translations/dray_*.ts)

if(DRAY_LUPDATE)
    add_custom_target(translations VERBATIM
                      COMMAND ${DRAY_LUPDATE} -locations none -no-obsolete -I ${PROJECT_SOURCE_DIR}
                              ${CMAKE_CURRENT_SOURCE_DIR} -ts ${PROJECT_BINARY_DIR}/dray.ts ${translations})
endif()

if(DRAY_LRELEASE)
    foreach(source IN LISTS translations)
        cmake_path(GET source STEM name)
        set(compiled ${CMAKE_CURRENT_BINARY_DIR}/${name}.qm)
        add_custom_command(OUTPUT ${compiled} COMMAND ${DRAY_LRELEASE} -silent ${source} -qm ${compiled}
                           DEPENDS ${source} VERBATIM)
        qt_add_resources(dray_quick ${name} PREFIX /translations BASE ${CMAKE_CURRENT_BINARY_DIR} FILES ${compiled})
    endforeach()
endif()
