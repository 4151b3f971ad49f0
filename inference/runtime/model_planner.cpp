#include "inference/runtime/model_planner.h"

#include "inference/backends/backends.h"
#include "inference/models/architecture.h"
#include "inference/runtime/summary.h"

namespace dray {

ModelSource ModelPlanner::open(const std::filesystem::path& path, const LoadSettings& settings) {
    ModelSource source = importModel(path);
    for (const auto& [key, value] : settings.overrides) {
        // The architecture's own keys may be given without its prefix.
        const std::string prefix = architectureNameOf(source) + ".";
        const bool whole = source.metadata.has(key) || key.starts_with(prefix) || key.starts_with("general.") ||
                           key.starts_with("tokenizer.");
        source.metadata.setFromText(whole ? key : prefix + key, value);
    }
    return source;
}

ModelPlanner::ModelPlanner(const std::filesystem::path& path, const LoadSettings& settings)
    : ModelPlanner(open(path, settings)) {}

ModelPlanner::ModelPlanner(const ModelSource& source) : graph_(describeModel(source)), summary_(summaryOf(source)) {}

Planned ModelPlanner::planFor(const Hardware& hardware, const PlanSettings& settings) const {
    constexpr int64_t kAssumedContext = 4096;
    return makePlan(graph_, summary_.context > 0 ? summary_.context : kAssumedContext, hardware, settings);
}

Plan ModelPlanner::plan(const Machine& machine, const PlanSettings& settings) const {
    return planFor({machine, makeBackend}, settings).plan;
}

}  // namespace dray
