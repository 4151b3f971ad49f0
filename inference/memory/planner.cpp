#include "inference/memory/planner.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "inference/core/error.h"
#include "inference/memory/schedule.h"

namespace dray {
namespace {

constexpr int kMaxContext = 1 << 24;
constexpr int kMaxThreads = 1024;
constexpr int kUsualContext = 32768;
constexpr int kComfortableContext = 4096;
constexpr int kSmallestContext = 512;
constexpr int kDenseSpan = 256;
constexpr int kExpertSpan = 512;  // an expert sees few of a span's tokens
constexpr int kShortestSpan = 32;
constexpr uint64_t kProgramBytes = 96 * kMiB;  // code, libraries and the tokenizer

// The desktop keeps a tenth of the RAM, and at least 1 GiB (a quarter of a very small machine).
uint64_t ramBudget(const Machine& machine, const PlanSettings& settings) {
    if (settings.memoryLimit) return std::min(*settings.memoryLimit, machine.totalRam);
    const uint64_t reserve = std::max(machine.totalRam / 10, std::min(kGiB, machine.totalRam / 4));
    return std::min(machine.totalRam - reserve, machine.availableRam);
}

// The embedding goes with the first layer and the head with the last.
std::vector<int> assignStages(int stages, const std::vector<double>& shares) {
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    const int layers = stages - 2;
    std::vector<int> devices;
    size_t device = 0;
    double reached = shares[0];
    for (int stage = 0; stage < stages; ++stage) {
        const double middle = (std::max(0, std::min(stage, layers) - 1) + 0.5) / std::max(layers, 1);
        while (middle * total > reached && device + 1 < shares.size()) reached += shares[++device];
        devices.push_back(static_cast<int>(device));
    }
    return devices;
}

void count(Planned& planned, const Graph& graph) {
    Plan& plan = planned.plan;
    Placement& placement = planned.placement;
    placement.context = plan.context;
    placement.span = plan.span;
    const Schedule schedule(graph, placement);
    plan.weightBytes = plan.cacheBytes = plan.scratchBytes = 0;
    plan.ramBytes = kProgramBytes;
    for (int device = 0; device < std::ssize(planned.backends); ++device) {
        const Backend& backend = *planned.backends[device];
        const std::vector<Segment> segments = schedule.segmentsOn(device);
        uint64_t weights = 0;
        uint64_t caches = 0;
        uint64_t scratch = 0;
        for (const WeightId id : schedule.weightsOn(device)) weights += backend.bytesFor(graph.weights()[id]);
        for (const Cache& cache : graph.caches()) {
            if (placement.deviceOfStage[cache.stage] != device) continue;
            caches += layoutOf(cache, plan.cacheType, backend).bytesFor(plan.context);
        }
        for (const Segment& segment : segments) scratch = std::max(scratch, backend.workspaceFor(segment));
        scratch += ArenaLayout(schedule.graph(), segments, plan.span, backend.arenaHolds()).bytes;
        plan.weightBytes += weights;
        plan.cacheBytes += caches;
        plan.scratchBytes += scratch;
        plan.ramBytes += weights + caches + scratch;
    }
    plan.fits = plan.ramBytes <= plan.ramBudget;
}

// Gives up the least valuable thing, if anything needs giving up and anything is left.
bool economise(Plan& plan, bool contextIsFree) {
    const auto halve = [](int& value, int least) {
        if (value <= least) return false;
        value = std::max(value / 2, least);
        return true;
    };
    // A long context is worth having only while it takes a small part of the memory that the weights leave.
    const bool tooLong = !plan.fits || plan.cacheBytes > (plan.ramBudget - plan.weightBytes) / 4;
    if (contextIsFree && tooLong && halve(plan.context, kComfortableContext)) return true;
    return !plan.fits && (halve(plan.span, kShortestSpan) || (contextIsFree && halve(plan.context, kSmallestContext)));
}

std::string obstacleOf(const Plan& plan, const Machine& machine, const PlanSettings& settings) {
    const char* remedy = "Choose a smaller model or quantisation.";
    if (plan.ramBytes - plan.cacheBytes < plan.ramBudget) {
        remedy = "Choose a smaller context.";
    } else if (settings.memoryLimit && *settings.memoryLimit < machine.totalRam) {
        remedy = "Raise the memory limit, or choose a smaller model.";
    } else if (plan.ramBytes <= ramBudget({.totalRam = machine.totalRam, .availableRam = machine.totalRam}, {})) {
        remedy = "Close other programs, or choose a smaller model.";
    }
    return fmt::format(
        "The model needs {} of RAM ({} of weights, {} for a context of {} tokens), and {} can be had. {}",
        describeBytes(plan.ramBytes), describeBytes(plan.weightBytes), describeBytes(plan.cacheBytes), plan.context,
        describeBytes(plan.ramBudget), remedy);
}

// Generating is bound by reading weights. These are the rates of ordinary desktops, not measurements.
double estimateSpeed(const Graph& graph, const Machine& machine, int threads) {
    const double perCore = machine.instructionSet == InstructionSet::Portable ? 2e9 : 12e9;
    const double bytesPerSecond = std::min(perCore * std::min(threads, machine.cores), 40e9);
    double bytes = 1;
    for (const Node& node : graph.nodes()) {
        if (std::holds_alternative<op::GatherRows>(node.operation)) continue;
        double share = 1;
        if (const auto* experts = std::get_if<op::Experts>(&node.operation)) {
            share =
                0.5 * node.inputs[1].width / static_cast<double>(graph.weights()[experts->up.weight].weight.shape[2]);
        }
        for (const WeightId id : weightsOf(node.operation))
            bytes += share * static_cast<double>(graph.weights()[id].weight.bytes());
    }
    return bytesPerSecond / bytes;
}

PlanSettings completed(PlanSettings settings, const Machine& machine) {
    if (settings.devices.empty()) settings.devices = {"cpu"};
    if (settings.split.empty()) settings.split.assign(settings.devices.size(), 1);
    if (!settings.threads) settings.threads = std::min(machine.cores, kMaxThreads);

    if (settings.split.size() != settings.devices.size()) {
        fail(Fault::BadRequest, "The split has {} shares for {} devices.", settings.split.size(),
             settings.devices.size());
    }
    if (!std::ranges::all_of(settings.split, [](double share) { return std::isfinite(share) && share >= 0; }) ||
        std::ranges::max(settings.split) == 0) {
        fail(Fault::BadRequest, "The split's shares must not be negative, nor all 0.");
    }
    if (*settings.threads < 1 || *settings.threads > kMaxThreads) {
        fail(Fault::BadRequest, "The number of threads must be from 1 to {}.", kMaxThreads);
    }
    if (settings.context && (*settings.context < 1 || *settings.context > kMaxContext)) {
        fail(Fault::BadRequest, "The context must be from 1 to {} tokens.", kMaxContext);
    }
    return settings;
}

}  // namespace

Planned makePlan(const Graph& graph, int64_t trainedContext, const Hardware& hardware, const PlanSettings& wishes) {
    const Machine& machine = hardware.machine;
    const PlanSettings settings = completed(wishes, machine);
    Planned planned{
        {.context = settings.context.value_or(std::min<int64_t>(trainedContext, kUsualContext)),
         .threads = *settings.threads,
         .cacheType = settings.cacheType,
         .devices = settings.devices,
         .layers = graph.stageCount() - 2,
         .ramBudget = ramBudget(machine, settings),
         .totalRam = machine.totalRam,
         .generatedPerSecond = estimateSpeed(graph, machine, *settings.threads)},
        {.cacheType = settings.cacheType, .deviceOfStage = assignStages(graph.stageCount(), settings.split)}};
    for (const std::string& device : settings.devices) {
        planned.backends.push_back(hardware.makeBackend(device, machine, *settings.threads));
    }

    Plan& plan = planned.plan;
    const bool hasExperts = std::ranges::any_of(
        graph.nodes(), [](const Node& node) { return std::holds_alternative<op::Experts>(node.operation); });
    plan.span = std::min(plan.context, hasExperts ? kExpertSpan : kDenseSpan);
    do {
        count(planned, graph);
    } while (economise(plan, !settings.context));
    if (!plan.fits) plan.obstacle = obstacleOf(plan, machine, settings);
    return planned;
}

Machine afterUnloading(Machine machine, const Plan& loaded) {
    uint64_t ram = loaded.ramBytes;
    for (const GpuPlan& used : loaded.gpus) {
        if (used.sharesRam) ram += used.bytes;
        const auto gpu = std::ranges::find(machine.gpus, used.id, &Gpu::id);
        if (gpu != machine.gpus.end()) gpu->freeBytes = std::min(gpu->totalBytes, gpu->freeBytes + used.bytes);
    }
    machine.availableRam = std::min(machine.totalRam, machine.availableRam + ram);
    return machine;
}

}  // namespace dray
