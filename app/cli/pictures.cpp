#include "app/cli/pictures.h"

#include <QDir>
#include <QUrl>

#include "app/cli/interrupt.h"
#include "app/cli/loading.h"
#include "app/cli/terminal.h"
#include "app/pictures/decode.h"
#include "downloader/text.h"

namespace dray::cli {
namespace {

void checkRoom(const Model& model, std::span<const PictureFile> files, Detail detail, const EncodedPictures& earlier) {
    int64_t held = 0;
    for (const auto& picture : earlier) held += picture->layout.rows();
    const auto costAt = [&](Detail level) {
        int64_t cost = 0;
        for (const PictureFile& file : files) cost += model.encoder()->sight().layout(file.size, level).rows();
        return cost;
    };
    const int context = model.plan().context;
    if (held + costAt(detail) < context) return;

    const bool mediumFits = held + costAt(Detail::Medium) < context;
    const int64_t lesser = costAt(mediumFits ? Detail::Medium : Detail::Low);
    fail(Fault::ContextFull, "{} {} tokens, and the context holds {}{}. {}",
         files.size() == 1 ? files[0].name + " costs" : "These pictures cost", costAt(detail), context,
         held == 0 ? "" : fmt::format(", of which earlier pictures take {}", held),
         held + lesser < context ? fmt::format("Raise --context, or give --detail {}, which costs {}.",
                                               mediumFits ? "medium" : "low", lesser)
                                 : fmt::format("Raise --context: even --detail low costs {}.", lesser));
}

}  // namespace

std::vector<PictureFile> checkPictures(const std::vector<std::string>& paths) {
    std::vector<PictureFile> files;
    for (const std::string& path : paths) {
        const QByteArray bytes = app::readPictureFile(path);
        files.push_back({path, bytes, app::inspectPicture(bytes, path).size});
        app::decodeImage(bytes, path, {1, 1});
    }
    return files;
}

std::string pathFromTyped(std::string_view typed) {
    std::string text(hub::trimmed(typed));
    std::error_code ignored;
    if (std::filesystem::exists(text, ignored)) return text;

    std::string path;
    char quote = 0;
    for (size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == quote || (quote == 0 && (c == '\'' || c == '"'))) {
            quote = quote == 0 ? c : '\0';
        } else {
            path += c == '\\' && quote != '\'' && at + 1 < text.size() ? text[++at] : c;
        }
    }
    if (quote != 0) path = text;  // an apostrophe in a name
    if (path.starts_with("file://")) return QUrl(QString::fromStdString(path)).toLocalFile().toStdString();
    return path.starts_with("~/") ? QDir::homePath().toStdString() + path.substr(1) : path;
}

Picture openPicture(const PictureFile& file, const Sight& sight, Detail detail) {
    const PictureLayout layout = sight.layout(file.size, detail);
    printMessage(fmt::format("{}: {} x {}, seen at {} x {}, {} token{}", file.name, file.size.width, file.size.height,
                             layout.seen.width, layout.seen.height, layout.rows(), layout.rows() == 1 ? "" : "s"));
    return app::decodePicture(file.bytes, file.name);
}

EncodedPictures encodePictures(const Model& model, std::span<const PictureFile> files, Detail detail,
                               const EncodedPictures& earlier) {
    if (files.empty()) return {};
    if (model.encoder() == nullptr) throw Error(Fault::Unsupported, model.blindness());
    checkRoom(model, files, detail, earlier);
    const Interruptible work;
    EncodedPictures pictures;
    for (const PictureFile& file : files) {
        const Picture picture = openPicture(file, model.encoder()->sight(), detail);
        pictures.push_back(std::make_shared<const EncodedPicture>(
            model.encoder()->encode(picture, detail, {work.token(), showProgress})));
    }
    return pictures;
}

}  // namespace dray::cli
