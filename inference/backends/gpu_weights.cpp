#include "inference/backends/gpu_weights.h"

#include "inference/formats/weight_views.h"

namespace dray {

Tiles tilesOnGpu(const GraphWeight& matrix) {
    return matrix.queriesNeedTranspose ? Tiles(transposedShape(matrix.weight)) : Tiles(matrix.weight);
}

uint64_t vectorBytesOnGpu(const Weight& vector) { return roundUp(vector.rows() * vector.columns(), 4) * sizeof(float); }

void sendWeight(const GraphWeight& weight, Buffer& target, ThreadPool& pool, const Backend::UploadProgress& progress) {
    const auto store = [&](int64_t offset, int64_t bytes, const auto& write) {
        std::vector<std::byte> tiles(bytes);
        write(tiles.data());
        target.write(offset, tiles);
    };
    if (weight.role == GraphWeight::Role::Vector) {
        const std::vector<float> values = weight.weight.readFloats();
        target.write(0, std::as_bytes(std::span(values)));
    } else if (weight.queriesNeedTranspose) {
        tilesOnGpu(weight).load(transposed(weight.weight), pool, store, [&](int64_t /*bytes*/) { progress(0); });
    } else {
        return tilesOnGpu(weight).load(weight.weight, pool, store, progress);
    }
    progress(weight.weight.bytes());
}

std::vector<uint64_t> leasedTablesOf(const Segment& segment, const Batch& batch,
                                     const std::function<uint64_t(const Buffer&)>& addressOf) {
    const size_t count = expertCountOf(*segment.graph, std::get<op::Experts>(segment.nodes[0].operation));
    std::vector<uint64_t> tables(3 * count);
    for (const LeasedExpert& leased : batch.experts) {
        size_t entry = leased.expert;
        for (const Place& place : {leased.gate, leased.up, leased.down}) {
            tables[entry] = addressOf(*place.buffer) + place.offset;
            entry += count;
        }
    }
    return tables;
}

}  // namespace dray
