#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/loading.h"
#include "app/cli/terminal.h"
#include "inference/core/units.h"

namespace dray::cli {
namespace {

Json writtenAsJson(const WrittenFile& file) {
    Json types = Json::object();
    for (const auto& [format, count] : file.tensors) types[infoOf(format).name] = count;
    return {{"path", file.path.string()}, {"bytes", file.bytes}, {"types", types}};
}

std::string describeWritten(const WrittenFile& file) {
    std::string line = fmt::format("{}: {}", file.path.string(), describeBytes(file.bytes));
    for (const auto& [format, count] : file.tensors)
        line += fmt::format(", {} tensors in {}", count, infoOf(format).name);
    return line + "\n";
}

}  // namespace

void convertCommand(const Arguments& arguments) {
    const std::filesystem::path checkpoint = locateModel(arguments);
    const std::string& output = arguments.convert.output;
    int64_t loggedTenths = 0;
    const auto show = [&](const Progress& progress) {
        const std::string line = fmt::format("Converting {:3}%  {} of {}", progress.done * 100 / progress.total,
                                             describeBytes(progress.done), describeBytes(progress.total));
        showStatus(line);
        const int64_t tenths = progress.done * 10 / progress.total;
        if (!showsStatus() && std::exchange(loggedTenths, tenths) < tenths) printMessage(line);
    };
    const Interruptible work;
    const Conversion result = convertCheckpoint(checkpoint, output, arguments.convert.settings, {work.token(), show});

    for (const std::string& note : result.notes) printMessage("Note: " + note);
    if (!arguments.json) {
        return printResult(describeWritten(result.model) +
                           (result.projector ? describeWritten(*result.projector) : ""));
    }
    Json json = writtenAsJson(result.model);
    json["projector"] = result.projector ? writtenAsJson(*result.projector) : Json();
    printJson(json);
}

}  // namespace dray::cli
