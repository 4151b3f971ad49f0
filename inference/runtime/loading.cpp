#include "inference/runtime/loading.h"

#include <algorithm>

#include "inference/backends/backends.h"
#include "inference/runtime/model.h"
#include "inference/runtime/survey.h"

namespace dray {
namespace {

// Of what a device last failed to give. A GPU that fails after these is left out.
constexpr std::array kRetreats{0.85, 0.6};

// Asks less of a device each time that it refuses.
class Retreat {
public:
    // False if there is nothing left to try.
    bool from(const std::string& id, const Plan& plan, Hardware& hardware) {
        const auto gpu = std::ranges::find(plan.gpus, id, &GpuPlan::id);
        const bool isGpu = gpu != plan.gpus.end();
        const std::string name = isGpu ? gpu->name : "The system";
        Setback& setback = setbacks_[isGpu ? id : "cpu"];
        const double share = setback.count < kRetreats.size() ? kRetreats[setback.count] : 0;
        if (++setback.count > kRetreats.size() + (isGpu ? 1 : 0)) return false;

        uint64_t bytes = isGpu ? 0 : plan.ramBytes;
        for (const GpuPlan& each : plan.gpus) {
            if (each.id == id) bytes = std::max(bytes, each.bytes);
        }
        if (setback.count == 1) setback.asked = bytes;
        const auto cap = static_cast<uint64_t>(share * static_cast<double>(bytes));
        (isGpu ? hardware.gpuCaps[id] : hardware.ramCap.emplace()) = cap;
        setback.note =
            fmt::format("{} refused the {} of memory that was planned, so {}.", name, describeBytes(setback.asked),
                        cap > 0 ? "Dray planned again with less" : "it is not used");
        return true;
    }

    void explain(Plan& plan) const {
        for (const auto& [id, setback] : setbacks_) plan.notes.insert(plan.notes.begin(), setback.note);
    }

private:
    struct Setback {
        size_t count = 0;
        uint64_t asked = 0;
        std::string note;
    };

    std::map<std::string, Setback> setbacks_;
};

}  // namespace

// Whoever wants no layer on a GPU is spared its driver.
Hardware surveyHardware(const LoadSettings& settings, const Control& control) {
    const PlanSettings& wishes = settings.plan;
    const bool cpuAlone = wishes.devices.empty() && wishes.gpuLayers == 0;
    const std::vector<std::string> devices = cpuAlone ? std::vector<std::string>{"cpu"} : wishes.devices;
    return {surveyMachine(settings.measurements, devices, control), makeBackend};
}

Loaded loadWithFallback(const Graph& graph, Planned planned, Hardware hardware, PlanSettings settings,
                        const Replan& replan, const Control& control) {
    for (Retreat retreat;;) {
        try {
            auto executor = std::make_unique<Executor>(graph, planned.placement, std::move(planned.backends), control);
            retreat.explain(planned.plan);
            return {std::move(planned.plan), std::move(executor)};
        } catch (const Shortage& shortage) {
            if (!retreat.from(planned.ids[shortage.device], planned.plan, hardware)) throw;
            planned = replan(hardware, settings);
            if (!planned.plan.obstacle.empty()) {
                // What the settings put on a GPU has just proved impossible.
                settings.gpuLayers = settings.gpuLayers == 0 ? settings.gpuLayers : std::nullopt;
                settings.split.clear();
                planned = replan(hardware, settings);
            }
            if (!planned.plan.obstacle.empty()) {
                fail(Fault::OutOfMemory, "{} Planning again with less did not help. {}", shortage.what(),
                     planned.plan.obstacle);
            }
        }
    }
}

}  // namespace dray
