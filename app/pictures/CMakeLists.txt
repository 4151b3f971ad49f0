dray_library(dray_pictures
             SOURCES canvas.cpp containers.cpp decode.cpp heif.cpp jpeg.cpp kinds.cpp png.cpp qt_formats.cpp
             PUBLIC dray_core Qt6::Gui PRIVATE JPEG::JPEG PNG::PNG TIFF::TIFF PkgConfig::HEIF)
set_target_properties(dray_pictures PROPERTIES UNITY_BUILD ON)
