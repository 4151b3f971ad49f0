#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/loading.h"
#include "app/cli/terminal.h"
#include "app/reports/describe.h"

namespace dray::cli {

void inspectCommand(const Arguments& arguments) {
    const ModelSummary summary = inspectModel(locateModel(arguments));
    if (!arguments.json) return printResult(app::describeModel(summary));
    if (!summary.unsupported.empty()) printMessage("Note: " + summary.unsupported);
    printJson({{"architecture", summary.architecture},
               {"parameters", summary.parameters},
               {"bytes", summary.bytes},
               {"tensors", summary.tensors},
               {"shards", summary.shards},
               {"context", summary.context},
               {"vision", summary.vision},
               {"name", summary.name},
               {"quantisation", summary.quantisation},
               {"runs", summary.unsupported.empty()}});
}

}  // namespace dray::cli
