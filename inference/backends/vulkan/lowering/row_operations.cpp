#include "inference/backends/vulkan/lowering/row_operations.h"

#include <algorithm>

#include "inference/backends/vulkan/lowering/operations.h"

namespace dray::vulkan::lowering {
namespace {

constexpr std::initializer_list<Form> kEveryForm = {Form::Floats, Form::Bytes, Form::Halves};

// capped(factor * x) + addend
void combine(Context& context, const Rows& x, op::Scale scale, const Rows& addend, const Rows& target) {
    const int64_t width = x.rowBytes / 4;
    context.add(Call("combine")
                    .readsStrided(x)
                    .readsStrided(addend)
                    .writesStrided(target)
                    .numbers(width, scale.factor, scale.cap)
                    .launch(x.count * divideUp(width, 256), costOfBytes(3 * x.rowBytes * x.count)));
}

Rows inputOf(const Context& context, const Node& node, int index) {
    return context.find(node.inputs[index], Form::Floats, context.windowOf(node));
}

}  // namespace

void prepare(Context& context, const Preparation& source, const Forms& target) {
    const auto threads = std::clamp(std::bit_ceil(static_cast<unsigned>(source.width) / 16), 64U, 256U);
    const op::Norm norm = source.norm.value_or(op::Norm{});
    context.add(
        Call("prepare")
            .constants(threads, static_cast<bool>(source.up), source.activation.value_or(Activation::Silu),
                       source.norm.has_value(), static_cast<bool>(target[Form::Halves]), source.activation.has_value(),
                       norm.centres, norm.bias.has_value())
            .readsStrided(source.x)
            .readsStrided(source.up)
            .given(source.norm ? context.vectorOf(norm.weight) : 0, norm.bias ? context.vectorOf(*norm.bias) : 0)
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
        combine(context, found, {1}, {}, made[form]);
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
    const Rows x = operandOf(context, node.inputs[0], Form::Floats, context.windowOf(node));
    prepare(context, {.x = x, .width = node.output.width, .norm = norm}, context.outputOf(node, kEveryForm));
}

void lowerNode(Context& context, const Node& node, const op::Activate& function) {
    const Rows x = operandOf(context, node.inputs[0], Form::Floats, context.windowOf(node));
    prepare(context, {x, node.output.width, {}, function.activation}, context.outputOf(node, kEveryForm));
}

void lowerNode(Context& context, const Node& node, const op::Glu& glu) {
    const Rows gate = operandOf(context, node.inputs[0], Form::Floats, context.windowOf(node));
    const Rows up = operandOf(context, node.inputs[1], Form::Floats, context.windowOf(node));
    prepare(context, {gate, node.output.width, up, glu.activation}, context.outputOf(node, kEveryForm));
}

void lowerNode(Context& context, const Node& node, const op::Add& /*add*/) {
    combine(context, inputOf(context, node, 0), {1}, inputOf(context, node, 1), context.outputOf(node)[Form::Floats]);
}

void lowerNode(Context& context, const Node& node, const op::Scale& scale) {
    combine(context, inputOf(context, node, 0), scale, {}, context.outputOf(node)[Form::Floats]);
}

void lowerNode(Context& context, const Node& node, const op::Concat& /*concat*/) {
    const Rows target = context.outputOf(node)[Form::Floats];
    const int first = node.inputs[0].width;
    combine(context, inputOf(context, node, 0), {1}, {}, target.floatsFrom(0, first));
    combine(context, inputOf(context, node, 1), {1}, {}, target.floatsFrom(first, node.inputs[1].width));
}

}  // namespace dray::vulkan::lowering
