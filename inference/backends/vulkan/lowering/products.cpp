#include "inference/backends/vulkan/lowering/products.h"

#include <algorithm>

namespace dray::vulkan::lowering {
namespace {

// A workgroup of shaders/include/row_sums.glsl.
class RowSums {
public:
    // `allRows` counts those of every matrix in the dispatch.
    RowSums(const Features& features, std::span<const Product> products, int64_t allRows, bool makesBytes)
        : features_(features), first_(products[0]) {
        for (const Product& product : products) {
            bookWords_ = std::max(bookWords_, bookWordsOf(product.matrix.layout.format()));
        }
        // Bytes come in groups of 32 rows, and a large book is worth copying only for as many.
        const int64_t tiles = makesBytes || bookWords_ > 256 ? 4 : 1;
        // A thread should take two groups or more, and a large card is full with a quarter of a million threads.
        const auto wanted =
            std::min(first_.matrix.layout.columns() / int64_t{64}, std::max((1 << 20) / allRows, int64_t{16}));
        slices_ = std::clamp<int64_t>(std::bit_floor<uint64_t>(wanted), 1, kMostThreads / 2 / tiles);
        threads_ = std::max(2 * slices_ * tiles, kFewestThreads);
    }

    int64_t groupsFor(const Matrix& matrix) const { return divideUp(matrix.rows, threads_ / slices_ * 4); }

    Call call(const std::string& shader) const {
        Call call(shader + (features_.integerDot  ? "_dot"
                            : features_.subgroups ? "_subgroups"
                                                  : ""),
                  features_.subgroups);
        call.constants(bookWords_, threads_, slices_, first_.matrix.layout.columns(), first_.x.stride);
        return call;
    }

private:
    static constexpr int64_t kFewestThreads = 128;
    static constexpr int64_t kMostThreads = 256;

