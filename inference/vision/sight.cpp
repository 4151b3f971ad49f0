#include "inference/vision/sight.h"

#include "inference/vision/projector.h"

namespace dray {

Sight Sight::open(const std::filesystem::path& path) { return Sight(importProjector(openModel(path))); }

Sight::Sight(const ModelSource& projector)
    : description_(std::make_shared<const EncoderDescription>(describeEncoder(projector))) {
    for (const auto& [key, value] : projector.metadata.entries()) {
        if (const auto* count = std::get_if<int64_t>(&value)) counts_ += fmt::format("{}={} ", key, *count);
    }
}

// FNV-1a. Fine-tunings of one encoder differ in any row of its first or last weights.
std::string Sight::fingerprint() const {
    uint64_t hash = 0xCBF29CE484222325;
    const auto add = [&](std::span<const std::byte> bytes) {
        for (const std::byte byte : bytes) hash = (hash ^ std::to_integer<uint64_t>(byte)) * 0x100000001B3;
    };
    add(std::as_bytes(std::span(counts_)));
    const Graph& graph = description_->graph;
    for (const int stage : {0, graph.headStage() - 1, graph.headStage()}) {
        for (const Node& node : graph.nodesOf(stage)) {
            for (const WeightId id : weightsOf(node.operation)) {
                const Weight& weight = graph.weights()[id].weight;
                std::vector<std::byte> row(weight.rowBytes());
                weight.read(0, row);
                add(row);
            }
        }
    }
    return fmt::format("{:016x}", hash);
}

PictureLayout Sight::layout(Size picture, Detail detail) const {
    if (picture.width < 1 || picture.height < 1) fail(Fault::BadRequest, "The picture is empty.");
    return description_->layout(picture, detail);
}

int Sight::width() const { return description_->graph.logits().width; }

}  // namespace dray
