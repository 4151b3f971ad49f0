#include "inference/memory/explanation.h"

#include <algorithm>

#include "inference/core/error.h"

namespace dray {
namespace {

uint64_t heldByOthers(const Gpu& gpu) { return gpu.totalBytes - std::min(gpu.freeBytes, gpu.totalBytes); }

}  // namespace

bool isCrowded(const Device& device) {
    return device.gpu && device.budget < device.idleBudget && heldByOthers(*device.gpu) > marginOf(*device.gpu);
}

std::string Explanation::gpuObstacle() const {
    const Devices& devices = sizes.devices();
    const bool shares = devices.split == Devices::Split::ByShares || devices.split == Devices::Split::Fixed;
    const std::string remedy =
        fmt::format("{}{}.", shares ? "Change the split or lower the GPU offload" : "Lower the GPU offload",
                    settings.context ? ", or choose a smaller context" : "");
    for (const int gpu : devices.gpus) {
        const Device& device = devices[gpu];
        const Usage& usage = fit.footprint.devices[gpu];
        if (usage.total() > device.budget) {
            return fmt::format(
                "These settings put {} on {} ({} of weights, {} for a context of {} tokens), and {} can be had there. "
                "{}",
                describeBytes(usage.total()), device.gpu->name, describeBytes(usage.weights),
                describeBytes(usage.caches), fit.placement.context, describeBytes(device.budget), remedy);
        }
        if (usage.largestBuffer > device.backend->largestBuffer()) {
            return fmt::format("These settings need {} in one piece on {}, whose driver allows {}. {}",
                               describeBytes(usage.largestBuffer), device.gpu->name,
                               describeBytes(device.backend->largestBuffer()), remedy);
        }
    }
    return {};
}

std::string Explanation::ramObstacle() const {
    const uint64_t needed = fit.footprint.ram();
    const uint64_t budget = sizes.devices().ramBudget;
    if (needed <= budget) return {};
    const Usage& inRam = fit.footprint.inRam;
    const char* remedy = "Choose a smaller model or quantisation.";
    if (needed - inRam.caches < budget) {
        remedy = "Choose a smaller context.";
    } else if (settings.memoryLimit && *settings.memoryLimit < machine.totalRam) {
        remedy = "Raise the memory limit, or choose a smaller model.";
    } else if (needed <= idleRamBudget(machine)) {
        remedy = "Close other programs, or choose a smaller model.";
    } else if (!sizes.devices().gpus.empty() && (settings.gpuLayers || settings.cpuExperts > 0)) {
        remedy = "Make the GPU offload automatic, or choose a smaller model.";
    }
    const std::string caches =
        fmt::format(", {} for a context of {} tokens", describeBytes(inRam.caches), fit.placement.context);
    return fmt::format("The model needs {} of RAM ({} of weights{}){}, and {} can be had. {}", describeBytes(needed),
                       describeBytes(inRam.weights), inRam.caches > 0 ? caches : "",
                       fit.placement.usesDisk() ? " even if it runs from disk" : "", describeBytes(budget), remedy);
}

void Explanation::addDiskNote(Plan& plan) const {
    if (!plan.fits || plan.diskBytes == 0) return;
    const std::string rate = describeBytes(static_cast<uint64_t>(plan.diskBytesPerSecond));
    const std::string pace = plan.generatedPerSecond >= 1
                                 ? fmt::format("{:.1f} tokens a second", plan.generatedPerSecond)
                                 : fmt::format("{:.1f} seconds for each token", 1 / plan.generatedPerSecond);
    const std::string cause =
        plan.streamedBytes > 0
            ? fmt::format(
                  "RAM does not hold even the weights that every token needs, so {} of them are read from "
                  "disk again for each one.",
                  describeBytes(plan.streamedBytes))
            : fmt::format("{} of experts stay on disk, and are read when they are needed.",
                          describeBytes(plan.diskBytes));
    const char* remedy = "";
    if (settings.context && fit.footprint.inRam.caches > plan.diskBytes) {
        remedy = " With a smaller context, it would fit in RAM.";
    } else if (!settings.memoryLimit && plan.ramBytes + plan.diskBytes <= idleRamBudget(machine)) {
        remedy = " With other programs closed, it would fit in RAM.";
    }
    plan.notes.push_back(fmt::format("{} At {} a second, expect about {}.{}", cause, rate, pace, remedy));
}

void Explanation::addNotes(Plan& plan, int usualContext) const {
    const Devices& devices = sizes.devices();
    if (devices.gpus.empty() || settings.gpuLayers == 0 || !plan.fits) return;
    const Placement& placement = fit.placement;
    const bool headIsOnGpu = devices[placement.deviceOfStage.back()].gpu.has_value();
    const int wanted = std::min(plan.layers, settings.gpuLayers.value_or(kAllLayers));
    if (devices.split != Devices::Split::Fixed && (plan.gpuLayers < wanted || !headIsOnGpu)) {
        std::string cause = devices.split == Devices::Split::ByShares ? "With this split, GPU memory holds no more"
                                                                      : "GPU memory holds no more";
        for (const int gpu : devices.gpus) {
            if (!sizes.exceedsBuffers(gpu, plan.context)) continue;
            cause = fmt::format("The driver of {} allows only {} in one piece", devices[gpu].gpu->name,
                                describeBytes(devices[gpu].backend->largestBuffer()));
        }
        const std::string part = plan.gpuLayers < wanted
                                     ? fmt::format("{} of the {} layers run", plan.layers - plan.gpuLayers, plan.layers)
                                     : "the output layer runs";
        plan.notes.push_back(fmt::format("{}, so {} on the CPU.", cause, part));
    }
    if (settings.cpuExperts &&
        placement.slotsOfStage.upper_bound(*settings.cpuExperts) != placement.slotsOfStage.end()) {
        plan.notes.emplace_back("GPU memory does not hold all the experts that may go there, so more are in RAM.");
    }
    if (!settings.context && plan.context < usualContext && plan.gpuLayers > 0) {
        plan.notes.push_back(fmt::format("The context is {} tokens, not {}, to leave room for the weights.",
                                         plan.context, usualContext));
    }
}

void Explanation::addCrowding(Plan& plan, const Plan& idle) const {
    constexpr double kNoticeableShare = 0.02;
    const bool less = plan.gpuLayers < idle.gpuLayers || plan.expertsOnGpus < idle.expertsOnGpus - kNoticeableShare;
    const char* cost = less ? "less of the model is on it" : "the context is shorter";
    if (!gpuObstacle().empty()) {
        cost = "there is less room for the model";
    } else if (!less && plan.context >= idle.context) {
        return;
    }
    for (const Device& device : sizes.devices().all) {
        if (!isCrowded(device)) continue;
        const std::string note =
            fmt::format("Other programs hold {} of the {} of {}, so {}.", describeBytes(heldByOthers(*device.gpu)),
                        describeBytes(device.gpu->totalBytes), device.gpu->name, cost);
        if (std::ranges::count(plan.notes, note) == 0) plan.notes.push_back(note);
    }
}

}  // namespace dray
