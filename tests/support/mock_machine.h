#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "app/planning/planning.h"
#include "inference/core/units.h"

namespace dray::test {

inline Gpu mockGpu(const std::string& name, Gpu::Kind kind, uint64_t bytes) {
    return {.uuid = "uuid-of-" + name,
            .name = name,
            .driver = "Mockdriver 1.2",
            .kind = kind,
            .totalBytes = bytes,
            .freeBytes = bytes};
}

// A machine whose GPUs a test may change, and a model of 8 layers of 1 GiB that is planned by plain arithmetic.
class MockMachine {
public:
    static constexpr int kLayers = 8;

    std::atomic<bool> holdPlanning = false;
    std::atomic<int> plans = 0;

    void setGpus(std::vector<Gpu> gpus) {
        const std::lock_guard lock(mutex_);
        for (size_t i = 0; i < gpus.size(); ++i) gpus[i].id = "vulkan:" + std::to_string(i);
        machine_.gpus = std::move(gpus);
    }

    Machine machine() const {
        const std::lock_guard lock(mutex_);
        return machine_;
    }

    app::Planning planning() {
        const auto counted = [this](const Machine& machine, const PlanSettings& wishes) {
            ++plans;
            while (holdPlanning) std::this_thread::sleep_for(std::chrono::milliseconds(2));
            return plan(machine, wishes);
        };
        return {[this](const Control&) { return machine(); },
                [counted](const std::filesystem::path&) { return app::ModelOutline{{.context = 32768}, counted}; }};
    }

    // It uses one GPU: the one that is named, or else a discrete one.
    static Plan plan(const Machine& machine, const PlanSettings& wishes) {
        Plan plan{.fits = true, .context = wishes.context.value_or(4096), .threads = machine.cores, .layers = kLayers};
        for (const Gpu& gpu : machine.gpus) {
            if (wishes.devices.empty() ? gpu.kind != Gpu::Kind::Discrete : wishes.devices[0] != gpu.uuid) continue;
            const int room = static_cast<int>(gpu.freeBytes / kGiB);
            plan.gpuLayers = std::min(wishes.gpuLayers.value_or(room), kLayers);
            plan.gpus = {{gpu.id, gpu.name, plan.gpuLayers, plan.gpuLayers * kGiB, gpu.freeBytes, gpu.totalBytes}};
            if (plan.gpuLayers > room) plan.obstacle = "The layers do not fit on the card.";
            if (gpu.freeBytes < gpu.totalBytes) plan.notes = {"Other programs hold some of the card."};
        }
        plan.cacheBytes = plan.context * kGiB / 4096;
        plan.ramBytes = (kLayers - plan.gpuLayers) * kGiB + plan.cacheBytes;
        plan.ramBudget = wishes.memoryLimit.value_or(machine.availableRam);
        plan.totalRam = machine.totalRam;
        plan.generatedPerSecond = 10 + 10 * plan.gpuLayers;
        return plan;
    }

private:
    mutable std::mutex mutex_;
    Machine machine_{.cpuName = "Mock CPU", .cores = 8, .totalRam = 32 * kGiB, .availableRam = 28 * kGiB};
};

}  // namespace dray::test
