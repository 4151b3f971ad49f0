#include "inference/backends/cuda/lowering/context.h"

#include <algorithm>
#include <utility>

#include "inference/backends/books.h"
#include "inference/backends/cuda/card_buffer.h"
#include "inference/backends/gpu_weights.h"

namespace dray::cuda {
namespace {

constexpr int64_t kAlignment = 256;

// Halves are padded, and their scale takes 16 bytes, so that rows stay aligned for the tensor cores.
Rows rowsIn(Form form, Address start, int count, int width) {
    const int padded = static_cast<int>(roundUp(width, kWarp));
    if (form == Form::Halves) return {start, 2 * padded + 16, padded, count};
    if (form == Form::Groups) return {start, padded / kWarp * int64_t{sizeof(Group)}, width, count};
    return {start, padded * int64_t{sizeof(float)}, width, count};
}

int64_t inboxBytesOf(const Segment& segment) {
    if (!segment.leased) return segment.maxRows * int64_t{sizeof(Token)};
    return 3 * int64_t{sizeof(Address)} *
           expertCountOf(*segment.graph, std::get<op::Experts>(segment.nodes[0].operation));
}

// No form is larger than halves.
int64_t operandBytesOf(const Segment& segment) {
    int widest = 0;
    for (const Node& node : segment.nodes) {
        if (std::holds_alternative<op::Matmul>(node.operation) || std::holds_alternative<op::Experts>(node.operation)) {
            widest = std::max(widest, node.inputs[0].width);
        }
    }
    return segment.maxRows * rowsIn(Form::Halves, 0, 1, widest).stride;
}

}  // namespace

Context::Context(const Segment& nodes, const Pass& ownPass)
    : segment(nodes),
      pass(ownPass),
      operandStart_(kInboxOffset + roundUp(inboxBytesOf(nodes), kAlignment)),
      scratchStart_(operandStart_ + roundUp(operandBytesOf(nodes), kAlignment)),
      scratchEnd_(scratchStart_),
      result_{.workspaceBytes = scratchStart_} {}

Rows Context::rowsOf(Value value, int firstRow) const {
    const Bindings* bindings = pass.bindings;
    const Address start =
        bindings != nullptr ? CardBuffer::startOf(*bindings->arena) + bindings->layout->offsetOf(value, firstRow) : 0;
    const int64_t stride = ArenaLayout::strideFor(segment.graph->tensors()[value.tensor].width);
    return {start, stride * int64_t{sizeof(float)}, value.width, pass.rows - firstRow};
}

Form Context::formFor(WeightId matrix) const {
    const Format format = tilesOnGpu(segment.graph->weights()[matrix]).format();
    return infoOf(format).blockValues > 1 && format != Format::F8_BLOCK ? Form::Groups : Form::Floats;
}

// F32 weights, which routers have, keep their precision.
Form Context::formFor(const Node& node, const op::Matmul& matmul) const {
    const bool exact = segment.graph->weights()[matmul.matrix.weight].weight.format == Format::F32;
    const bool large = pass.rows - firstRowOf(node) > kFewRows;
    return pass.usesCublas && large && !exact ? Form::Halves : formFor(matmul.matrix.weight);
}

std::optional<Context::Operand> Context::operandWantedBy(const Node& node) const {
    Form form = Form::Floats;
    if (const auto* matmul = std::get_if<op::Matmul>(&node.operation)) form = formFor(node, *matmul);
    if (const auto* experts = std::get_if<op::Experts>(&node.operation)) form = formFor(experts->gate.weight);
    if (form == Form::Floats) return std::nullopt;
    return Operand{node.inputs[0], firstRowOf(node), form};
}

Rows Context::placeOf(const Operand& operand) const {
    return rowsIn(operand.form, pass.workspace + operandStart_, pass.rows - operand.firstRow, operand.value.width);
}

Target Context::targetOf(const Node& node) {
    std::optional<Operand> next;
    for (const Node* later = &node; !next && later != &segment.nodes.back();) next = operandWantedBy(*++later);
    if (next != Operand{node.output, firstRowOf(node), Form::Groups}) return {outputOf(node)};
    operand_ = next;
    return {outputOf(node), placeOf(*next)};
}

Rows Context::operandOf(const Node& node, Form form) {
    if (form == Form::Floats) return inputOf(node);
    const Operand wanted{node.inputs[0], firstRowOf(node), form};
    const Rows rows = placeOf(wanted);
    if (std::exchange(operand_, wanted) == wanted) return rows;
    add(form == Form::Halves ? Launch(Halve{inputOf(node), rows})
                             : Map{.x = inputOf(node), .target = {.groups = rows}});
    return rows;
}

Matrices Context::matricesOf(WeightId id) const {
    const Tiles tiles = tilesOnGpu(segment.graph->weights()[id]);
    return {.start = segment.leased ? 0 : vectorOf(id),
            .book = pass.workspace + kBooksOffset + bookOffsetOf(tiles.format()),
            .format = codeOf(tiles.format()) & 255,
            .rows = tiles.rows(),
            .columns = tiles.columns(),
            .count = static_cast<int>(tiles.count()),
            .rowBytes = tiles.rowBytes(),
            .bytes = tiles.bytes()};
}

Address Context::vectorOf(std::optional<WeightId> id) const {
    return id && pass.bindings != nullptr ? CardBuffer::startOf(*pass.bindings->weights[*id]) : 0;
}

Numbers Context::numbersOf(std::optional<WeightId> id) const {
    return id ? Numbers{vectorOf(id), static_cast<int>(segment.graph->weights()[*id].weight.columns())} : Numbers{};
}

PagedCache Context::cacheOf(CacheId id) const {
    if (pass.caches.empty()) return {.heads = segment.graph->caches()[id].heads};
    const CacheLayout& layout = pass.caches[id].layout;
    return {CardBuffer::startOf(*pass.caches[id].buffer), layout.format == Format::Q8_0, layout.heads,
            static_cast<int>(layout.rowBytes), layout.ringPages};
}

Address Context::scratchBytes(int64_t bytes) {
    const uint64_t start = std::exchange(scratchEnd_, scratchEnd_ + roundUp(bytes, kAlignment));
    result_.workspaceBytes = std::max(result_.workspaceBytes, scratchEnd_);
    return pass.workspace + start;
}

Rows Context::scratch(Form form, int count, int width) {
    return rowsIn(form, scratchBytes(count * rowsIn(form, 0, 1, width).stride), count, width);
}

}  // namespace dray::cuda
