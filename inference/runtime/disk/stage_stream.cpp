#include "inference/runtime/disk/stage_stream.h"

namespace dray {

StageStream::StageStream(const Graph& graph, const Placement& placement, Lane& host, WeightReader& reader)
    : graph_(graph), host_(host), reader_(reader) {
    for (const int stage : placement.streamedStages) weights_[stage] = streamableWeightsOf(graph, stage);
}

int StageStream::after(int stage) const {
    const auto next = weights_.upper_bound(stage);
    return (next == weights_.end() ? weights_.begin() : next)->first;
}

// Layers are much alike, so the buffers of one mostly suit the next.
void StageStream::order(int stage, Spares spares) {
    std::vector<WeightReader::Matrix> matrices;
    for (const WeightId id : weights_.at(stage)) {
        const GraphWeight& matrix = graph_.weights()[id];
        const uint64_t bytes = host_.backend().bytesFor(matrix);
        auto spare = spares.extract(bytes);
        std::unique_ptr<Buffer>& buffer = host_.bindings().weights[id];
        buffer = spare ? std::move(spare.mapped()) : host_.backend().allocate(bytes);
        matrices.push_back({&matrix.weight, 0, {buffer.get(), 0}});
    }
    spares.clear();
    deliveries_.push_back({stage, reader_.submit(matrices, WeightReader::Urgency::Soon)});
}

StageStream::Spares StageStream::takeBack() {
    const Delivery first = deliveries_.front();
    deliveries_.pop_front();
    reader_.settle(first.arrival);
    Spares spares;
    for (const WeightId id : weights_.at(first.stage)) {
        spares.emplace(host_.backend().bytesFor(graph_.weights()[id]), std::move(host_.bindings().weights[id]));
    }
    return spares;
}

void StageStream::begin(int stage, const std::stop_token& stop) {
    if (!weights_.contains(stage)) return;
    if (deliveries_.empty()) order(stage, {});
    while (deliveries_.size() < std::min<size_t>(Placement::kStagesInFlight, weights_.size())) {
        order(after(deliveries_.back().stage), {});
    }
    reader_.wait(deliveries_.front().arrival, stop);
    for (const WeightId id : weights_.at(stage)) bytesUsed_ += graph_.weights()[id].weight.bytes();
}

void StageStream::end(int stage) {
    if (!weights_.contains(stage)) return;
    const int next = after(deliveries_.back().stage);
    order(next, takeBack());
}

void StageStream::restart() {
    for (const Delivery& delivery : deliveries_) reader_.drop(delivery.arrival);
    while (!deliveries_.empty()) takeBack();
}

}  // namespace dray
