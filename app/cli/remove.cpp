#include <fmt/core.h>

#include "app/cli/commands.h"
#include "app/cli/loading.h"
#include "app/cli/terminal.h"
#include "app/library/local_models.h"
#include "app/settings/folders.h"
#include "inference/core/units.h"

namespace dray::cli {

void removeCommand(const Arguments& arguments) {
    app::Settings settings = savedSettings();
    const app::LocalModel model = app::modelToRemove(settings, arguments.model);
    if (model.removal == app::LocalModel::Removal::Forgets) {
        app::forgetModel(settings, model);
        app::saveSettings(app::settingsFile(), settings);
        printMessage(fmt::format("Forgot {}. Its files stay where they are.", model.name));
    } else {
        printMessage(fmt::format("Removed {}, which freed {}.", model.name, describeBytes(app::removeModel(model))));
    }
    if (arguments.json) listCommand(arguments);
}

}  // namespace dray::cli
