#include <chrono>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/loading.h"
#include "app/cli/npy_file.h"
#include "app/cli/pictures.h"
#include "app/cli/terminal.h"
#include "inference/models/architecture.h"

namespace dray::cli {
namespace {

std::unique_ptr<Encoder> loadEncoder(const Arguments& arguments) {
    const std::filesystem::path model = locateModel(arguments);
    LoadSettings settings = loadSettingsFor(arguments);
    chooseProjector(settings, model);
    if (settings.projector.empty()) {
        const ModelSource source = importModel(model);
        if (source.container != Container::Checkpoint && !source.metadata.hasPrefix("clip.")) {
            fail(Fault::Unsupported, "No projector that fits {} lies beside it. Give one with --projector.",
                 model.string());
        }
    }
    const Interruptible work;
    return Encoder::load(settings.projector.empty() ? model : settings.projector, settings,
                         {work.token(), showProgress});
}

}  // namespace

void encodeCommand(const Arguments& arguments) {
    const std::vector<PictureFile> files = checkPictures(arguments.pictures.files);
    NpyFile output(arguments.pictures.output);
    const std::unique_ptr<Encoder> encoder = loadEncoder(arguments);

    const Detail detail = arguments.pictures.detail;
    const int width = encoder->sight().width();
    size_t tokens = 0;
    for (const PictureFile& file : files) tokens += encoder->sight().layout(file.size, detail).rows();
    output.begin(tokens, width);
    double seconds = 0;
    for (const PictureFile& file : files) {
        const Picture picture = openPicture(file, encoder->sight(), detail);
        const Interruptible work;
        const auto start = std::chrono::steady_clock::now();
        const EncodedPicture encoded = encoder->encode(picture, detail, {work.token(), showProgress});
        seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        output.addRows(encoded.rows);
    }
    output.finish();
    clearStatus();
    if (!arguments.json) return;
    printJson({{"path", arguments.pictures.output}, {"tokens", tokens}, {"width", width}, {"encode_seconds", seconds}});
}

}  // namespace dray::cli
