#include "app/library/other_applications.h"

#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <QStandardPaths>

#include "downloader/cache.h"
#include "downloader/text.h"
#include "inference/core/error.h"
#include "inference/core/json.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

constexpr int kJanDepth = 4;

fs::path standardFolder(QStandardPaths::StandardLocation location) {
    return QStandardPaths::writableLocation(location).toStdString();
}

fs::path lmStudioFolder() {
    const fs::path user = QDir::homePath().toStdString();
    fs::path home = hub::trimmed(textOrNothing(user / ".lmstudio-home-pointer"));
    std::error_code ignored;
    if (home.empty()) home = user / (fs::exists(user / ".cache/lm-studio", ignored) ? ".cache/lm-studio" : ".lmstudio");
    const auto settings = QJsonDocument::fromJson(QByteArray::fromStdString(textOrNothing(home / "settings.json")));
    const fs::path moved = settings["downloadsFolder"].toString().toStdString();
    return moved.is_absolute() ? moved : home / "models";
}

std::vector<FoundModel> findLmStudioModels() { return findUnder(lmStudioFolder(), 3); }

std::vector<FoundModel> findJanModels() {
    const fs::path data = standardFolder(QStandardPaths::GenericDataLocation) / "Jan/data";
    const fs::path models = data / "llamacpp/models";
    std::vector<FoundModel> all;
    for (const hub::RepositoryFile& file : hub::filesUnder(models, kJanDepth)) {
        if (!file.path.ends_with("/model.yml")) continue;
        const std::string description = textOrNothing(models / file.path);
        const std::string path = yamlText(description, "model_path");
        const std::string projector = yamlText(description, "mmproj_path");
        if (path.empty()) continue;
        for (FoundModel& found : findAt(data / path)) {
            if (!projector.empty()) found.model.projector = data / projector;
            all.push_back(std::move(found));
        }
    }
    return all;
}

std::vector<FoundModel> findGpt4AllModels() {
    std::vector<FoundModel> all =
        findUnder(standardFolder(QStandardPaths::GenericDataLocation) / "nomic.ai/GPT4All", 0);
    std::erase_if(
        all, [](const FoundModel& found) { return found.model.path.filename().string().starts_with("incomplete-"); });
    return all;
}

std::vector<FoundModel> findLlamaCppModels() {
    const fs::path chosen = qgetenv("LLAMA_CACHE").toStdString();
    return findUnder(
        chosen.empty() ? standardFolder(QStandardPaths::GenericCacheLocation) / "llama.cpp" : fs::absolute(chosen), 0);
}

}  // namespace

std::vector<FoundModel> findOtherApplicationsModels() {
    std::vector<FoundModel> all;
    for (const auto& [origin, find] :
         {std::pair("LM Studio", &findLmStudioModels), std::pair("GPT4All", &findGpt4AllModels),
          std::pair("llama.cpp", &findLlamaCppModels), std::pair("Jan", &findJanModels)}) {
        for (FoundModel& found : find()) {
            found.model.origin = origin;
            all.push_back(std::move(found));
        }
    }
    return all;
}

std::string yamlText(std::string_view document, std::string_view key) {
    const std::string lines = '\n' + std::string(document);
    std::string_view line = hub::after(lines, fmt::format("\n{}:", key));
    line = hub::trimmed(line.substr(0, line.find('\n')));
    if (line.starts_with('"')) {
        // Its escapes are JSON's, as far as paths need them.
        static const QRegularExpression kQuoted(R"(^"(?:[^"\\]|\\.)*+")");
        const QString quoted = kQuoted.match(QString::fromUtf8(line)).captured();
        return QJsonDocument::fromJson('[' + quoted.toUtf8() + ']')[0].toString().toStdString();
    }
    if (line.starts_with('\'')) {
        static const QRegularExpression kQuoted("^'((?:[^']|'')*+)'");
        return kQuoted.match(QString::fromUtf8(line)).captured(1).replace("''", "'").toStdString();
    }
    line = hub::trimmed(line.substr(0, line.find(" #")));
    return line == "null" || line == "~" || line.starts_with('#') ? std::string() : std::string(line);
}

std::string textOrNothing(const fs::path& file) {
    try {
        return readTextFile(file);
    } catch (const Error&) {
        return {};
    }
}

}  // namespace dray::app
