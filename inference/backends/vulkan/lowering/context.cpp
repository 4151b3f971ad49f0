#include "inference/backends/vulkan/lowering/context.h"

#include <algorithm>
#include <ranges>

#include "inference/core/error.h"

namespace dray::vulkan::lowering {
namespace {

constexpr int64_t kGroupValues = 32;
constexpr int64_t kGroupBytes = 48;
constexpr int64_t kHalvesStart = 16;

uint64_t endOfInbox(const Segment& segment) {
    const auto* leased = segment.leased ? std::get_if<op::Experts>(&segment.nodes[0].operation) : nullptr;
    const int64_t bytes = leased != nullptr ? int64_t{3} * 8 * expertCountOf(*segment.graph, *leased)
                                            : int64_t{segment.maxRows} * static_cast<int64_t>(sizeof(Token));
    return kInboxOffset + roundUp(bytes, 256);
}

}  // namespace

int64_t bytesIn(Form form, int64_t values) {
    return form == Form::Bytes ? values / kGroupValues * kGroupBytes : values * (form == Form::Halves ? 2 : 4);
}

Context::Context(const DeviceInfo& deviceInfo, const Segment& nodes, const Pass& ownPass)
    : device(deviceInfo),
      segment(nodes),
      pass(ownPass),
      workspace_(endOfInbox(nodes), ownPass.rows > kFewRows),
      done_(nodes.nodes.size()) {
    for (const Node& node : segment.nodes) {
        for (const Value& input : node.inputs) readers_.emplace(input.tensor, &node);
    }
}

Window Context::windowOf(const Node& node) const {
    const int first = node.everyRow ? 0 : pass.firstWanted;
    const bool few = pass.rows - first <= kFewRows;
    return {first, pass.rows - first, few ? std::min(kFewRows, segment.maxRows) : segment.maxRows, few};
}

const Node* Context::makerOf(Value value) const {
    const int64_t index =
        segment.graph->tensors()[value.tensor].maker - (segment.nodes.data() - segment.graph->nodes().data());
    return index >= 0 ? &segment.nodes[index] : nullptr;
}

const Node* Context::soleReaderOf(const Node& node) const {
    const int tensor = node.output.tensor;
    if (crossesBoundary(segment, tensor) || readers_.count(tensor) != 1) return nullptr;
    const Node* reader = readers_.find(tensor)->second;
    const bool whole = std::ranges::find(reader->inputs, node.output) != reader->inputs.end();
    return whole && windowOf(*reader) == windowOf(node) ? reader : nullptr;
}

// F32 weights, which routers have, keep their precision.
Form Context::formFor(Format format, const Window& window) const {
    if (device.features.cooperative && !window.few && format != Format::F32) return Form::Halves;
    const bool quantised = infoOf(format).blockValues > 1 && format != Format::F8_BLOCK;
    return quantised && device.features.integerDot ? Form::Bytes : Form::Floats;
}

Rows Context::scratch(Form form, int width, const Window& window) {
    const int64_t stride =
        form == Form::Floats ? bytesIn(form, ArenaLayout::strideFor(width))
                             : bytesIn(form, roundUp(width, kGroupValues)) + (form == Form::Halves ? kHalvesStart : 0);
    Workspace::Lease lease = workspace_.take(window.capacity * stride);
    return {pass.workspace + *lease, stride, stride, window.count, std::move(lease)};
}

Rows Context::scratchBytes(int64_t capacity, int64_t bytes) {
    Workspace::Lease lease = workspace_.take(capacity);
    return {pass.workspace + *lease, 0, bytes, 1, std::move(lease)};
}

std::vector<Form> Context::formsReadBy(const Node& reader, const Value& input) const {
    const auto formOf = [&](const ScaledMatrix& matrix) {
        return formFor(segment.graph->weights()[matrix.weight].weight.format, windowOf(reader));
    };
    if (!isWhole(input) || &input != reader.inputs.data()) return {Form::Floats};
    if (const auto* matmul = std::get_if<op::Matmul>(&reader.operation)) return {formOf(matmul->matrix)};
    if (const auto* experts = std::get_if<op::Experts>(&reader.operation)) {
        return {formOf(experts->gate), formOf(experts->up)};
    }
    return {Form::Floats};
}

Forms Context::outputOf(const Node& node, std::initializer_list<Form> possible) {
    const Window window = windowOf(node);
    const int tensor = node.output.tensor;
    Forms forms;
    const auto provide = [&](Form wanted) {
        const Form form = std::ranges::find(possible, wanted) != possible.end() ? wanted : Form::Floats;
        if (forms[form]) return;
        forms[form] = scratch(form, node.output.width, window);
        keep(node.output, form, window, forms[form]);
    };
    if (crossesBoundary(segment, tensor)) forms[Form::Floats] = find(node.output, Form::Floats, window);
    const auto [first, end] = readers_.equal_range(tensor);
    for (auto reader = first; reader != end; ++reader) {
        for (const Value& input : reader->second->inputs) {
            if (input.tensor == tensor) std::ranges::for_each(formsReadBy(*reader->second, input), provide);
        }
    }
    if (first == end) provide(Form::Floats);
    return forms;
}

Rows Context::find(Value value, Form form, const Window& window) const {
    if (form == Form::Floats && crossesBoundary(segment, value.tensor)) {
        const Bindings* bindings = pass.bindings;
        const int64_t stride = bytesIn(form, ArenaLayout::strideFor(segment.graph->tensors()[value.tensor].width));
        return {bindings != nullptr ? addressOf(*bindings->arena) + bindings->layout->offsetOf(value, window.first) : 0,
                stride, bytesIn(form, value.width), window.count};
    }
    const auto found = stored_.find({value.tensor, form});
    if (found == stored_.end() || found->second.first > window.first || (form != Form::Floats && !isWhole(value))) {
        return {};
    }
    const Rows rows = found->second.rows.part(window.first - found->second.first, window.count);
    return form == Form::Floats ? rows.floatsFrom(value.offset, value.width) : rows;
}

void Context::keep(Value value, Form form, const Window& window, const Rows& rows) {
    if (isWhole(value)) stored_[{value.tensor, form}] = {window.first, rows};
}

void Context::releaseUnread() {
    std::erase_if(stored_, [&](const auto& entry) {
        const auto [first, end] = readers_.equal_range(entry.first.first);
        return std::all_of(first, end, [&](const auto& reader) { return isDone(*reader.second); });
    });
}

MatrixLayout Context::layoutOf(WeightId matrix) const {
    return {segment.graph->weights()[matrix], device.largestBuffer};
}

uint64_t Context::pieceOf(WeightId matrix, int64_t piece) const {
    if (pass.bindings == nullptr) return 0;
    return static_cast<const DeviceMatrix&>(*pass.bindings->weights[matrix]).addressOfPiece(piece);
}

uint64_t Context::tableOf(WeightId matrix) const {
    if (pass.bindings == nullptr) return 0;
    return static_cast<const DeviceMatrix&>(*pass.bindings->weights[matrix]).addressOfTable();
}

uint64_t Context::vectorOf(std::optional<WeightId> vector) const {
    return vector && pass.bindings != nullptr ? addressOf(*pass.bindings->weights[*vector]) : 0;
}

CacheLayout Context::cacheLayoutOf(CacheId cache) const {
    if (!pass.layouts.empty()) return pass.layouts[cache];
    const Cache& held = segment.graph->caches()[cache];
    return {held.recurrent ? Format::F32 : Format::F16, held.heads, held.width, held.window, held.recurrent};
}

Rows Context::cacheOf(CacheId cache) {
    if (std::ranges::find(result_.caches, cache) == result_.caches.end()) result_.caches.push_back(cache);
    if (pass.caches.empty()) return {.count = 1};
    const auto& buffer = static_cast<const DeviceBuffer&>(*pass.caches[cache].buffer);
    return {buffer.address(), 0, static_cast<int64_t>(buffer.bytes()), 1};
}

Lowered Context::result() {
    result_.workspaceBytes = workspace_.end();
    return std::move(result_);
}

}  // namespace dray::vulkan::lowering