    Features features_;
    const Product& first_;
    uint32_t bookWords_ = 1;
    int64_t slices_;
    int64_t threads_;
};

double costOfReading(const Matrix& matrix, int64_t times) {
    return costOfBytes(matrix.rows * matrix.layout.rowBytes() * times);
}

int64_t headsOf(const Product& product) { return product.xHeadStride != 0 ? product.matrix.layout.count() : 1; }

void multiplyFew(Context& context, std::span<const Product> products) {
    const Product& first = products[0];
    const Rows& bytes = first.target[Form::Bytes];
    const int64_t times = headsOf(first) * first.x.count;
    int64_t rows = 0;
    for (const Product& product : products) rows += product.matrix.rows * headsOf(product);
    const RowSums shape(context.device.features, products, rows, static_cast<bool>(bytes));

    Call call = shape.call("matvec");
    call.given(context.sent(kBooksOffset)).reads(first.x);
    int64_t groups = 0;
    double cost = 0;
    for (const Product& product : products) {
        const Matrix& matrix = product.matrix;
        const Rows& target = product.target[Form::Floats];
        call.format(matrix.layout.format())
            .constants(matrix.rows, matrix.layout.rowBytes(), target.stride)
            .given(matrix.address, matrix.scales, matrix.bias)
            .writes(target);
        groups += shape.groupsFor(matrix) * times;
        cost += costOfReading(matrix, times);
    }
    // The places of the absent matrices hold the first one's addends and bytes.
    for (size_t index = products.size(); index < kMostProducts; ++index) {
        call.format(first.matrix.layout.format())
            .constants(0, 0, 0)
            .given(uint64_t{0}, uint64_t{0})
            .reads(first.tail.addends[index - 1])
            .writes(index == 1 ? bytes : Rows{});
    }
    call.constants(first.xHeadStride != 0 ? headsOf(first) : 0, first.xHeadStride, bytes.stride, first.tail.factor);
    context.add(call.launch(groups, cost));
}

// A workgroup of shaders/include/patch.glsl.
struct Patch {
    Call call;
    int64_t rows;
    double slowness;
};

Patch patchFor(const DeviceInfo& device, Form form, Format format, int tokens) {
    const bool tall = form == Form::Halves || (form == Form::Bytes && tokens > kShortestPatch);
    const int quads = tall ? 32 : 16;
    Call call(form == Form::Halves  ? "cooperative_matmul"
              : form == Form::Bytes ? "integer_matmul"
                                    : "float_matmul",
              form == Form::Halves);
    call.constants(bookWordsOf(format), quads * (form == Form::Halves ? 4 : 8), quads, tokens).format(format);
    // Shorter steps leave shared memory for the largest books.
    if (form == Form::Halves) call.constants(device.matrixSize, bookWordsOf(format) > 1024 ? 32 : 64);
    return {std::move(call), int64_t{4} * quads, form == Form::Floats ? 3.0 : 1.0};
}

void multiplyMany(Context& context, const Window& window, const Product& product, const Runs& runs) {
    const Matrix& matrix = product.matrix;
    const Format format = matrix.layout.format();
    const int tokens = runs.list ? runs.length : patchTokensFor(product.x.count);
    const int64_t across = runs.list ? runs.count : divideUp(product.x.count, tokens) * headsOf(product);
    const Rows& target = product.target[Form::Floats];
    Patch patch = patchFor(context.device, context.formFor(format, window), format, tokens);
    context.add(
        patch.call.given(context.sent(kBooksOffset))
            .reads(product.x)
            .given(matrix.address, matrix.scales, matrix.bias)
            .reads(product.tail.addends[0])
            .reads(product.tail.addends[1])
            .writes(target)
            .reads(runs.list)
            .numbers(matrix.layout.columns(), matrix.rows, matrix.layout.rowBytes(), product.x.stride, target.stride,
                     runs.list ? runs.count : product.x.count, product.xHeadStride,
                     runs.list ? runs.choices / product.x.count : 1, product.tail.factor)
            .launch(across * divideUp(matrix.rows, patch.rows),
                    patch.slowness * static_cast<double>(across * tokens) * matrix.rows * matrix.layout.columns()));
}

}  // namespace

Tail tailOf(const Context& context, const Node& node) {
    const int64_t stride = bytesIn(Form::Floats, ArenaLayout::strideFor(node.output.width));
    Tail tail{.last = &node};
    size_t addends = 0;
    while (const Node* next = context.soleReaderOf(*tail.last)) {
        const auto* scale = std::get_if<op::Scale>(&next->operation);
        if (scale != nullptr && scale->cap == 0 && addends == 0) {
            tail.factor *= scale->factor;
        } else if (std::holds_alternative<op::Add>(next->operation) && addends < tail.addends.size()) {
            const Value other = next->inputs[next->inputs[0] == tail.last->output ? 1 : 0];
            const Rows addend =
                context.isReady(other) ? context.find(other, Form::Floats, context.windowOf(node)) : Rows{};
            if (addend.stride != stride) break;
            tail.addends[addends++] = addend;
        } else {
            break;
        }
        tail.nodes.push_back(next);
        tail.last = next;
    }
    return tail;
}

int patchTokensFor(int64_t rows) { return rows <= 2 * kShortestPatch ? kShortestPatch : 64; }

void multiply(Context& context, const Window& window, std::span<const Product> products) {
    if (window.few) return multiplyFew(context, products);
    for (const Product& product : products) multiplyMany(context, window, product, {});
}

void multiplyRouted(Context& context, const Window& window, const Product& product, const Runs& runs) {
    multiplyMany(context, window, product, runs);
}

void multiplyGated(Context& context, const Product& gate, const Product& up, Activation activation, const Rows& route,
                   const Forms& target) {
    const int64_t used = route.rowBytes / 8;
    const int64_t times = gate.x.count * std::max<int64_t>(used, 1);
    const std::array both{gate, up};
    const RowSums shape(context.device.features, both, gate.matrix.rows * std::max<int64_t>(used, 1),
                        static_cast<bool>(target[Form::Bytes]));
    Call call = shape.call("gated_matvec");
    call.given(context.sent(kBooksOffset)).reads(route);
    for (const Product& product : both) {
        call.format(product.matrix.layout.format())
            .constants(product.matrix.layout.rowBytes())
            .reads(product.x)
            .given(product.matrix.address, product.matrix.scales, product.matrix.bias);
    }
    context.add(call.constants(gate.matrix.rows, activation, used, route.stride, target[Form::Floats].stride,
                               target[Form::Bytes].stride, up.x.stride)
                    .writes(target[Form::Floats])
                    .writes(target[Form::Bytes])
                    .launch(shape.groupsFor(gate.matrix) * times,
                            costOfReading(gate.matrix, times) + costOfReading(up.matrix, times)));
}

void multiplyMixing(Context& context, const Product& down, bool biased, const Rows& route) {
    const Matrix& matrix = down.matrix;
    const Rows& target = down.target[Form::Floats];
    const RowSums shape(context.device.features, std::span(&down, 1), matrix.rows, false);
    context.add(shape.call("mixing_matvec")
                    .format(matrix.layout.format())
                    .constants(matrix.layout.rowBytes(), matrix.rows, route.rowBytes / 8, route.stride, target.stride,
                               down.tail.factor, biased)
                    .given(context.sent(kBooksOffset))
                    .reads(down.x)
                    .reads(route)
                    .given(matrix.address, matrix.scales, matrix.bias)
                    .reads(down.tail.addends[0])
                    .reads(down.tail.addends[1])
                    .writes(target)
                    .launch(shape.groupsFor(matrix) * route.count, costOfReading(matrix, down.x.count)));
}

}  // namespace dray::vulkan::lowering
