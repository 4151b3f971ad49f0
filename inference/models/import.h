#pragma once

#include <initializer_list>
#include <utility>

#include "inference/models/architecture.h"

namespace dray {

void applyImport(const Architecture& architecture, ModelSource& source);

// Sets an architecture's key, which is named without its prefix.
void setKey(ModelSource& source, std::string_view key, Metadata::Value value);
// The same, unless the key is there already.
void setDefault(ModelSource& source, std::string_view key, Metadata::Value value);
void setDefaults(ModelSource& source, std::initializer_list<std::pair<std::string_view, Metadata::Value>> defaults);

// The keys of llama's attention, for the architectures that share it.
void setLlamaDefaults(ModelSource& source);

// A key of the configuration's rotation, in its new spelling or an old one.
double ropeNumber(const ModelSource& source, std::string_view key, double fallback);
// Whether the configuration has `rope_parameters` or `rope_scaling`. Some models have defaults for the whole of them.
bool statesRope(const ModelSource& source);
// Takes the keys of the rotation from those that start with `prefix`.
void copyRopeKeys(ModelSource& source, std::string_view prefix);
// Sets how much of a head is rotated, from `partial_rotary_factor`.
void setRotatedShare(ModelSource& source, double fallback);

// For each of the configuration's `layer_types`, 1 if it is `kind` and 0 if it is full attention. Without them, all
// are `kind` but the last of each `period`.
std::vector<int64_t> layersOfKind(const ModelSource& source, std::string_view kind, int period);

// For models that multiply by one plus a norm's weight. GGUF files have the sum.
void addOneToNorms(ModelSource& source, std::string_view except = "");

// For a tensor that the configuration promises and the forward pass would do without: each layer that has
// `beside` must have `name` too.
void requireInLayers(const ModelSource& source, std::string_view name, std::string_view beside);
// The same for the biases of attn_q, attn_k and attn_v.
void requireAttentionBiases(const ModelSource& source);

}  // namespace dray
