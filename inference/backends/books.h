#pragma once

#include <cstdint>
#include <span>

#include "inference/quant/format.h"

namespace dray {

// Every format's code book, end to end, in the form that shaders/formats/book_blocks.glsl reads.
std::span<const uint32_t> books();

// At least 1, since it is the length of an array.
uint32_t bookWordsOf(Format format);

uint64_t bookOffsetOf(Format format);  // in bytes

// A format as the shaders take it: its number, and from bits 8 and 20 on, its book's length and start.
uint32_t codeOf(Format format);

}  // namespace dray
