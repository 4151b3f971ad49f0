#pragma once

#include <optional>
#include <variant>

// What a backend computes. Every value is a matrix of floats with a row per token.
// Below, capped(x) is cap * tanh(x / cap), or x itself if the cap is 0.
namespace dray {

using WeightId = int;
using CacheId = int;

// ClampedSwish is gpt-oss's, and only for a gate: with g = min(gate, 7), it gives g * sigmoid(1.702 g) * (1 + up),
// where up is first held between -7 and 7.
enum class Activation { Silu, GeluErf, GeluTanh, Sigmoid, ClampedSwish };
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
    int window = 0;          // how many slots a token sees, its own included; 0 is all
    bool seesAhead = false;  // also the later slots, up to the batch's `visibleSlots`, as a picture's rows do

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
// Each head is normalised by itself, and all have the same weight and bias.
struct Norm {
    WeightId weight;
    float epsilon;
    bool centres = false;
    std::optional<WeightId> bias;
    int heads = 1;
};

// x -> min(max(factor * x + bias, least), most). Each of these is as wide as x, or is one number.
struct Adjust {
    std::optional<WeightId> factor;
    std::optional<WeightId> bias;
    std::optional<WeightId> least;
    std::optional<WeightId> most;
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

// gate, up -> activation(gate) * up. The gate is as wide as up, or is one number.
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

// q -> softmax(scores) values, per head, over the slots up to the token's own.
struct Attention {
    CacheId keys;
    CacheId values;
    int heads;
    Scoring scoring;
    std::optional<WeightId> sinks;  // a further score for each head, as it stands, whose value is zero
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
    // Each has a row for each expert, which is added to its product.
    std::optional<WeightId> gateBias;
    std::optional<WeightId> upBias;
    std::optional<WeightId> downBias;
};

// The next two go through the tokens in order, and change a recurrent state in place. In a batch whose first slot is 0,
// it starts as zeros, whatever its memory holds.

// x -> silu(the sum over t of taps[t] * the x of a token t later than the first that it sees), each value by itself.
// The last tap meets the token's own x. The state has a head for each earlier x that is still needed, oldest first.
struct Convolve {
    static constexpr int kMostTaps = 8;

    CacheId history;
    WeightId taps;  // a vector: for each tap, a row as wide as x
};

// x, b, a -> the gated delta rule. x holds the queries, then the keys, then the values; b and a have a number for each
// head of values. With q and k divided by sqrt(their sum of squares + kEpsilon), and q further by sqrt(keyWidth):
//   S = exp(rate * softplus(a + timeBias)) * S;  S += sigmoid(b) * k (v - S' k)';  the result is S' q.
// The state has S for each head of values, with a row for each value of a key.
struct DeltaRule {
    static constexpr float kEpsilon = 1e-6F;
    static constexpr int kWidestHead = 256;

    CacheId state;
    int keyHeads;
    int keyWidth;
    WeightId rate;
    WeightId timeBias;
    bool keysTakeTurns;  // among the heads of values, as in GGUF files; or else each serves a run of them

    int keyHeadOf(int head, int heads) const { return keysTakeTurns ? head % keyHeads : head / (heads / keyHeads); }
};

}  // namespace op

using Operation = std::variant<op::GatherRows, op::Matmul, op::Norm, op::Add, op::Scale, op::Concat, op::Activate,
                               op::Glu, op::Rope, op::CacheWrite, op::Attention, op::LatentAttention, op::Route,
                               op::Experts, op::Adjust, op::Convolve, op::DeltaRule>;

}  // namespace dray
