#pragma once

#include <map>

#include "inference/formats/container_file.h"
#include "tests/support/numbers.h"
#include "tests/support/support.h"

namespace dray::test {

// A model of tests/data/models: its GGUF file, or else its checkpoint, which is put together in `folder`.
inline std::filesystem::path tinyModelPath(const std::string& family, const std::string& variant,
                                           const Folder& folder) {
    namespace fs = std::filesystem;
    const fs::path data = dataPath("models") / family;
    if (fs::exists(data / (variant + ".gguf"))) return data / (variant + ".gguf");
    fs::copy(data / (variant + ".json"), folder / "config.json");
    fs::copy(dataPath("models/tokenizer.json"), folder.path());
    for (const fs::path& file : fs::directory_iterator(data)) {
        if (file.extension() == ".safetensors" && file.stem() != "expected") fs::copy(file, folder.path());
    }
    return folder.path();
}

inline std::map<std::string, Floats> readTensors(const std::filesystem::path& path) {
    std::map<std::string, Floats> tensors;
    for (const Weight& weight : readSafetensors(path).weights) tensors[weight.name] = weight.readFloats();
    return tensors;
}

inline void zeroTensor(const std::filesystem::path& safetensors, std::string_view name) {
    std::string bytes = readFile(safetensors);
    for (const Weight& weight : readSafetensors(safetensors).weights) {
        if (weight.name == name) bytes.replace(weight.extents[0].offset, weight.bytes(), weight.bytes(), '\0');
    }
    writeFile(safetensors, bytes);
}

}  // namespace dray::test
