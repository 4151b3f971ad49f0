#pragma once

#include "inference/models/architecture.h"
#include "inference/vision/tower.h"

namespace dray {

// How a maker's checkpoint maps onto a projector file.
struct EncoderImport {
    std::vector<std::string_view> modelTypes;
    // From "config." and "preprocessor.", which are the two JSON files, to keys without "clip.vision.". Later ones win.
    std::vector<Rename> keys;
    // Parts of tensor names that vary with the version that saved them. They are replaced first, in order.
    std::vector<Rename> respellings;
    // Whole, or without their last part, such as ".weight". `layers` are the start of a layer's names, up to its
    // number.
    std::vector<Rename> weights;
    std::string_view layers;
    std::vector<Rename> layerWeights;
    // How names start that are the encoder's even if no table knows them, besides the layers'.
    std::string_view kept;
    // Defaults, and whatever else a table cannot say. It runs after the renaming.
    void (*adjust)(ModelSource& projector) = nullptr;
};

struct EncoderKind {
    std::string_view name;            // GGUF's projector type
    Value (*describe)(Tower& tower);  // gives the tokens
    EncoderImport import;
    // Gives a projector, from either container, the keys that its type implies. May be null.
    void (*complete)(ModelSource& projector) = nullptr;
    bool writable = false;  // if what `dray convert` writes has been compared with llama.cpp's file
};

// For the keys, without "clip.vision.", that a projector lacks.
void setVisionDefaults(ModelSource& projector, std::initializer_list<std::pair<const char*, Metadata::Value>> defaults);

// Adds the keys and names of a SigLIP tower, whose tensors' names start with "vision_tower.".
EncoderImport withSiglip(EncoderImport import);

EncoderKind gemma3Vision();
EncoderKind gemma4Vision();
EncoderKind gemma4UnifiedVision();
EncoderKind idefics3();
EncoderKind kimiK25();
EncoderKind qwen3Vision();

}  // namespace dray
