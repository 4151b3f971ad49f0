#include "app/library/local_models.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/library/git_clone.h"
#include "app/library/model_index.h"
#include "app/library/ollama.h"
#include "app/library/projectors.h"
#include "app/library/whereabouts.h"
#include "app/settings/folders.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

// Ollama translates some of its files as it loads them, so they are not what their architecture's name promises.
void judgeAsOllamas(LocalModel& model, const ModelSummary& fromManifest, const ModelFacts& facts) {
    model.summary.name = fromManifest.name;
    std::string& reason = model.summary.unsupported;
    if (!model.problem.empty()) {
        model.problem += fmt::format(" `ollama pull {}` restores it.", fromManifest.name);
    } else if (!reason.empty()) {
        reason += " Some of Ollama's files differ from standard GGUF: a file of this model from the Hub may run.";
    } else if (!facts.hasTemplate) {
        reason =
            "Ollama keeps this model's chat template outside the file, in Go's syntax, which Dray does not read. "
            "Download the model from the Hub, or give `dray run` a --template.";
    } else {
        reason = fromManifest.unsupported;
    }
}

void explainProblem(LocalModel& model, const FoundModel& found, const ModelFacts& facts) {
    if (model.repository.empty()) model.remedy = hubNameInClone(model.path, found.checkpoint);
    if (facts.placeholder && !model.remedy.empty()) {
        model.problem =
            fmt::format("{} is a Git LFS placeholder, not the weights. Download {}, or run `git lfs pull` there.",
                        model.path.string(), model.remedy);
    }
    model.summary.unsupported = model.problem;
}

LocalModel describe(const FoundModel& found, const ModelFacts& facts, const Settings& settings) {
    LocalModel model = found.model;
    model.summary = facts.summary;
    model.problem = facts.problem;
    if (model.origin == kOllama) judgeAsOllamas(model, found.model.summary, facts);
    if (model.problem.empty()) {
        model.remedy.clear();
    } else {
        explainProblem(model, found, facts);
    }
    if (!found.checkpoint) settleProjector(model, settings);
    return model;
}

}  // namespace

std::vector<LocalModel> listLocalModels(const Settings& settings, const std::stop_token& stop) {
    std::vector<FoundModel> found = findEverywhere(settings, stop);
    const std::vector<ModelFacts> facts = factsOf(found, stateFile("model-index"), stop);
    pairProjectors(found, facts);

    std::vector<LocalModel> models;
    for (size_t at = 0; at < found.size(); ++at) {
        if (facts[at].kind != ModelFacts::Kind::Chat || found[at].helper) continue;
        models.push_back(describe(found[at], facts[at], settings));
    }
    std::ranges::sort(models, {}, &LocalModel::name);
    return models;
}

}  // namespace dray::app
