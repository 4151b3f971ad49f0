#include "inference/runtime/expert_lender.h"

#include <algorithm>
#include <utility>

namespace dray {
namespace {

constexpr int kLeastStreamedRows = 32;
// Uploads to slots may take this share of the time that the processor would need for all of a token's experts.
constexpr double kPromotionTime = 0.075;
// So many tokens of a prompt take about as long as one of a reply.
constexpr int kPromptTokensPerStep = 32;

}  // namespace

Place ExpertLender::Layer::slot(int64_t index) const {
    return {buffers[index / slotsPerBuffer].get(), index % slotsPerBuffer * experts.slotBytes};
}

ExpertLender::ExpertLender(const Graph& graph, const Placement& placement, int device, Lane& gpu, Lane& host,
                           ExpertUse& use)
    : gpu_(gpu),
      host_(host),
      gpuRates_(placement.rates[device]),
      cpuRates_(placement.rates[placement.host]),
      use_(use) {
    for (const auto& [stage, slots] : placement.slotsOfStage) {
        if (placement.deviceOfStage[stage] != device || !placement.lends(stage)) continue;
        const ExpertSet experts = *ExpertSet::of(graph, stage, host.backend());
        const auto perBuffer = std::min<uint64_t>(slots, gpu.backend().largestBuffer() / experts.slotBytes);
        Layer& layer = layers_.emplace_back(
            Layer{experts, cache_.addLayer(experts.count, slots), static_cast<int64_t>(perBuffer)});
        layerOfStage_[stage] = layer.number;
        for (int64_t left = slots; left > 0; left -= layer.slotsPerBuffer) {
            layer.buffers.push_back(gpu.backend().allocate(std::min(left, layer.slotsPerBuffer) * experts.slotBytes));
        }
    }
    if (!placement.streamBytes.contains(device)) return;
    groupBytes_ = placement.streamBytes.at(device);
    for (Group& group : groups_) group.buffer = gpu.backend().allocate(groupBytes_);
}

void ExpertLender::upload(const Layer& layer, int expert, size_t matrix, Place slot) const {
    const ExpertSet& set = layer.experts;
    const std::span<const std::byte> all = host_.bindings().weights[set.matrices[matrix]]->inRam();
    slot.buffer->write(slot.offset + set.offsetsInSlot[matrix],
                       all.subspan(expert * set.matrixBytes[matrix], set.matrixBytes[matrix]));
}

void ExpertLender::upload(const ExpertCache::Move& move) const {
    const Layer& layer = layers_[move.layer];
    for (size_t matrix = 0; matrix < layer.experts.matrices.size(); ++matrix) {
        upload(layer, move.expert, matrix, layer.slot(move.slot));
    }
}

LeasedExpert ExpertLender::inRam(const Layer& layer, int expert) const {
    const ExpertSet& set = layer.experts;
    const auto matrix = [&](int index) {
        return Place{host_.bindings().weights[set.matrices[index]].get(), expert * set.matrixBytes[index]};
    };
    return {expert, matrix(0), matrix(1), matrix(2)};
}

void ExpertLender::fillSlots(const Control& control) {
    for (const Layer& layer : layers_) {
        uploaders_.forEach(layer.experts.count, control.stop, [&](int64_t item, int /*thread*/) {
            const int expert = static_cast<int>(item);
            const int slot = cache_.slotOf(layer.number, expert);
            if (slot != ExpertCache::kAbsent) upload({layer.number, expert, slot});
        });
    }
}

// The GPU takes the busiest experts for as long as that ends the layer sooner. Sending one that the processor only
// has to read would save nothing, since sending reads it too.
size_t ExpertLender::countWorthStreaming(const Layer& layer, std::span<const int> busiestFirst) const {
    if (groupBytes_ == 0 || layer.tokens < kLeastStreamedRows) return 0;
    const auto bytes = static_cast<double>(layer.experts.slotBytes);
    const double reading = bytes / cpuRates_.bytesPerSecond;
    const auto computing = [&](int expert, const Rates& rates) {
        return layer.choices[expert] * layer.experts.values / rates.macsPerSecond;
    };
    double onCpu = 0;
    for (const int expert : busiestFirst) onCpu += std::max(reading, computing(expert, cpuRates_));
    double onGpu = 0;
    size_t count = 0;
    for (const int expert : busiestFirst) {
        onGpu += std::max(bytes / gpuRates_.linkBytesPerSecond, computing(expert, gpuRates_));
        if (computing(expert, cpuRates_) <= reading || onGpu >= onCpu) break;
        onCpu -= computing(expert, cpuRates_);
        ++count;
    }
    return count;
}

void ExpertLender::stream(const Layer& layer, std::span<const int> experts, const Program& program, Batch batch) {
    const ExpertSet& set = layer.experts;
    const int64_t matrices = std::ssize(set.matrices);
    batch.addsToOutput = true;
    while (!experts.empty()) {
        Group& group = groups_[nextGroup_++ % groups_.size()];
        const auto slot = [&](int64_t index) { return Place{group.buffer.get(), index * set.slotBytes}; };
        std::vector<LeasedExpert> leases;
        while (leases.size() < std::min(experts.size(), groupBytes_ / set.slotBytes)) {
            leases.push_back(set.leaseAt(slot(std::ssize(leases)), experts[leases.size()]));
        }
        gpu_.wait(group.lastUse);
        uploaders_.forEach(std::ssize(leases) * matrices, batch.stop, [&](int64_t item, int /*thread*/) {
            upload(layer, experts[item / matrices], item % matrices, slot(item / matrices));
        });
        batch.experts = leases;
        gpu_.queue().enqueue(program, batch);
        group.lastUse = gpu_.flush();
        experts = experts.subspan(leases.size());
    }
}

void ExpertLender::run(const Node& node, const Program& onGpu, const Program& onHost, Batch batch) {
    if (batch.firstRowOf(node) == batch.rows()) return;
    Layer& layer = layers_[layerOfStage_.at(node.stage)];
    layer.tokens = batch.rows() - batch.firstRowOf(node);
    layer.choices = host_.tally(node.inputs[1], batch.firstRowOf(node), batch.rows(), layer.experts.count);

    std::vector<LeasedExpert> cached;
    std::vector<int> absent;
    for (int expert = 0; expert < layer.experts.count; ++expert) {
        if (layer.choices[expert] == 0) continue;
        if (const int slot = cache_.slotOf(layer.number, expert); slot != ExpertCache::kAbsent) {
            cached.push_back(layer.experts.leaseAt(layer.slot(slot), expert));
            use_.cached += layer.choices[expert];
        } else {
            absent.push_back(expert);
        }
    }
    batch.experts = cached;
    gpu_.queue().enqueue(onGpu, batch);
    gpu_.flush();

    std::ranges::sort(absent, std::greater(), [&](int expert) { return std::pair(layer.choices[expert], expert); });
    const auto streamed = std::span<const int>(absent).first(countWorthStreaming(layer, absent));
    std::vector<LeasedExpert> kept;
    for (size_t index = 0; index < absent.size(); ++index) {
        (index < streamed.size() ? use_.streamed : use_.onCpu) += layer.choices[absent[index]];
        if (index >= streamed.size()) kept.push_back(inRam(layer, absent[index]));
    }
    batch.experts = kept;
    const auto compute = [&host = host_.queue(), &onHost, batch] { host.enqueue(onHost, batch); };
    if (streamed.empty()) return compute();
    std::future<void> computing = std::async(std::launch::async, compute);
    stream(layer, streamed, onGpu, batch);
    computing.get();
}

void ExpertLender::forgetPass() {
    for (Layer& layer : layers_) layer.tokens = 0;
}

void ExpertLender::endPass(int tokens) {
    if (moving_.valid()) {
        moving_.get();
        for (const ExpertCache::Move& move : moves_) cache_.admit(move);
    }

    double choices = 0;
    for (Layer& layer : layers_) {
        cache_.record(layer.number, layer.choices, std::exchange(layer.tokens, 0));
        choices += layer.experts.used;
    }
    const double perStep =
        kPromotionTime * choices * std::min(1.0, gpuRates_.linkBytesPerSecond / cpuRates_.bytesPerSecond);
    moves_ = cache_.evict(std::max(1, static_cast<int>(perStep)) * std::max(1, tokens / kPromptTokensPerStep));
    use_.promotions += std::ssize(moves_);
    if (moves_.empty()) return;
    moving_ = std::async(std::launch::async, [this] {
        for (const ExpertCache::Move& move : moves_) upload(move);
    });
}

}  // namespace dray
