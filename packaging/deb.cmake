# The Debian package, which the target `package` makes.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME dray)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The Dray contributors <dray@example.org>" CACHE STRING "The package's maintainer")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "\
Dray runs GGUF files and safetensors checkpoints on its own engine, on the
processor or on graphics cards, and from disk where a model is larger than
memory. It has a chat window, a library of Hugging Face models, a command
line and a server with OpenAI's interface.")

# dpkg-shlibdeps finds the linked libraries. What is loaded as Dray runs has sections of its own in the list.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS debian-packages.txt)
file(READ debian-packages.txt packages)
foreach(section depends recommends)
    string(REGEX MATCH "\n\\[${section}\\]\n([^[]*[^[\n])" ignored "${packages}")
    string(REPLACE "\n" ", " list "${CMAKE_MATCH_1}")
    string(REPLACE " > libheif1" " | libheif1 (<< 1.16)" list "${list}") # from which on its decoders are plugins
    string(TOUPPER ${section} field)
    set(CPACK_DEBIAN_PACKAGE_${field} "${list}")
endforeach()
if(DRAY_CUDA)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CUDAToolkit_LIBRARY_DIR})
endif()

include(CPack)
