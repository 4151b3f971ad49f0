#pragma once

#include <string_view>
#include <vector>

#include "inference/formats/model_source.h"
#include "inference/graph/graph.h"

namespace dray {

class Blueprint;

struct Rename {
    std::string_view from;
    std::string_view to;
};

// How a maker's checkpoint maps onto GGUF's names, beyond what import.cpp and import_weights.cpp know of every
// transformers model.
struct Import {
    std::vector<std::string_view> modelTypes;  // a configuration's model_type, or the class in its `architectures`
    std::vector<Rename> keys;
    // Without ".weight" or ".bias", and in a layer without "model.layers.N.". "#" stands for an expert's number.
    std::vector<Rename> weights;
    std::vector<std::string_view> aside;  // how the names start of tensors that are no part of the language model
    // Defaults, and whatever else a table cannot say. It runs after the renaming.
    void (*adjust)(ModelSource& source) = nullptr;
};

struct Architecture {
    std::string_view name;                // GGUF's
    Value (*describe)(Blueprint& model);  // gives the logits
    // Mends the keys of GGUF files where they depart from the makers' configuration. May be null.
    void (*repair)(ModelSource& source);
    Import import;
};

// The model's name for its architecture, known to Dray or not.
std::string architectureNameOf(const ModelSource& source);

// Opens a model. A checkpoint of a known architecture gets the keys and tensor names that its GGUF file would
// have, and a GGUF file is repaired.
ModelSource importModel(const std::filesystem::path& path);
ModelSource importModel(ModelSource source);

// Throws if the model is of an unknown kind, or inconsistent.
Graph describeModel(const ModelSource& source);

}  // namespace dray
