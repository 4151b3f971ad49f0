#include <algorithm>
#include <utility>

#include "inference/backends/cuda/lowering/operations.h"

namespace dray::cuda {
namespace {

constexpr int kEnoughBlocks = 512;  // to fill a large card
constexpr int kMostParts = 64;
constexpr int kLatentTokens = 64;  // at a time, since absorbed queries are wide

// For the node's tokens from `first` on. The number of parts does not depend on the slots, so one recording serves.
void attend(Context& context, const Node& node, int first, Attend launch) {
    const int tokens = launch.queries.count / launch.heads;
    if (node.inputs.size() > 1) launch.gains = context.inputOf(node, 1).tokens(first, tokens).repeated(launch.heads);
    launch.batch = context.batchSlots();
    launch.firstToken = context.firstRowOf(node) + first;
    launch.parts = std::clamp(kEnoughBlocks / (launch.teamsOfAHead() * launch.keys.heads), 1, kMostParts);
    // Fewer tokens have more parts, and never need more room than this.
    const int rows = std::min(kEnoughBlocks * Attend::kTeam, kMostParts * launch.queries.count);
    launch.partials = context.scratch(Form::Floats, rows, Attend::kPartHeader + launch.out.width);
    context.add(launch);
}

void multiplyHeads(Context& context, WeightId matrices, Rows x, const Rows& out) {
    if (context.formFor(matrices) == Form::Groups) {
        const Rows groups = context.scratch(Form::Groups, x.count, x.width);
        context.add(Map{.x = std::exchange(x, groups), .target = {.groups = groups}});
    }
    context.add(Multiply{.matrices = context.matricesOf(matrices), .x = x, .out = out});
}

}  // namespace

void lowerNode(Context& context, const Node& node, const op::Attention& attention) {
    attend(context, node, 0,
           {.queries = context.inputOf(node).splitIn(attention.heads),
            .out = context.outputOf(node).splitIn(attention.heads),
            .heads = attention.heads,
            .keys = context.cacheOf(attention.keys),
            .values = context.cacheOf(attention.values),
            .scoring = attention.scoring,
            .sinks = context.vectorOf(attention.sinks)});
}

// The queries take in the key matrices, so that all heads attend to the cache as it is.
void lowerNode(Context& context, const Node& node, const op::LatentAttention& attention) {
    const Matrices keys = context.matricesOf(attention.keys);
    const PagedCache cache = context.cacheOf(attention.cache);
    const int rank = keys.rows;
    const int plain = keys.columns;
    const int all = context.inputOf(node).count;
    for (int first = 0; first < all; first += kLatentTokens) {
        context.freeScratch();
        const int tokens = std::min(kLatentTokens, all - first);
        const Rows queries = context.inputOf(node).tokens(first, tokens).splitIn(attention.heads);
        const int turned = queries.width - plain;
        const Rows absorbed = context.scratch(Form::Floats, queries.count, rank + turned);
        const Rows mixed = context.scratch(Form::Floats, queries.count, rank);
        multiplyHeads(context, attention.keys, queries.columns(0, plain), absorbed.columns(0, rank));
        context.add(Map{.x = queries.columns(plain, turned), .target = {absorbed.columns(rank, turned)}});
        attend(context, node, first, {absorbed, {}, mixed, attention.heads, cache, cache, attention.scoring});
        multiplyHeads(context, attention.values, mixed,
                      context.outputOf(node).tokens(first, tokens).splitIn(attention.heads));
    }
}

}  // namespace dray::cuda
