#pragma once

#include "inference/models/architecture.h"
#include "inference/vision/tower.h"

namespace dray {

// How a maker's checkpoint maps onto a projector file.
struct EncoderImport {
    std::vector<std::string_view> modelTypes;
    // From "config." and "preprocessor.", which are the two JSON files, to keys without "clip.vision.". Later ones win.
    std::vector<Rename> keys;
    // Without ".weight" or ".bias". `layers` are the start of a layer's names, up to its number.
    std::vector<Rename> weights;
    std::string_view layers;
    std::vector<Rename> layerWeights;
    // Defaults, and whatever else a table cannot say. It runs after the renaming.
    void (*adjust)(ModelSource& projector) = nullptr;
};

struct EncoderKind {
    std::string_view name;            // GGUF's projector type
    Value (*describe)(Tower& tower);  // gives the tokens
    EncoderImport import;
};

// For the keys, without "clip.vision.", that a projector lacks.
void setVisionDefaults(ModelSource& projector, std::initializer_list<std::pair<const char*, Metadata::Value>> defaults);

EncoderKind idefics3();
EncoderKind kimiK25();

}  // namespace dray
