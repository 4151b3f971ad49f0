#include "inference/memory/sizes.h"

#include <algorithm>
#include <numeric>

#include "inference/memory/schedule.h"
#include "inference/memory/sequence_state.h"
#include "inference/platform/drive_rate.h"

namespace dray {
namespace {

constexpr uint64_t kProgramBytes = 96 * kMiB;  // code, libraries and the tokenizer
constexpr uint64_t kDriverBytes = 64 * kMiB;   // its libraries and the compiled kernels

bool areTwins(const Device& a, const Device& b) {
    if (!a.gpu || !b.gpu) return a.id == b.id;
    return std::tie(a.gpu->name, a.gpu->driver, a.gpu->kernels) == std::tie(b.gpu->name, b.gpu->driver, b.gpu->kernels);
}

// Alike layers have the same, and so the same workspace.
std::vector<int64_t> signatureOf(const Segment& segment, int device) {
    const Graph& graph = *segment.graph;
    std::vector<int64_t> signature{device, segment.maxRows, segment.leased};
    for (const Node& node : segment.nodes) {
        signature.insert(signature.end(), {static_cast<int64_t>(node.operation.index()), node.everyRow,
                                           node.output.width, crossesBoundary(segment, node.output.tensor)});
        for (const Value& input : node.inputs) signature.push_back(input.width);
        for (const WeightId id : weightsOf(node.operation)) {
            const Weight& weight = graph.weights()[id].weight;
            signature.push_back(static_cast<int64_t>(weight.format));
            signature.insert(signature.end(), weight.shape.begin(), weight.shape.end());
        }
    }
    return signature;
}

std::vector<WeightId> weightsIn(const Graph& graph, int stage) {
    std::vector<WeightId> ids;
    for (const Node& node : graph.nodesOf(stage)) std::ranges::copy(weightsOf(node.operation), std::back_inserter(ids));
    return ids;
}

}  // namespace

Sizes::Sizes(const Graph& graph, const Devices& devices, CacheType cacheType, int shortestSpan)
    : graph_(graph),
      devices_(devices),
      cacheType_(cacheType),
      shortestSpan_(shortestSpan),
      caches_(graph.stageCount()),
      stages_(devices.size()) {
    for (const Cache& cache : graph.caches()) caches_[cache.stage].push_back(cache);
    for (const Device& device : devices.all) {
        const auto twin =
            std::ranges::find_if(devices.all, [&](const Device& other) { return areTwins(device, other); });
        twins_.push_back(static_cast<int>(twin - devices.all.begin()));
    }
    for (int stage = 0; stage < graph.stageCount(); ++stage) {
        const auto& experts = experts_.emplace_back(ExpertSet::of(graph, stage, *devices[devices.host].backend));
        const std::vector<WeightId> ids = weightsIn(graph, stage);
        for (int device = 0; device < devices.size(); ++device) {
            Stage& bytes = stages_[device].emplace_back();
            for (const WeightId id : ids) {
                const bool routed = experts && std::ranges::count(experts->matrices, id) > 0;
                (routed ? bytes.experts : bytes.dense) += devices[device].backend->bytesFor(graph.weights()[id]);
            }
            if (device != devices.host) continue;
            for (const WeightId id : streamableWeightsOf(graph, stage)) {
                bytes.streamable += devices[device].backend->bytesFor(graph.weights()[id]);
            }
        }
    }
    const std::vector<WeightId> embedding = weightsIn(graph, 0);
    tied_ = std::ranges::find_first_of(embedding, weightsIn(graph, graph.headStage())) != embedding.end();
}

bool Sizes::hasExperts() const { return std::ranges::any_of(experts_, &std::optional<ExpertSet>::has_value); }

uint64_t Sizes::cachesOf(int device, int stage, int context) const {
    uint64_t bytes = 0;
    for (const Cache& cache : caches_[stage]) {
        bytes += layoutOf(cache, cacheType_, *devices_[device].backend).bytesFor(context);
    }
    return bytes;
}

uint64_t Sizes::largestCache(int device, int context) const {
    int64_t bytes = 0;
    for (const Cache& cache : graph_.caches()) {
        bytes = std::max(bytes, layoutOf(cache, cacheType_, *devices_[device].backend).bytesFor(context));
    }
    return bytes;
}

Usage Sizes::scratchOf(const Schedule& schedule, int device, int span) {
    const Backend& backend = *devices_[device].backend;
    const std::vector<Segment> segments = schedule.segmentsOn(device);
    if (segments.empty()) return {};
    uint64_t workspace = 0;
    for (const Segment& segment : segments) {
        const auto [known, isNew] = workspaces_.try_emplace(signatureOf(segment, twins_[device]));
        if (isNew) known->second = backend.workspaceFor(segment);
        workspace = std::max(workspace, known->second);
    }
    const uint64_t arena = ArenaLayout(schedule.graph(), segments, span, backend.arenaHolds()).bytes;
    return {.scratch = arena + workspace, .largestBuffer = std::max(arena, workspace), .computes = true};
}

Usage Sizes::scratchOf(int device, int span, bool leases, bool head) {
    const std::tuple key(twins_[device], span, leases, head);
    if (const auto known = scratches_.find(key); known != scratches_.end()) return known->second;

    Placement placement{.span = span, .deviceOfStage = std::vector(graph_.stageCount(), device), .host = devices_.host};
    if (!head) placement.deviceOfStage.back() = devices_.host;
    if (!head || !tied_) placement.deviceOfStage.front() = devices_.host;
    for (int stage = 0; leases && stage < graph_.stageCount(); ++stage) {
        if (experts_[stage]) placement.slotsOfStage[stage] = 1;
    }
    Usage usage = scratchOf(Schedule(graph_, placement), device, span);
    if (leases) {
        // Some layers may be whole all the same.
        const Usage whole = scratchOf(device, span, false, head);
        usage.scratch = std::max(usage.scratch, whole.scratch);
        usage.largestBuffer = std::max(usage.largestBuffer, whole.largestBuffer);
    }
    return scratches_[key] = usage;
}

bool Sizes::exceedsBuffers(int gpu, int context) {
    const uint64_t scratch = scratchOf(gpu, std::min(context, shortestSpan_), hasExperts(), true).largestBuffer;
    return std::max(scratch, largestCache(gpu, context)) > devices_[gpu].backend->largestBuffer();
}

uint64_t Sizes::roomToStream(const std::set<int>& stages) const {
    uint64_t largest = 0;
    for (const int stage : stages) largest = std::max(largest, weightsOf(devices_.host, stage).streamable);
    return std::min<uint64_t>(stages.size(), Placement::kStagesInFlight) * largest;
}

Footprint Sizes::count(const Placement& placement) {
    const Schedule schedule(graph_, placement);
    Footprint footprint{.overhead = kProgramBytes};
    for (int device = 0; device < devices_.size(); ++device) {
        const Backend& backend = *devices_[device].backend;
        Usage& usage = footprint.devices.emplace_back(scratchOf(schedule, device, placement.span));
        for (const WeightId id : schedule.weightsOn(device)) usage.weights += backend.bytesFor(graph_.weights()[id]);
        if (usage.computes) footprint.overhead += backend.ramOverhead();
    }
    uint64_t checkpoint = 0;
    for (const Cache& cache : graph_.caches()) {
        const int device = placement.deviceOfStage[cache.stage];
        const CacheLayout layout = layoutOf(cache, cacheType_, *devices_[device].backend);
        const uint64_t bytes = layout.bytesFor(placement.context);
        if (layout.forgetsWithin(placement.context)) checkpoint += layout.checkpointBytes();
        Usage& usage = footprint.devices[device];
        usage.caches += bytes;
        usage.largestBuffer = std::max(usage.largestBuffer, bytes);
    }
    footprint.overhead += checkpointsKeptOf(checkpoint) * checkpoint;
    for (int stage = 0; stage < graph_.stageCount(); ++stage) {
        const Stage& weights = weightsOf(placement.host, stage);
        if (placement.leavesExpertsOnDisk(stage)) footprint.expertsOnDisk += weights.experts;
        if (placement.streamedStages.contains(stage)) footprint.streamed += weights.streamable;
    }
    footprint.devices[placement.host].weights += placement.shelfBytes + roomToStream(placement.streamedStages);
    // Each read in flight has a buffer, of a matrix at most.
    footprint.overhead +=
        std::min<uint64_t>(kReadsInFlight * kReadBytes, (footprint.expertsOnDisk + footprint.streamed) / 16);
    for (const auto& [stage, slots] : placement.slotsOfStage) {
        footprint.devices[placement.deviceOfStage[stage]].weights += slots * experts_[stage]->slotBytes;
    }
    for (const auto& [device, bytes] : placement.streamBytes) {
        footprint.devices[device].scratch += Placement::kStreamGroups * bytes;
    }
    if (std::ranges::any_of(devices_.gpus, [&](int gpu) { return footprint.devices[gpu].computes; })) {
        footprint.overhead += kDriverBytes + std::reduce(schedule.parcelBytes().begin(), schedule.parcelBytes().end());
    }
    for (int device = 0; device < devices_.size(); ++device) {
        if (devices_[device].gpu && !devices_[device].sharesRam()) continue;
        for (uint64_t Usage::* part : {&Usage::weights, &Usage::caches, &Usage::scratch}) {
            footprint.inRam.*part += footprint.devices[device].*part;
        }
    }
    return footprint;
}

}  // namespace dray
