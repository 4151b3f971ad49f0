#include "inference/runtime/model_planner.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "inference/backends/backends.h"
#include "inference/memory/sweep_layout.h"
#include "inference/models/architecture.h"
#include "inference/platform/drive_rate.h"
#include "inference/runtime/summary.h"
#include "inference/vision/projector.h"

namespace dray {
namespace {

// Of the drive that holds the largest piece of a weight.
double readRateFor(const Graph& graph) {
    Extent largest;
    for (const GraphWeight& each : graph.weights()) {
        for (const Extent& extent : each.weight.extents) {
            if (extent.bytes > largest.bytes) largest = extent;
        }
    }
    return largest.file ? readRateOf(*largest.file) : 0;
}

}  // namespace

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
    : ModelPlanner(open(path, settings), settings) {}

ModelPlanner::ModelPlanner(const ModelSource& source, const LoadSettings& settings)
    : graph_(describeModel(source)), summary_(summaryOf(source)) {
    try {
        findSight(source, settings);
    } catch (const Error& error) {
        blindness_ = fmt::format("The model cannot see pictures. {}", error.what());
        sightFailed_ = true;
    }
}

void ModelPlanner::findSight(const ModelSource& source, const LoadSettings& settings) {
    if (!settings.sees) {
        blindness_ = "The model was loaded without its vision encoder.";
    } else if (settings.projector.empty() && !hasEncoder(source)) {
        blindness_ = fmt::format("{} cannot see pictures: it has no {}.", summary_.name,
                                 source.container == Container::Gguf ? "vision projector" : "vision encoder");
    } else {
        const Sight sight =
            settings.projector.empty() ? Sight(importProjector(source)) : Sight::open(settings.projector);
        if (const int width = graph_.pictureWidth(); sight.width() != width) {
            fail(Fault::BadFile, "The projector is another model's: its output is {} wide, and {} takes {}.",
                 sight.width(), summary_.name, width);
        }
        const std::vector<std::string_view>& readers = sight.description().readers;
        if (!readers.empty() && std::ranges::count(readers, summary_.architecture) == 0) {
            fail(Fault::BadFile, "The projector is another model's: it is for {}, and {} is a {} model.",
                 fmt::join(readers, " or "), summary_.name, summary_.architecture);
        }
        sight_ = sight;
    }
}

// The encoder comes along, unless the model then would not load, or only for its sake would need the disk.
Planned ModelPlanner::planFor(Hardware hardware, const PlanSettings& settings) const {
    constexpr int64_t kAssumedContext = 4096;
    const int64_t context = summary_.context > 0 ? summary_.context : kAssumedContext;
    if (!hardware.diskBytesPerSecond) hardware.diskBytesPerSecond = [this] { return readRateFor(graph_); };
    std::optional<Planned> seeing;
    if (sight_) {
        const SweepLayout encoder(sight_->description().graph, sight_->description().mostPatches);
        seeing = makePlan(graph_, context, hardware, settings, &encoder);
        if (seeing->plan.fits && seeing->plan.diskBytes == 0) return std::move(*seeing);
    }
    Planned planned = makePlan(graph_, context, hardware, settings);
    if (seeing && seeing->plan.fits && planned.plan.diskBytes > 0) return std::move(*seeing);
    if (sight_ && planned.plan.obstacle.empty()) planned.plan.notes.emplace_back(kNoRoomToSee);
    if (sightFailed_) planned.plan.notes.push_back(blindness_);
    return planned;
}

Plan ModelPlanner::plan(const Machine& machine, const PlanSettings& settings) const {
    return planFor({machine, makeBackend}, settings).plan;
}

}  // namespace dray
