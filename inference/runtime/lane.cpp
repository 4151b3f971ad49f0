#include "inference/runtime/lane.h"

#include <utility>

namespace dray {

Lane::Lane(std::unique_ptr<Backend> backend, const Graph& graph, std::span<const Segment> segments, int span)
    : backend_(std::move(backend)), layout_(graph, segments, span, backend_->arenaHolds()), bindings_{&layout_} {
    if (!segments.empty()) bindings_.arena = backend_->allocate(layout_.bytes);
    bindings_.weights.resize(graph.weights().size());
}

Backend& Lane::queue() {
    unflushed_ = true;
    return *backend_;
}

std::span<const std::byte> Lane::fetch(Value value, int firstRow, int rows, std::byte* spare) {
    const Place place = placeOf(value, firstRow);
    const size_t bytes = (rows - 1) * rowBytesOf(value) + value.width * sizeof(float);
    if (const auto arena = place.buffer->inRam(); !arena.empty()) return arena.subspan(place.offset, bytes);
    queue().enqueueRead(place, {spare, bytes});
    return {spare, bytes};
}

std::vector<int> Lane::tally(Value route, int firstRow, int endRow, int experts) const {
    std::vector<int> choices(experts);
    for (int row = firstRow; row < endRow; ++row) {
        const Place place = placeOf(route, row);
        const auto* chosen = reinterpret_cast<const float*>(&place.buffer->inRam()[place.offset]);
        for (int i = 0; i < route.width / 2; ++i) ++choices[chosenExpert(chosen[i], experts)];
    }
    return choices;
}

Lane::Mark Lane::flush() {
    if (std::exchange(unflushed_, false)) flushed_ = {flushed_.number + 1, backend_->flush()};
    return flushed_;
}

void Lane::wait(Mark mark) {
    if (mark.number <= reached_) return;
    backend_->wait(mark.fence);
    reached_ = mark.number;
}

void Lane::abandon() noexcept {
    try {
        finish();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first failure says more
    }
}

}  // namespace dray
