#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/loading.h"
#include "app/cli/terminal.h"
#include "app/library/projectors.h"
#include "app/reports/describe.h"
#include "inference/models/architecture.h"
#include "inference/runtime/summary.h"
#include "inference/text/tokenizer.h"

namespace dray::cli {
namespace {

// No header says what a checkpoint's tokenizer is, so its files are read.
std::string obstacleInTokenizer(const ModelSource& checkpoint) {
    try {
        const Tokenizer tokenizer(checkpoint);
    } catch (const Error& error) {
        if (error.fault() == Fault::Unsupported) return error.what();
    }
    return {};
}

}  // namespace

void inspectCommand(const Arguments& arguments) {
    const std::filesystem::path path = locateModel(arguments);
    const ModelSource source = importModel(path);
    ModelSummary summary = inspectSource(source);
    if (source.container != Container::Checkpoint) {
        summary.vision = !app::projectorFor(path, savedSettings()).empty();
    } else if (summary.unsupported.empty()) {
        summary.unsupported = obstacleInTokenizer(source);
    }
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
