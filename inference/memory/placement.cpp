#include "inference/memory/placement.h"

#include <algorithm>

namespace dray {

bool Placement::lends(int stage) const {
    const auto slots = slotsOfStage.find(stage);
    return slots != slotsOfStage.end() && (slots->second > 0 || streamBytes.contains(deviceOfStage[stage]));
}

std::optional<ExpertSet> ExpertSet::of(const Graph& graph, int stage, const Backend& host) {
    constexpr int64_t kAlignment = 256;
    const Node* node = expertsNodeOf(graph, stage);
    if (node == nullptr) return std::nullopt;
    const auto& experts = std::get<op::Experts>(node->operation);
    ExpertSet set{expertCountOf(graph, experts),
                  node->inputs[1].width / 2,
                  {experts.gate.weight, experts.up.weight, experts.down.weight}};
    for (size_t index = 0; index < set.matrices.size(); ++index) {
        const GraphWeight& matrix = graph.weights()[set.matrices[index]];
        set.matrixBytes[index] = host.bytesFor(matrix) / set.count;
        set.offsetsInSlot[index] = set.slotBytes;
        set.slotBytes += roundUp(static_cast<int64_t>(set.matrixBytes[index]), kAlignment);
        set.values += static_cast<double>(matrix.weight.rowsPerMatrix() * matrix.weight.columns());
    }
    return set;
}

LeasedExpert ExpertSet::leaseAt(Place slot, int expert) const {
    const auto matrix = [&](int index) { return Place{slot.buffer, slot.offset + offsetsInSlot[index]}; };
    return {expert, matrix(0), matrix(1), matrix(2)};
}

const Node* expertsNodeOf(const Graph& graph, int stage) {
    for (const Node& node : graph.nodesOf(stage)) {
        if (std::holds_alternative<op::Experts>(node.operation)) return &node;
    }
    return nullptr;
}

std::vector<WeightId> streamableWeightsOf(const Graph& graph, int stage) {
    std::vector<WeightId> ids;
    for (const Node& node : graph.nodesOf(stage)) {
        const auto* matmul = std::get_if<op::Matmul>(&node.operation);
        if (matmul == nullptr || graph.isShared(matmul->matrix.weight)) continue;
        if (std::ranges::count(ids, matmul->matrix.weight) == 0) ids.push_back(matmul->matrix.weight);
    }
    return ids;
}

CacheLayout layoutOf(const Cache& cache, CacheType type, const Backend& backend) {
    if (cache.recurrent) return {Format::F32, cache.heads, cache.width, 0, true};
    const bool quantised = type == CacheType::Q8 && cache.width % infoOf(Format::Q8_0).blockValues == 0;
    return {backend.cacheFormat(quantised ? Format::Q8_0 : Format::F16), cache.heads, cache.width, cache.window};
}

}  // namespace dray
