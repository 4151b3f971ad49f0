#include "inference/runtime/sweep.h"

#include <algorithm>
#include <array>
#include <utility>

namespace dray {
namespace {

// A batch counts its rows by its tokens, which no encoder reads.
std::span<const Token> blankTokens(int64_t count) {
    static constexpr std::array<Token, SweepLayout::kSpan> kBlanks{};
    return std::span(kBlanks).first(count);
}

}  // namespace

Sweep::Sweep(const Graph& graph, int mostRows, std::unique_ptr<Backend> backend, const Control& control)
    : layout_(graph, mostRows), lane_(std::move(backend), graph, layout_.segments, SweepLayout::kSpan) {
    Backend& device = lane_.backend();
    for (int store = 0; store < std::ssize(layout_.storeWidths); ++store) {
        stores_.push_back(device.allocate(layout_.bytesOfStore(store)));
    }
    std::vector<CacheLayout> cacheLayouts;
    for (const Cache& cache : graph.caches()) {
        const CacheLayout& layout = cacheLayouts.emplace_back(layoutOf(cache, CacheType::F16, device));
        caches_.push_back({layout, device.allocate(layout.bytesFor(mostRows))});
    }
    Progress progress{Progress::Phase::Loading, 0, graph.weightBytes()};
    for (size_t id = 0; id < graph.weights().size(); ++id) {
        lane_.bindings().weights[id] = device.upload(graph.weights()[id], [&](int64_t bytes) {
            progress.done += bytes;
            control.report(progress);
            control.throwIfStopped();
        });
    }
    programs_ = device.compile(layout_.segments, lane_.bindings(), cacheLayouts);
}

Place Sweep::placeInStore(const SweepLayout::Carried& carried, int row) const {
    return {stores_[carried.store].get(), static_cast<uint64_t>(row * lane_.rowBytesOf(carried.value))};
}

void Sweep::runSpan(int stage, const Batch& batch, const Fill& fill) {
    const SweepLayout::Stage& steps = layout_.stages[stage];
    for (const Value& input : steps.fills) {
        const int64_t stride = ArenaLayout::strideFor(input.width);
        hostRows_.assign(batch.rows() * stride, 0);
        for (int row = 0; row < batch.rows(); ++row) {
            fill(input, batch.firstSlot + row, std::span(hostRows_).subspan(row * stride, input.width));
        }
        lane_.queue().enqueueWrite(lane_.placeOf(input, 0), std::as_bytes(std::span(hostRows_)));
    }
    for (const SweepLayout::Carried& carried : steps.restores) {
        lane_.queue().enqueueCopy(placeInStore(carried, batch.firstSlot), lane_.placeOf(carried.value, 0),
                                  batch.rows() * lane_.rowBytesOf(carried.value));
    }
    lane_.queue().enqueue(*programs_[stage], batch);
    for (const SweepLayout::Carried& carried : steps.saves) {
        lane_.queue().enqueueCopy(lane_.placeOf(carried.value, 0), placeInStore(carried, batch.firstSlot),
                                  batch.rows() * lane_.rowBytesOf(carried.value));
    }
}

// A row of the head's input is several of the trunk's, end to end.
void Sweep::runHead(int rows, std::vector<float>& results, const std::stop_token& stop) {
    const Graph& graph = layout_.graph;
    const SweepLayout::Carried& trunk = layout_.stages.back().restores[0];
    const int joined = graph.headInput().width / trunk.value.width;
    const int64_t trunkBytes = trunk.value.width * int64_t{sizeof(float)};
    const int run = lane_.rowBytesOf(trunk.value) == trunkBytes ? joined : 1;
    const Value output = graph.logits();
    const int64_t stride = ArenaLayout::strideFor(output.width);
    hostRows_.resize(ArenaLayout::kHeadRows * stride);
    for (int first = 0; first < rows / joined; first += ArenaLayout::kHeadRows) {
        const Batch batch{.tokens = blankTokens(std::min(ArenaLayout::kHeadRows, rows / joined - first)), .stop = stop};
        for (int part = 0; part < batch.rows() * joined; part += run) {
            const Value piece = graph.headInput().slice(part % joined * trunk.value.width, trunk.value.width);
            lane_.queue().enqueueCopy(placeInStore(trunk, first * joined + part), lane_.placeOf(piece, part / joined),
                                      run * trunkBytes);
        }
        lane_.queue().enqueue(*programs_.back(), batch);
        const auto bytes = lane_.fetch(output, 0, batch.rows(), reinterpret_cast<std::byte*>(hostRows_.data()));
        lane_.finish();
        for (int row = 0; row < batch.rows(); ++row) {
            const float* values = reinterpret_cast<const float*>(bytes.data()) + row * stride;
            results.insert(results.end(), values, values + output.width);
        }
    }
}

// Two spans are in flight: enough to keep a GPU busy, while progress is true and a stop is quick.
void Sweep::run(int rows, const Fill& fill, std::vector<float>& results, const std::stop_token& stop,
                const ProgressSink& onProgress) {
    if (rows > layout_.mostRows) {
        fail(Fault::BadRequest, "The picture has {} patches, and the encoder has room for {}.", rows, layout_.mostRows);
    }
    const int span = static_cast<int>(divideUp(rows, divideUp(rows, SweepLayout::kSpan)));
    try {
        Lane::Mark earlier;
        for (int stage = 0; stage < layout_.graph.headStage(); ++stage) {
            for (int first = 0; first < rows; first += span) {
                const Batch batch{blankTokens(std::min(span, rows - first)), 0, first, caches_, stop, rows};
                runSpan(stage, batch, fill);
                lane_.wait(std::exchange(earlier, lane_.flush()));
                onProgress(batch.rows());
                Control{stop}.throwIfStopped();
            }
        }
        runHead(rows, results, stop);
    } catch (...) {
        lane_.abandon();
        throw;
    }
}

}  // namespace dray
