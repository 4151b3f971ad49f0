// Grok-1 and Grok-2. Keys that old Grok-1 files lack default to Grok-1's values.

#include <cmath>
#include <numbers>

#include "inference/models/import.h"
#include "inference/models/layers.h"

namespace dray {
namespace {

Value describeGrok(Blueprint& model) {
    const Hyperparameters& keys = model.keys();
    const auto number = [&](std::string_view key, double fallback) {
        return static_cast<float>(keys.number(key, fallback));
    };
    const Heads heads(keys);
    GroupedAttention attend{
        heads,
        Rotation(model, heads.keyWidth, Pairing::Half),
        {number("attention.output_scale", heads.usualScale()), number("attn_logit_softcapping", 30)}};
    if (const int length = keys.count("attention.temperature_length", 0); length > 1) {
        attend.gain = gainByPosition(
            model, [=](int position) { return std::log(std::max(position, length)) / std::log(length); });
    }

    Value x = model.scale(model.embed("token_embd", keys.count("embedding_length")),
                          number("embedding_scale", 78.38367176906169));
    for (int layer = 0; layer < keys.count("block_count"); ++layer) {
        model.beginLayer(layer);
        x = model.add(x, model.rmsNorm(attend(model, model.rmsNorm(x, "attn_norm")), "attn_output_norm"));

        // Only Grok-2 has a dense network beside the experts. Grok-1 has no cap on its router, whatever its file says.
        const bool second = model.has("ffn_gate");
        const Activation gelu = second ? Activation::GeluErf : Activation::GeluTanh;
        const RoutedExperts routed(keys, {.cap = second ? number("router_logit_softcapping", 30) : 0}, gelu);
        const Value u = model.rmsNorm(x, "ffn_norm");
        Value y = routed(model, u);
        if (second) {
            y = model.add(y, gatedFeedForward(model, u, keys.count("feed_forward_length"), gelu));
            y = model.scale(y, 1 / std::numbers::sqrt2_v<float>);
        }
        x = model.add(x, model.rmsNorm(y, model.has("post_ffw_norm") ? "post_ffw_norm" : "layer_output_norm"));
    }
    const Value logits = model.logits(model.rmsNorm(model.beginHead(x), "output_norm"));
    return model.scale(logits, number("logit_scale", std::numbers::inv_sqrt3), number("final_logit_softcapping", 0));
}

// Grok-2's files claim YaRN, but its base is stretched already and its makers rotate plainly.
// `--set rope.scaling.type=yarn` brings the file's YaRN back.
void repairGrok(ModelSource& source) { setKey(source, "rope.scaling.type", "none"); }

}  // namespace

Import grokImport();

Architecture grok() { return {"grok", describeGrok, repairGrok, grokImport()}; }

}  // namespace dray
