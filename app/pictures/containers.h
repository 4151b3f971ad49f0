#pragma once

#include <optional>
#include <string_view>

#include "app/pictures/codec.h"

// The little of files' structure that the decoding libraries do not tell in time, or at all.
namespace dray::app::pictures {

// As much of it as there is.
std::string_view slice(std::string_view bytes, size_t at, size_t count = std::string_view::npos);
uint32_t bigEndian(std::string_view bytes);
uint32_t littleEndian(std::string_view bytes);

// A number in the first directory of a TIFF structure, which EXIF is too.
std::optional<uint32_t> tiffTag(std::string_view tiff, uint32_t tag);

// With or without the prefix that it has in a JPEG file. Damaged EXIF turns nothing.
Turn turnOfExif(std::string_view exif);

// These throw Error if the file is cut short.
Stored inspectPngChunks(std::string_view bytes);
Turn turnOfWebp(std::string_view bytes);

}  // namespace dray::app::pictures
