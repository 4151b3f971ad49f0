#pragma once

#include <filesystem>

#include "inference/graph/graph.h"
#include "inference/memory/planner.h"
#include "inference/runtime/model.h"
#include "inference/vision/sight.h"

namespace dray {

struct ModelSource;

// A model's headers, read once, to plan with again and again.
class ModelPlanner {
public:
    ModelPlanner(const std::filesystem::path& path,
                 const LoadSettings& settings);  // uses the overrides and the projector
    explicit ModelPlanner(const ModelSource& source, const LoadSettings& settings = {});  // which has been imported

    const ModelSummary& summary() const { return summary_; }
    int layers() const { return graph_.stageCount() - 2; }
    // Quick enough to follow a slider, and pure, except that the first plan to use a drive times it.
    // Throws Fault::BadRequest if a setting makes no sense.
    Plan plan(const Machine& machine, const PlanSettings& settings) const;

private:
    friend class Model;
    static constexpr const char* kNoRoomToSee =
        "The model cannot see pictures, since its vision encoder does not fit in memory beside it.";

    static ModelSource open(const std::filesystem::path& path, const LoadSettings& settings);
    void findSight(const ModelSource& source, const LoadSettings& settings);
    Planned planFor(Hardware hardware, const PlanSettings& settings) const;

    Graph graph_;
    ModelSummary summary_;
    std::optional<Sight> sight_;
    std::string blindness_;
    bool sightFailed_ = false;
};

}  // namespace dray
