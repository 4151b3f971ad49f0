#include <algorithm>

#include "app/cli/commands.h"
#include "app/cli/loading.h"
#include "app/cli/terminal.h"
#include "app/library/catalogue.h"
#include "app/library/local_models.h"
#include "app/library/resolve.h"
#include "app/settings/load_mark.h"
#include "inference/platform/machine.h"

namespace dray::cli {
namespace {

// The one that the window used last, or else the largest here that suits the machine.
std::optional<std::string> modelAtHand() {
    const app::Settings settings = savedSettings();
    if (!settings.lastModel.empty() && app::findModel(settings.lastModel)) return settings.lastModel;

    std::vector<app::LocalModel> models = app::listLocalModels(settings);
    const uint64_t budget = app::weightBudget(probeMachine().totalRam);
    std::erase_if(models, [&](const app::LocalModel& model) {
        return !model.summary.unsupported.empty() || model.summary.bytes > budget;
    });
    if (models.empty()) return std::nullopt;
    return std::ranges::max(models, {}, [](const app::LocalModel& model) { return model.summary.bytes; }).name;
}

}  // namespace

void chatWithDefaultModel(Arguments arguments) {
    const std::optional<std::string> atHand = modelAtHand();
    arguments.model = atHand.value_or(app::trialModel().name);
    if (app::LoadMark::leftBehind(arguments.model)) {
        fail(Fault::BadRequest,
             "Dray ended while it was loading {0}, so it has not loaded it again. To try once more: dray run {0}, "
             "perhaps with --device cpu or a smaller --context.",
             arguments.model);
    }
    printMessage(
        fmt::format("There is no display, so this is the terminal chat, with {}{}. `dray run MODEL` takes another.",
                    atHand ? "" : "the small trial model ", arguments.model));
    runCommand(arguments);
}

}  // namespace dray::cli
