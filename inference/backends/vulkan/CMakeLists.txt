# All that talks to a driver. Only the files in driver/, and those that implement these headers, see Vulkan's own.
dray_library(dray_vulkan_device
             SOURCES device.cpp device_info.cpp dispatch.cpp pruning.cpp stream.cpp switches.cpp
                     driver/allocator.cpp driver/api.cpp driver/commands.cpp driver/context.cpp driver/pipelines.cpp
                     driver/quirks.cpp driver/submissions.cpp driver/traits.cpp driver/transfers.cpp
             PUBLIC dray_graph dray_shaders PRIVATE dray_vulkan_headers)
# volk's variables bear the names of the loader's functions, so no shared library may see them.
set_source_files_properties(driver/api.cpp PROPERTIES COMPILE_OPTIONS -fvisibility=hidden)
