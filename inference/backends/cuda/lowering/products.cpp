#include <algorithm>

#include "inference/backends/cuda/lowering/operations.h"

namespace dray::cuda {
namespace {

constexpr int64_t kExpandedBytes = 32 * kMiB;  // of a matrix at a time
constexpr int kExpertTokens = 512;             // at a time, since each choice has rows of its own

void multiplyHalves(Context& context, const Node& node, const op::Matmul& matmul) {
    const Rows x = context.operandOf(node, Form::Halves);
    const Rows out = context.outputOf(node);
    const Matrices matrix = context.matricesOf(matmul.matrix.weight);
    const int band = static_cast<int>(roundUp(divideUp(kExpandedBytes, x.stride), 128));
    const Rows expanded = context.scratch(Form::Halves, std::min(band, matrix.rows), matrix.columns);
    // Weights that are not quantised deserve activations that are not rounded, for the price of a second product.
    const bool precise = context.formFor(matmul.matrix.weight) == Form::Floats;
    const Rows rest = context.scratch(Form::Halves, precise ? x.count : 0, matrix.columns);
    if (precise) context.add(Halve{context.inputOf(node), rest, true});
    for (int first = 0; first < matrix.rows; first += band) {
        const Rows weights = expanded.tokens(0, std::min(band, matrix.rows - first));
        context.add(Expand{matrix, first, weights});
        context.add(HalfProduct{weights, x, out.columns(first, weights.count)});
        if (precise) context.add(HalfProduct{weights, rest, out.columns(first, weights.count), true});
    }
    context.add(Map{.kind = Map::Kind::Adjust,
                    .x = out,
                    .other = x.columns(x.width / 2, 1),
                    .target = {out},
                    .factor = {context.vectorOf(matmul.matrix.scale)},
                    .bias = context.numbersOf(matmul.bias)});
}

void mixExperts(Context& context, const Node& node, const op::Experts& experts, int first, int tokens) {
    const Rows route = context.inputOf(node, 1).tokens(first, tokens);
    const int used = route.width / 2;
    const int count = expertCountOf(*context.segment.graph, experts);
    Sort sort{route.columns(0, used).splitIn(used), count};
    const int choices = sort.choices.count;
    sort.order = context.scratchBytes(choices * int64_t{sizeof(int)});
    sort.runs = context.scratchBytes(sort.runCount() * int64_t{sizeof(Run)});
    const bool sorts = tokens > 1 && choices > count;  // or else few tokens would share an expert
    if (sorts) context.add(sort);

    Matrices matrices;
    const auto multiply = [&](int table, const ScaledMatrix& matrix, std::optional<WeightId> bias, const Rows& x) {
        matrices = context.matricesOf(matrix.weight);
        if (context.segment.leased) matrices.table = context.inbox() + table * count * sizeof(Address);
        const Rows out = context.scratch(Form::Floats, choices, matrices.rows);
        context.add(Multiply{matrices, context.vectorOf(matrix.scale), context.vectorOf(bias), x, out, sort.choices,
                             sorts ? sort.order : 0, sorts ? sort.runs : 0, sort.runCount()});
        return out;
    };
    const auto inputFor = [&](const ScaledMatrix& matrix) {
        return context.operandOf(node, context.formFor(matrix.weight)).tokens(first, tokens).repeated(used);
    };
    const Rows gate = multiply(0, experts.gate, experts.gateBias, inputFor(experts.gate));
    const Rows up = multiply(1, experts.up, experts.upBias, inputFor(experts.up));
    const bool quantised = context.formFor(experts.down.weight) == Form::Groups;
    const Rows hidden = quantised ? context.scratch(Form::Groups, choices, up.width) : up;
    context.add(
        Map{Map::Kind::Glu, up, gate, quantised ? Target{.groups = hidden} : Target{hidden}, experts.activation});
    const Rows results = multiply(2, experts.down, experts.downBias, hidden);
    context.add(Mix{route, results, matrices, context.outputOf(node).tokens(first, tokens),
                    context.segment.leased && context.pass.addsToOutput});
}

}  // namespace

void lowerNode(Context& context, const Node& node, const op::Matmul& matmul) {
    const Form form = context.formFor(node, matmul);
    if (form == Form::Halves) return multiplyHalves(context, node, matmul);
    context.add(Multiply{context.matricesOf(matmul.matrix.weight), context.vectorOf(matmul.matrix.scale),
                         context.vectorOf(matmul.bias), context.operandOf(node, form), context.outputOf(node)});
}

void lowerNode(Context& context, const Node& node, const op::Experts& experts) {
    const int tokens = context.outputOf(node).count;
    for (int first = 0; first < tokens; first += kExpertTokens) {
        context.freeScratch();
        mixExperts(context, node, experts, first, std::min(kExpertTokens, tokens - first));
    }
}

}  // namespace dray::cuda
