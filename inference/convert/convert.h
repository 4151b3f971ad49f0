#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "inference/core/control.h"
#include "inference/quant/format.h"

namespace dray {

inline constexpr std::array kConvertTypes{Format::F32, Format::F16, Format::BF16, Format::Q8_0, Format::Q4_0};

struct ConvertSettings {
    std::optional<Format> type;  // of the matrices, from kConvertTypes; if unset, they keep the one that they have
    bool widens = false;         // INT4 matrices get `type` too, instead of Q4_0, which holds them exactly
    std::optional<int> threads;
};

struct WrittenFile {
    std::filesystem::path path;
    uint64_t bytes = 0;
    std::map<Format, int> tensors;  // how many of each
};

struct Conversion {
    WrittenFile model;
    std::optional<WrittenFile> projector;
    std::vector<std::string> notes;  // for the user: what was not written as it was asked for, or not at all
};

// Writes a safetensors checkpoint as a GGUF file, and its vision encoder as another beside it, with "mmproj-" before
// the name. They appear only when both are whole. Throws Error.
Conversion convertCheckpoint(const std::filesystem::path& checkpoint, const std::filesystem::path& output,
                             const ConvertSettings& settings, const Control& control = {});

}  // namespace dray
