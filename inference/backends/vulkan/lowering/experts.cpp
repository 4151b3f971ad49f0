// Routing and routed experts. The choices never leave the device.

#include <algorithm>

#include "inference/backends/vulkan/lowering/operations.h"
#include "inference/backends/vulkan/lowering/products.h"
#include "inference/backends/vulkan/lowering/row_operations.h"

namespace dray::vulkan::lowering {
namespace {

constexpr int64_t kRunBytes = 16;

class ExpertsLowering {
public:
    ExpertsLowering(Context& context, const Node& node, const op::Experts& experts)
        : context_(context),
          node_(node),
          experts_(experts),
          window_(context.windowOf(node)),
          route_(context.find(node.inputs[1], Form::Floats, window_)),
          used_(node.inputs[1].width / 2),
          count_(expertCountOf(*context.segment.graph, experts)),
          choices_{0, window_.count * used_, window_.capacity * used_, window_.few} {}

    void run() {
        Product gate = productOf(experts_.gate, experts_.gateBias, 0);
        Product up = productOf(experts_.up, experts_.upBias, 1);
        Product down = productOf(experts_.down, experts_.downBias, 2);
        gate.x = operandOf(context_, node_.inputs[0], formOf(gate), window_);
        up.x = operandOf(context_, node_.inputs[0], formOf(up), window_);
        Forms hidden;
        down.x = hidden[formOf(down)] = context_.scratch(formOf(down), gate.matrix.rows, choices_);

        Tail tail = tailOf(context_, node_);
        const Rows target = context_.outputOf(*tail.last)[Form::Floats];
        if (context_.pass.addsToOutput) tail.addends[0] = target;
        for (const Node* fused : tail.nodes) context_.finish(*fused);

        if (window_.few) {
            multiplyGated(context_, gate, up, experts_.activation, route_, hidden);
            down.target[Form::Floats] = target;
            down.tail = tail;
            return multiplyMixing(context_, down, experts_.downBias.has_value(), route_);
        }
        const Runs runs = sortChoices(down.matrix.address);
        prepare(context_, {multiplied(gate, runs), gate.matrix.rows, multiplied(up, runs), experts_.activation},
                hidden);
        mix(multiplied(down, runs), down.matrix.address, tail, target);
    }

private:
    Product productOf(const ScaledMatrix& matrices, std::optional<WeightId> biases, uint64_t place) const {
        const MatrixLayout layout = context_.layoutOf(matrices.weight);
        const uint64_t table = context_.segment.leased ? context_.sent(kInboxOffset + place * layout.tableBytes())
                                                       : context_.tableOf(matrices.weight);
        return {{layout, layout.rows(), table, context_.vectorOf(matrices.scale), context_.vectorOf(biases)}};
    }

    Form formOf(const Product& product) const { return context_.formFor(product.matrix.layout.format(), window_); }

    // Each expert may end with a run that is not full.
    int mostRuns(int choices, int length) const { return std::min(choices, choices / length + count_); }

    Runs sortChoices(uint64_t table) const {
        Runs runs{.length = patchTokensFor(choices_.count / count_), .choices = choices_.count};
        runs.count = mostRuns(runs.choices, runs.length);
        runs.list = context_.scratchBytes(
            kRunBytes * mostRuns(choices_.capacity, kShortestPatch) + int64_t{4} * choices_.capacity,
            kRunBytes * runs.count + int64_t{4} * runs.choices);
        const Rows counts = context_.scratchBytes(int64_t{4} * count_, int64_t{4} * count_);
        for (const bool counting : {true, false}) {
            Call call("sort_choices");
            call.constants(counting).readsStrided(route_).given(table);
            counting ? call.writes(counts).writes({}) : call.reads(counts).writes(runs.list);
            context_.add(call.numbers(runs.count, runs.length, count_, used_, runs.choices)
                             .launch(count_, costOfBytes(int64_t{runs.choices} * count_)));
        }
        return runs;
    }

    Rows multiplied(Product product, const Runs& runs) const {
        product.target[Form::Floats] = context_.scratch(Form::Floats, product.matrix.rows, choices_);
        multiplyRouted(context_, window_, product, runs);
        return product.target[Form::Floats];
    }

    void mix(const Rows& results, uint64_t table, const Tail& tail, const Rows& target) const {
        const int width = node_.output.width;
        context_.add(Call("mix_experts")
                         .readsStrided(results)
                         .readsStrided(route_)
                         .given(table)
                         .reads(tail.addends[0])
                         .reads(tail.addends[1])
                         .writesStrided(target)
                         .numbers(width, used_, tail.factor)
                         .launch(window_.count * divideUp(width, 256), costOfBytes(results.stride * results.count)));
    }

    Context& context_;
    const Node& node_;
    const op::Experts& experts_;
    Window window_;
    Rows route_;
    int used_;
    int count_;
    Window choices_;  // a row for each
};

}  // namespace

void lowerNode(Context& context, const Node& node, const op::Route& route) {
    const Window window = context.windowOf(node);
    const int experts = node.inputs[0].width;
    const int64_t meritBytes = int64_t{4} * (experts + route.groups);
    const Rows merits = context.scratchBytes(meritBytes * window.capacity, meritBytes * window.count);
    context.add(Call("route")
                    .constants(experts, route.used, route.groups, route.groupsUsed,
                               route.score == op::Route::Score::Sigmoid, route.renormalise, route.cap, route.scale)
                    .readsStrided(context.find(node.inputs[0], Form::Floats, window))
                    .given(context.vectorOf(route.bias))
                    .writes(merits)
                    .writesStrided(context.outputOf(node)[Form::Floats])
                    .launch(window.count, costOfBytes(8 * merits.rowBytes)));
}

void lowerNode(Context& context, const Node& node, const op::Experts& experts) {
    ExpertsLowering(context, node, experts).run();
}

}  // namespace dray::vulkan::lowering
