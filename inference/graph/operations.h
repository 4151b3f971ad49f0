#pragma once

#include <optional>
#include <variant>

// What a backend computes. Every value is a matrix of floats with a row per token.
// Below, capped(x) is cap * tanh(x / cap), or x itself if the cap is 0.
namespace dray {

using WeightId = int;
using CacheId = int;

enum class Activation { Silu, GeluErf, GeluTanh };
enum class Pairing { Adjacent, Half };

// A matrix, or one for each expert, with the factor that some formats store beside each.
struct ScaledMatrix {
    WeightId weight;
    std::optional<WeightId> scale;
};

// A query's score for a key is gain * capped(scale * query . key). The gain is 1, or the token's value in the
// operation's second input.
struct Scoring {
    float scale;
    float cap = 0;
    int window = 0;  // how many slots a token sees, its own included; 0 is all

    int firstSlotSeenFrom(int slot) const { return window > 0 && slot >= window ? slot - window + 1 : 0; }
};

namespace op {

// The table's row for each token of the batch.
struct GatherRows {
    WeightId table;
};

// x -> matrix x + bias
struct Matmul {
    ScaledMatrix matrix;
    std::optional<WeightId> bias;
};

// x -> weight * x / sqrt(mean(x^2) + epsilon) + bias. A layer norm first takes its mean from x.
struct Norm {
    WeightId weight;
    float epsilon;
    bool centres = false;
    std::optional<WeightId> bias;
};

// a, b -> a + b
struct Add {};

// x -> capped(factor * x)
struct Scale {
    float factor;
    float cap = 0;
};

// a, b -> a, then b
struct Concat {};

// x -> activation(x)
struct Activate {
    Activation activation;
};

// gate, up -> activation(gate) * up
struct Glu {
    Activation activation;
};

// x, angles -> x with some values of each head turned, from `offset` on. A row of `angles` holds a cosine
// for each pair, then a sine for each.
struct Rope {
    int heads;
    Pairing pairing;
    int offset = 0;
};

// Stores x in the batch's slots. It has no output.
struct CacheWrite {
    CacheId cache;
};

// q -> softmax(scores) values, per head, over the slots up to the token's own, or up to the batch's
// `visibleSlots` if that is further.
struct Attention {
    CacheId keys;
    CacheId values;
    int heads;
    Scoring scoring;
};

// Attention whose cache holds, for all heads at once, a latent vector c and then a rotated part r. A head's key
// is its `keys` matrix times c, then r; its value is its `values` matrix times c.
struct LatentAttention {
    CacheId cache;
    WeightId keys;
    bool keysTransposed;  // as newer files store them
    WeightId values;
    int heads;
    Scoring scoring;
};

// The router's logits -> the numbers of the chosen experts, best first, and then their weights.
struct Route {
    enum class Score { Softmax, Sigmoid };
    int used;
    Score score = Score::Softmax;  // of the capped logits
    float cap = 0;
    std::optional<WeightId> bias;  // counts in the choice, not in the weights
    // Only the best groups of consecutive experts may be chosen from. A group is as good as its best expert,
    // or with a bias, as its best two together.
    int groups = 1;
    int groupsUsed = 1;
    bool renormalise = false;
    float scale = 1;
};

// x, route -> the weighted sum of down(activation(gate x) * up x) over the chosen experts.
struct Experts {
    ScaledMatrix gate;
    ScaledMatrix up;
    ScaledMatrix down;
    Activation activation;
};

}  // namespace op

using Operation =
    std::variant<op::GatherRows, op::Matmul, op::Norm, op::Add, op::Scale, op::Concat, op::Activate, op::Glu, op::Rope,
                 op::CacheWrite, op::Attention, op::LatentAttention, op::Route, op::Experts>;

}  // namespace dray
