#include "inference/backends/vulkan/lowering/row_operations.h"

#include <algorithm>

#include "inference/backends/vulkan/lowering/head_norms.h"
#include "inference/backends/vulkan/lowering/operations.h"
#include "inference/backends/vulkan/lowering/products.h"

namespace dray::vulkan::lowering {
namespace {

constexpr std::initializer_list<Form> kEveryForm = {Form::Floats, Form::Bytes, Form::Halves};

// capped(factor * x) + the addends. With a gate, which has one number to a row, x first passes that.
struct Combination {
    Rows x;
    op::Scale scale{1};
    std::array<Rows, 2> addends;
    Rows gate;
    Activation activation = Activation::Silu;
};

void combine(Context& context, const Combination& source, const Rows& target) {
    const Rows& x = source.x;
    const int64_t width = x.rowBytes / 4;
    context.add(Call("combine")
                    .readsStrided(x)
                    .readsStrided(source.gate)
                    .readsStrided(source.addends[0])
                    .readsStrided(source.addends[1])
                    .writesStrided(target)
                    .numbers(width, source.activation, source.scale.factor, source.scale.cap)
                    .launch(x.count * divideUp(width, 256), costOfBytes(3 * x.rowBytes * x.count)));
}

void gateByOneNumber(Context& context, const Node& node, Activation activation) {
    const Tail tail = tailOf(context, node);
    combine(context, {context.inputOf(node, 1), {tail.factor}, tail.addends, context.inputOf(node, 0), activation},
            context.outputOf(*tail.last)[Form::Floats]);
    for (const Node* fused : tail.nodes) context.finish(*fused);
}

}  // namespace

void prepare(Context& context, const Preparation& source, const Forms& target) {
    const auto threads = std::clamp(std::bit_ceil(static_cast<unsigned>(source.width) / 16), 64U, 256U);
    const op::Norm norm = source.norm.value_or(op::Norm{});
    context.add(Call("prepare")
                    .constants(threads, static_cast<bool>(source.up), source.activation.value_or(Activation::Silu),
                               source.norm.has_value(), static_cast<bool>(target[Form::Halves]),
                               source.activation.has_value(), norm.centres, norm.bias.has_value(),
                               static_cast<bool>(source.addend))
                    .readsStrided(source.x)
                    .readsStrided(source.up)
                    .readsStrided(source.addend)
                    .given(source.norm ? context.vectorOf(norm.weight) : 0, context.vectorOf(norm.bias))
                    .writesStrided(target[Form::Floats])
                    .writesStrided(target[Form::Bytes])
                    .writesStrided(target[Form::Halves])
                    .numbers(source.width, norm.epsilon)
                    .launch(source.x.count, costOfBytes(int64_t{12} * source.width * source.x.count)));
}

Rows operandOf(Context& context, Value value, Form form, const Window& window) {
    Rows found = context.find(value, form, window);
    if (found && (form != Form::Floats || value.offset % 4 == 0)) return found;
    Forms made;
    made[form] = context.scratch(form, value.width, window);
    if (form == Form::Floats) {
        combine(context, {found}, made[form]);
    } else {
        prepare(context, {operandOf(context, value, Form::Floats, window), value.width}, made);
        context.keep(value, form, window, made[form]);
    }
    return made[form];
}

void lowerNode(Context& context, const Node& node, const op::GatherRows& gather) {
    const MatrixLayout table = context.layoutOf(gather.table);
    const Window window = context.windowOf(node);
    const Rows target = context.outputOf(node)[Form::Floats];
    for (int64_t piece = 0; piece < table.pieces(); ++piece) {
        const int64_t firstRow = piece * table.rowsPerPiece();
        context.add(
            Call("gather")
                .constants(bookWordsOf(table.format()))
                .format(table.format())
                .given(context.sent(kBooksOffset), context.sent(kInboxOffset + window.first * sizeof(Token)),
                       context.pieceOf(gather.table, piece))
                .writesStrided(target)
                .numbers(table.columns(), table.rowBytes(), firstRow,
                         std::min<int64_t>(table.rowsPerPiece(), table.rows() - firstRow))
                .launch(window.count * divideUp(table.columns(), 1024), costOfBytes(window.count * table.tileBytes())));
    }
}

void lowerNode(Context& context, const Node& node, const op::Norm& norm) {
    if (norm.heads > 1) return normaliseHeads(context, node);
    const Window window = context.windowOf(node);
    Preparation source{
        .x = operandOf(context, node.inputs[0], Form::Floats, window), .width = node.output.width, .norm = norm};
    const Node* last = &node;
    if (const Node* sum = context.soleReaderOf(node);
        sum != nullptr && std::holds_alternative<op::Add>(sum->operation)) {
        if (const Value other = sum->inputs[sum->inputs[0] == node.output ? 1 : 0]; context.isReady(other)) {
            source.addend = operandOf(context, other, Form::Floats, window);
            last = sum;
        }
    }
    prepare(context, source, context.outputOf(*last, kEveryForm));
    context.finish(*last);
}

void lowerNode(Context& context, const Node& node, const op::Adjust& adjust) {
    const Rows x = context.inputOf(node, 0);
    Call call("adjust");
    call.readsStrided(x);
    for (const std::optional<WeightId>& id : {adjust.factor, adjust.bias, adjust.least, adjust.most}) {
        const bool wide = id && context.segment.graph->weights()[*id].weight.columns() > 1;
        call.given(context.vectorOf(id)).numbers(wide ? sizeof(float) : 0);
    }
    context.add(call.writesStrided(context.outputOf(node)[Form::Floats])
                    .numbers(node.output.width)
                    .launch(x.count * divideUp(node.output.width, 256), costOfBytes(2 * x.rowBytes * x.count)));
}

void lowerNode(Context& context, const Node& node, const op::Activate& function) {
    const Rows x = operandOf(context, node.inputs[0], Form::Floats, context.windowOf(node));
    prepare(context, {x, node.output.width, {}, function.activation}, context.outputOf(node, kEveryForm));
}

void lowerNode(Context& context, const Node& node, const op::Glu& glu) {
    if (!context.isReady(node.inputs[1])) return normaliseHeads(context, *context.makerOf(node.inputs[1]), &node);
    if (node.inputs[0].width < node.output.width) return gateByOneNumber(context, node, glu.activation);
    const Rows gate = operandOf(context, node.inputs[0], Form::Floats, context.windowOf(node));
    const Rows up = operandOf(context, node.inputs[1], Form::Floats, context.windowOf(node));
    prepare(context, {gate, node.output.width, up, glu.activation}, context.outputOf(node, kEveryForm));
}

void lowerNode(Context& context, const Node& node, const op::Add& /*add*/) {
    combine(context, {.x = context.inputOf(node, 0), .addends = {context.inputOf(node, 1)}},
            context.outputOf(node)[Form::Floats]);
}

void lowerNode(Context& context, const Node& node, const op::Scale& scale) {
    combine(context, {context.inputOf(node, 0), scale}, context.outputOf(node)[Form::Floats]);
}

void lowerNode(Context& context, const Node& node, const op::Concat& /*concat*/) {
    const Rows target = context.outputOf(node)[Form::Floats];
    const int first = node.inputs[0].width;
    combine(context, {context.inputOf(node, 0)}, target.floatsFrom(0, first));
    combine(context, {context.inputOf(node, 1)}, target.floatsFrom(first, node.inputs[1].width));
}

}  // namespace dray::vulkan::lowering
