#include "inference/memory/speed.h"

#include <algorithm>
#include <cmath>

namespace dray {
namespace {

// Usual figures, where nothing is measured.
constexpr Rates kUsualCard{400e9, 8e12, 12e9};
constexpr Rates kUsualIntegrated{50e9, 1e12, 15e9};
constexpr double kOverlap = 0.7;  // how much of the shorter of reading and computing hides behind the longer
constexpr double kHandOverSeconds = 75e-6;
constexpr double kGpuLayerSeconds = 50e-6;  // its dispatches and barriers

Rates usualCpu(const Machine& machine, int threads) {
    const bool portable = machine.instructionSet == InstructionSet::Portable;
    const int cores = std::min(threads, machine.cores);
    return {std::min((portable ? 2e9 : 12e9) * cores, 40e9), (portable ? 4e9 : 25e9) * cores};
}

Rates completed(Rates rates, const Rates& usual) {
    for (double Rates::* rate : {&Rates::bytesPerSecond, &Rates::macsPerSecond, &Rates::linkBytesPerSecond}) {
        if (!(rates.*rate > 0)) rates.*rate = usual.*rate;
    }
    return rates;
}

// Unpacking, not memory, holds back formats of under four bits.
double secondsToRead(double bytes, double values, const Rates& rates) {
    return std::max(bytes, values / 2) / rates.bytesPerSecond;
}

// How many of a token's choices are among the share of experts that is used most. Published rates for layers of a
// hundred experts or more lie near the square root; a few large experts are used more evenly.
double hitRate(const ExpertSet& experts, double share) { return std::pow(share, experts.count > 16 ? 0.6 : 0.85); }

double secondsInOtherWeights(const Graph& graph, int stage, const std::optional<ExpertSet>& experts,
                             const Rates& rates) {
    double seconds = 0;
    for (const Node& node : graph.nodesOf(stage)) {
        if (std::holds_alternative<op::GatherRows>(node.operation)) continue;
        for (const WeightId id : weightsOf(node.operation)) {
            if (experts && std::ranges::count(experts->matrices, id) > 0) continue;
            const Weight& weight = graph.weights()[id].weight;
            seconds += secondsToRead(weight.bytes(), weight.rows() * weight.columns(), rates);
        }
    }
    return seconds;
}

}  // namespace

Rates cpuRatesOf(const Machine& machine, int threads) {
    const Rates all = usualCpu(machine, machine.cores);
    const Rates some = usualCpu(machine, threads);
    Rates rates = completed(machine.cpuRates, all);
    rates.bytesPerSecond *= some.bytesPerSecond / all.bytesPerSecond;
    rates.macsPerSecond *= some.macsPerSecond / all.macsPerSecond;
    rates.linkBytesPerSecond = 0;
    return rates;
}

double costOf(const Rates& rates) {
    constexpr double kBytesOfQ4K = 144.0 / 256;
    constexpr double kPromptTokensPerReplyToken = 4;
    return kBytesOfQ4K / rates.bytesPerSecond + kPromptTokensPerReplyToken / rates.macsPerSecond;
}

Rates gpuRatesOf(const Gpu& gpu, const Rates& cpu) {
    if (gpu.kind == Gpu::Kind::Software) {
        return completed(gpu.rates, {cpu.bytesPerSecond / 20, cpu.macsPerSecond / 20, cpu.bytesPerSecond / 4});
    }
    return completed(gpu.rates, gpu.kind == Gpu::Kind::Discrete ? kUsualCard : kUsualIntegrated);
}

double secondsInExperts(const ExpertSet& experts, const Rates& device) {
    return experts.used * secondsToRead(experts.slotBytes, experts.values, device);
}

double secondsInExperts(const ExpertSet& experts, double share, const Rates& gpu, const Rates& cpu) {
    const double hits = hitRate(experts, share);
    return std::max(hits * secondsInExperts(experts, gpu), (1 - hits) * secondsInExperts(experts, cpu)) +
           2 * kHandOverSeconds;
}

double estimateSpeed(const Graph& graph, const Placement& placement, const Backend& host, DiskLoad disk) {
    const auto isGpu = [&](int device) { return placement.rates[device].linkBytesPerSecond > 0; };
    double seconds = 1e-6;
    auto bytesRead = static_cast<double>(disk.streamedBytes);
    for (int stage = 0; stage < graph.stageCount(); ++stage) {
        const int device = placement.deviceOfStage[stage];
        const Rates& rates = placement.rates[device];
        const std::optional<ExpertSet> experts = ExpertSet::of(graph, stage, host);
        seconds += secondsInOtherWeights(graph, stage, experts, rates);
        if (isGpu(device)) {
            const bool handsOver = stage == graph.headStage() || placement.deviceOfStage[stage + 1] != device;
            seconds += kGpuLayerSeconds + (handsOver ? kHandOverSeconds : 0);
        }
        if (!experts) continue;

        if (const auto slots = placement.slotsOfStage.find(stage); slots != placement.slotsOfStage.end()) {
            seconds += secondsInExperts(*experts, 1.0 * slots->second / experts->count, rates,
                                        placement.rates[placement.host]);
        } else {
            seconds += secondsInExperts(*experts, rates);
        }
        if (!placement.leavesExpertsOnDisk(stage)) continue;
        bytesRead +=
            (1 - hitRate(*experts, disk.cachedShare)) * experts->used * static_cast<double>(experts->slotBytes);
    }
    const double reading = bytesRead / disk.bytesPerSecond;
    return 1 / (seconds + reading - kOverlap * std::min(seconds, reading));
}

}  // namespace dray
