#pragma once

#include "inference/models/blueprint.h"

namespace dray {

constexpr int kMaxHeadWidth = 4096;

// Rotary position embedding, as the model's `rope.*` keys define it.
class Rotation {
public:
    enum class Kind {
        Usual,
        Windowed,  // for Gemma's layers with a window: by the keys that end in `_swa`, and never scaled
        OnGrid,    // M-RoPE: pairs take turns to follow a token's position, row and column
    };

    // `pairing` is that of the architecture's GGUF files; a checkpoint's import may set another.
    Rotation(Blueprint& model, int headWidth, Pairing pairing, Kind kind = Kind::Usual);

    Value operator()(Value x, int heads, int offset = 0) const {
        return graph_.add(op::Rope{heads, pairing_, offset}, {x, angles_}, x.width);
    }

private:
    Graph& graph_;
    Pairing pairing_;
    Value angles_;
};

}  // namespace dray
