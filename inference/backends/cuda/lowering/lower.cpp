#include "inference/backends/cuda/lowering/lower.h"

#include "inference/backends/cuda/lowering/operations.h"

namespace dray::cuda {
namespace {

struct NodeLowering {
    Context& context;
    const Node& node;

    Rows input(int index = 0) const { return context.inputOf(node, index); }
    Rows output() const { return context.outputOf(node); }
    Target target() const { return context.targetOf(node); }

    void operator()(const auto& operation) const { lowerNode(context, node, operation); }

    void operator()(const op::GatherRows& gather) const {
        const Address tokens = context.inbox() + context.firstRowOf(node) * sizeof(Token);
        context.add(Gather{context.matricesOf(gather.table), tokens, output()});
    }

    void operator()(const op::Norm& norm) const {
        context.add(Normalise{input().splitIn(norm.heads),
                              norm.heads > 1 ? Target{output().splitIn(norm.heads)} : target(),
                              context.vectorOf(norm.weight), context.vectorOf(norm.bias), norm.epsilon, norm.centres});
    }

    void operator()(const op::Adjust& adjust) const {
        context.add(Map{.kind = Map::Kind::Adjust,
                        .x = input(),
                        .target = target(),
                        .factor = context.numbersOf(adjust.factor),
                        .bias = context.numbersOf(adjust.bias),
                        .least = context.numbersOf(adjust.least),
                        .most = context.numbersOf(adjust.most)});
    }

    void operator()(const op::Add& /*add*/) const { context.add(Map{Map::Kind::Add, input(0), input(1), target()}); }

    void operator()(const op::Scale& scale) const {
        context.add(Map{.kind = Map::Kind::Scale, .x = input(), .target = target(), .scale = scale});
    }

    void operator()(const op::Concat& /*concat*/) const {
        context.add(Map{.x = input(0), .target = {output().columns(0, input(0).width)}});
        context.add(Map{.x = input(1), .target = {output().columns(input(0).width, input(1).width)}});
    }

    void operator()(const op::Activate& function) const {
        context.add(Map{Map::Kind::Activate, input(), {}, target(), function.activation});
    }

    void operator()(const op::Glu& glu) const {
        context.add(Map{Map::Kind::Glu, input(1), input(0), target(), glu.activation});
    }

    void operator()(const op::Rope& rope) const {
        context.add(Map{.kind = Map::Kind::Rope,
                        .x = input(0).splitIn(rope.heads),
                        .other = input(1).repeated(rope.heads),
                        .target = {output().splitIn(rope.heads)},
                        .rope = rope});
    }

    void operator()(const op::CacheWrite& write) const {
        const PagedCache cache = context.cacheOf(write.cache);
        context.add(Store{input().splitIn(cache.heads), cache, context.batchSlots(), context.firstRowOf(node)});
    }

    void operator()(const op::Route& route) const {
        const Rows merits = context.scratch(Form::Floats, input().count, input().width + route.groups);
        context.add(Route{input(), merits, output(), context.vectorOf(route.bias), route.used, route.groups,
                          route.groupsUsed, route.score == op::Route::Score::Sigmoid, route.renormalise, route.cap,
                          route.scale});
    }

    void operator()(const op::Convolve& convolve) const {
        const PagedCache history = context.cacheOf(convolve.history);
        context.add(Convolve{input(), output(), history.start, context.vectorOf(convolve.taps), history.heads + 1,
                             context.batchSlots()});
    }

    void operator()(const op::DeltaRule& rule) const {
        context.add(DeltaRule{input(0), input(1), input(2), output(), context.cacheOf(rule.state).start,
                              context.vectorOf(rule.rate), context.vectorOf(rule.timeBias), context.batchSlots(),
                              rule.keyHeads, rule.keyWidth, rule.keysTakeTurns});
    }
};

}  // namespace

Lowered lower(const Segment& segment, const Pass& pass) {
    Context context(segment, pass);
    for (const Node& node : segment.nodes) {
        context.freeScratch();
        if (context.firstRowOf(node) < pass.rows) std::visit(NodeLowering{context, node}, node.operation);
    }
    return context.result();
}

}  // namespace dray::cuda
