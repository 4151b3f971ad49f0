#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/loading.h"
#include "app/cli/terminal.h"
#include "app/library/local_models.h"
#include "inference/core/units.h"

namespace dray::cli {

void listCommand(const Arguments& arguments) {
    Json list = Json::array();
    std::string table;
    for (const app::LocalModel& model : app::listLocalModels(savedSettings())) {
        const ModelSummary& summary = model.summary;
        if (!model.problem.empty()) {
            printMessage(fmt::format("Note: {} cannot be used. {}{}", model.name, model.problem,
                                     model.remedy.empty() ? "" : " To fetch it: dray pull " + model.remedy));
            continue;
        }
        list.push_back({{"name", model.name},
                        {"path", model.path.string()},
                        {"bytes", summary.bytes},
                        {"vision", summary.vision},
                        {"origin", model.origin},
                        {"runs", summary.unsupported.empty()}});
        table += fmt::format("{:>10}  {}{}{}{}\n", describeBytes(summary.bytes), model.name,
                             model.removal == app::LocalModel::Removal::Deletes ? "" : "  [" + model.origin + ']',
                             summary.vision ? "  (vision)" : "",
                             summary.unsupported.empty() ? "" : "\n            Cannot run: " + summary.unsupported);
    }
    if (arguments.json) return printJson(list);
    if (list.empty()) printMessage("There are no models on this machine. `dray pull owner/repo` downloads one.");
    printResult(table);
}

}  // namespace dray::cli
