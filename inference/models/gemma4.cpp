// Gemma 4: Gemma 3's layers with two sizes of head. The E models add an embedding for each layer, and their last layers
// keep no cache of their own. Others take values from the keys' matrix, or have experts beside the dense network.

#include <cmath>
#include <numbers>

#include "inference/core/error.h"
#include "inference/formats/weight_views.h"
#include "inference/models/architecture.h"
#include "inference/models/layers.h"

namespace dray {
namespace {

constexpr Activation kGemmaGelu = Activation::GeluTanh;

float rootOf(int width) { return std::sqrt(static_cast<float>(width)); }

// For the layers with a window, or for those without.
class Gemma4Attention {
public:
    Gemma4Attention(Blueprint& model, bool windowed, bool seesAhead)
        : suffix_(windowed ? "_swa" : ""),
          rotate_(model, Heads::keyWidthOf(model.keys(), suffix_), Pairing::Half,
                  windowed ? Rotation::Kind::Windowed : Rotation::Kind::Usual),
          scoring_{.scale = 1,
                   .window = windowed ? model.keys().count("attention.sliding_window") : 0,
                   .seesAhead = seesAhead} {}

    // A layer that `borrows` reads the latest caches of its kind.
    Value operator()(Blueprint& model, Value x, bool borrows) {
        const Heads heads(model.keys(), suffix_);
        const bool joined = model.has("attn_qkv");
        const bool keysAreValues =
            scoring_.window == 0 && model.keys().flag("attention.keys_are_values", !model.has("attn_v"));
        std::vector<Blueprint::Product> products{{"attn_q", heads.queries * heads.keyWidth}};
        if (joined || !borrows) products.push_back({"attn_k", heads.shared * heads.keyWidth});
        if (joined || (!borrows && !keysAreValues)) products.push_back({"attn_v", heads.shared * heads.valueWidth});
        const std::vector<Value> qkv = model.linears(x, "attn_qkv", products);

        if (borrows) {
            for (const char* name : {"attn_k.", "attn_v.", "attn_k_norm."}) model.ignore(name);
        } else {
            const Value k = rotate_(model.rmsNorm(qkv[1], "attn_k_norm", heads.shared), heads.shared);
            const CacheId keys = model.remember(k, heads.shared, scoring_.window);
            const Value v = model.plainNorm(qkv.back(), model.epsilon(), heads.shared);
            latest_ = op::Attention{keys, model.remember(v, heads.shared, scoring_.window), heads.queries, scoring_};
        }
        if (!latest_ || latest_->heads != heads.queries) {
            fail(Fault::BadFile, "The model's attention.shared_kv_layers leave a layer without a cache of its kind.");
        }
        const Value q = rotate_(model.rmsNorm(qkv[0], "attn_q_norm", heads.queries), heads.queries);
        const int resultWidth = heads.queries * model.graph().caches()[latest_->values].width;
        return model.linear(model.graph().add(*latest_, {q}, resultWidth), "attn_output", x.width);
    }

private:
    std::string suffix_;
    Rotation rotate_;
    Scoring scoring_;
    std::optional<op::Attention> latest_;
};

// The experts come first, so that a GPU can compute the dense network while they run elsewhere.
Value gemma4FeedForward(Blueprint& model, Value x) {
    const auto dense = [&] { return denseFeedForward(model, model.rmsNorm(x, "ffn_norm"), kGemmaGelu); };
    if (!hasExperts(model)) return dense();
    const RoutedExperts routed(model.keys(), {.renormalise = true}, kGemmaGelu);
    model.expect({"ffn_down_exps.scale"});
    const Value u = model.rmsNorm(x, "pre_ffw_norm_2");
    // This `.scale` weighs the router's input, where others multiply a product.
    const Weight scale = mapped(model.weight("ffn_gate_inp", ".scale", {x.width}),
                                [root = rootOf(x.width)](float value) { return value / root; });
    const op::Matmul router{
        {model.graph().addWeight(model.weight("ffn_gate_inp", {x.width, routed.count}), GraphWeight::Role::Matrix)}};
    const Value chosen =
        routed(model, u, model.graph().add(router, {model.rmsNormBy(x, scale, model.epsilon())}, routed.count));
    const Value shared = model.rmsNorm(dense(), "post_ffw_norm_1");
    return model.add(shared, model.rmsNorm(chosen, "post_ffw_norm_2"));
}

// A layer's embedding is the sum of a part from a table and a part from the token's embedding, over the root of 2.
Value layerEmbeddingsFromTable(Blueprint& model, int width, int layers) {
    const int all = Blueprint::product(width, layers);
    const Weight table = model.weight("per_layer_token_embd", {all, model.heightOf("token_embd")});
    const op::GatherRows gather{model.graph().addWeight(table, GraphWeight::Role::Matrix)};
    return model.scale(model.graph().add(gather, {}, all), rootOf(width) / std::numbers::sqrt2_v<float>);
}

// The makers divide the product by the root of x's width. Under a norm, only epsilon feels that.
Value layerEmbeddingsFromToken(Blueprint& model, Value x, int width, int layers) {
    const Weight norm = mapped(model.weight("per_layer_proj_norm", {width}),
                               [](float value) { return value / std::numbers::sqrt2_v<float>; });
    return model.rmsNormBy(model.linear(x, "per_layer_model_proj", width * layers), norm,
                           model.epsilon() * static_cast<float>(x.width));
}

Value describeGemma4(Blueprint& model) {
    const Hyperparameters& keys = model.keys();
    requireActivation(keys, "gelu_pytorch_tanh");
    const int layers = keys.count("block_count");
    const int width = keys.count("embedding_length");
    const int layerWidth = keys.count("embedding_length_per_layer_input", 0);
    const int firstBorrower = layers - keys.count("attention.shared_kv_layers", 0);
    // GGUF files do not say whether a picture's rows see one another. They do in all but the E models.
    Gemma4Attention local(model, true, keys.flag("attention.sees_ahead", layerWidth == 0));
    Gemma4Attention global(model, false, false);

    Value embeddings = layerWidth > 0 ? layerEmbeddingsFromTable(model, layerWidth, layers) : Value{};
    Value x = model.scale(model.embed("token_embd", width), rootOf(width));
    for (int layer = 0; layer < layers; ++layer) {
        model.graph().beginLayer();
        // Only in this stage does x hold a picture's rows.
        if (layer == 0 && layerWidth > 0)
            embeddings = model.add(embeddings, layerEmbeddingsFromToken(model, x, layerWidth, layers));
        model.nameLayer(layer);
        Gemma4Attention& attend = isWindowed(keys, layer, 6) ? local : global;
        x = model.add(x, model.rmsNorm(attend(model, model.rmsNorm(x, "attn_norm"), layer >= firstBorrower),
                                       "post_attention_norm"));
        x = model.add(x, model.rmsNorm(gemma4FeedForward(model, x), "post_ffw_norm"));
        if (layerWidth > 0) {
            const Value own = model.glu(kGemmaGelu, model.linear(x, "inp_gate", layerWidth),
                                        embeddings.slice(layer * layerWidth, layerWidth));
            x = model.add(x, model.rmsNorm(model.linear(own, "proj", width), "post_norm"));
        }
        if (model.has("layer_output_scale"))
            x = model.graph().add(op::Adjust{model.vector("layer_output_scale.weight", 1)}, {x}, width);
    }
    return cappedLogits(model, model.rmsNorm(model.beginHead(x), "output_norm"));
}

}  // namespace

Import gemma4Import();

Architecture gemma4() { return {"gemma4", describeGemma4, nullptr, gemma4Import()}; }

}  // namespace dray
