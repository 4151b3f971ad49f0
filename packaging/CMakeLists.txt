# What `cmake --install` puts under any prefix. The programs find one another by relative paths, so the folders are fixed.
install(TARGETS dray DESTINATION bin)
if(DRAY_CUDA)
    install(TARGETS dray_cuda DESTINATION lib/dray)
endif()
install(FILES dray.desktop DESTINATION share/applications)
install(FILES org.dray.Dray.metainfo.xml DESTINATION share/metainfo)
install(FILES mime.xml DESTINATION share/mime/packages RENAME dray.xml)
install(FILES ../resources/icons/dray.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME dray)
install(FILES copyright ../README.md DESTINATION share/doc/dray)
install(DIRECTORY ../docs DESTINATION share/doc/dray)

# dray_install_compressed(FILE DESTINATION). With -n, gzip leaves the time out, so that builds can be repeated.
function(dray_install_compressed file destination)
    cmake_path(GET file FILENAME name)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    execute_process(COMMAND gzip -9n INPUT_FILE ${file} OUTPUT_FILE ${CMAKE_CURRENT_BINARY_DIR}/${name}.gz
                    COMMAND_ERROR_IS_FATAL ANY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.gz DESTINATION ${destination})
endfunction()
dray_install_compressed(${CMAKE_CURRENT_SOURCE_DIR}/dray.1 share/man/man1)
dray_install_compressed(${CMAKE_CURRENT_SOURCE_DIR}/changelog share/doc/dray)

include(deb.cmake)
