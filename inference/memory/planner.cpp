#include "inference/memory/planner.h"

#include <algorithm>

#include "inference/memory/encoder_room.h"
#include "inference/memory/explanation.h"
#include "inference/memory/speed.h"

namespace dray {
namespace {

constexpr int kUsualContext = 32768;
// Of a GPU. Every token needs the language model, and only a picture the encoder.
constexpr double kEncoderShare = 1.0 / 3;

void summariseLayers(Plan& plan, const Sizes& sizes, const Placement& placement) {
    double experts = 0;
    for (int stage = 1; stage <= plan.layers; ++stage) {
        const bool onGpu = sizes.devices()[placement.deviceOfStage[stage]].gpu.has_value();
        plan.gpuLayers += onGpu ? 1 : 0;
        const std::optional<ExpertSet>& set = sizes.expertsOf(stage);
        if (!set) continue;
        ++plan.expertLayers;
        experts += set->count;
        const auto slots = placement.slotsOfStage.find(stage);
        if (slots != placement.slotsOfStage.end()) {
            plan.expertsOnGpus += slots->second;
            plan.cachesExperts = plan.cachesExperts || slots->second > 0;
        } else if (onGpu) {
            plan.expertsOnGpus += set->count;
        }
    }
    if (experts > 0) plan.expertsOnGpus /= experts;
}

DiskLoad summariseDisk(Plan& plan, const Fit& fit, const Hardware& hardware) {
    if (!fit.placement.usesDisk()) return {};
    const uint64_t experts = fit.footprint.expertsOnDisk;
    const uint64_t cached = std::min(experts, fit.placement.shelfBytes);
    const double measured = hardware.diskBytesPerSecond ? hardware.diskBytesPerSecond() : 0;
    plan.streamedBytes = fit.footprint.streamed;
    plan.diskBytes = experts - cached + plan.streamedBytes;
    plan.weightBytes += plan.diskBytes;
    plan.diskBytesPerSecond = measured > 0 ? measured : kUsualDiskBytesPerSecond;
    return {static_cast<double>(cached) / static_cast<double>(experts + 1), plan.streamedBytes,
            plan.diskBytesPerSecond};
}

Plan summarise(const Sizes& sizes, const Fit& fit, const Hardware& hardware) {
    const Devices& devices = sizes.devices();
    const Placement& placement = fit.placement;
    Plan plan{.context = placement.context,
              .span = placement.span,
              .threads = devices.threads,
              .cacheType = placement.cacheType,
              .layers = sizes.graph().stageCount() - 2,
              .ramBytes = fit.footprint.ram(),
              .ramBudget = devices.ramBudget};
    summariseLayers(plan, sizes, placement);
    for (int index = 0; index < devices.size(); ++index) {
        const Device& device = devices[index];
        const Usage& usage = fit.footprint.devices[index];
        plan.weightBytes += usage.weights;
        plan.cacheBytes += usage.caches;
        plan.scratchBytes += usage.scratch;
        if (usage.computes) plan.devices.push_back(device.id);
        if (!device.gpu) continue;
        const auto layers = std::count(placement.deviceOfStage.begin() + 1, placement.deviceOfStage.end() - 1, index);
        plan.gpus.push_back({device.id, device.gpu->name, static_cast<int>(layers), usage.total(), device.budget,
                             device.gpu->totalBytes, device.sharesRam()});
        if (device.sharesRam()) plan.ramBytes -= usage.total();
    }
    const DiskLoad disk = summariseDisk(plan, fit, hardware);
    plan.generatedPerSecond = estimateSpeed(sizes.graph(), placement, *devices[devices.host].backend, disk);
    return plan;
}

}  // namespace

Planned makePlan(const Graph& graph, int64_t trainedContext, const Hardware& hardware, const PlanSettings& settings,
                 const SweepLayout* encoder) {
    Devices devices(hardware, settings);
    std::optional<EncoderRoom> room;
    if (encoder != nullptr) room.emplace(*encoder, devices, settings, kEncoderShare);
    const int wholePicture = encoder != nullptr && graph.seesAhead() ? encoder->mostResults() : 0;
    Sizes sizes(graph, devices, settings.cacheType, std::max(kShortestSpan, wholePicture));
    const int context = static_cast<int>(std::min<int64_t>(trainedContext, kUsualContext));
    Fit fit = findFit(sizes, settings, context, &Device::budget);

    Plan plan = summarise(sizes, fit, hardware);
    plan.totalRam = hardware.machine.totalRam;
    const Explanation explanation{sizes, fit, hardware.machine, settings};
    plan.obstacle = explanation.gpuObstacle();
    if (plan.obstacle.empty()) plan.obstacle = explanation.ramObstacle();
    plan.fits = plan.obstacle.empty();
    plan.notes = devices.notes;
    explanation.addDiskNote(plan);
    explanation.addNotes(plan, context);
    if (std::ranges::any_of(devices.all, isCrowded)) {
        explanation.addCrowding(plan,
                                summarise(sizes, findFit(sizes, settings, context, &Device::idleBudget), hardware));
    }

    if (room) room->addTo(plan, devices);

    Planned planned{std::move(plan), std::move(fit.placement)};
    for (Device& device : devices.all) {
        planned.backends.push_back(std::move(device.backend));
        planned.ids.push_back(device.id);
    }
    return planned;
}

Machine afterUnloading(Machine machine, const Plan& loaded) {
    uint64_t ram = loaded.ramBytes;
    for (const GpuPlan& used : loaded.gpus) {
        if (used.sharesRam) ram += used.bytes;
        const auto gpu = std::ranges::find(machine.gpus, used.id, &Gpu::id);
        if (gpu == machine.gpus.end()) continue;
        for (Gpu& way : machine.gpus) {
            if (way.isSameCardAs(*gpu)) way.freeBytes = std::min(way.totalBytes, way.freeBytes + used.bytes);
        }
    }
    machine.availableRam = std::min(machine.totalRam, machine.availableRam + ram);
    return machine;
}

}  // namespace dray
