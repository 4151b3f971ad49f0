#include "app/library/ollama.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <tuple>

#include "app/library/other_applications.h"
#include "downloader/cache.h"
#include "downloader/text.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

constexpr int kManifestDepth = 3;  // host/namespace/model/tag

std::vector<fs::path> ollamaFolders() {
    const fs::path chosen = qgetenv("OLLAMA_MODELS").toStdString();
    if (!chosen.empty()) return {fs::absolute(chosen)};
    return {fs::path(QDir::homePath().toStdString()) / ".ollama/models", "/usr/share/ollama/.ollama/models"};
}

// As `ollama list` shows it.
std::string shortNameOf(std::string manifest) {
    manifest[manifest.rfind('/')] = ':';
    for (const std::string_view usual : {"registry.ollama.ai/library/", "registry.ollama.ai/"}) {
        if (manifest.starts_with(usual)) return manifest.substr(usual.size());
    }
    return manifest;
}

}  // namespace

OllamaLayers readOllamaManifest(const std::string& text) {
    OllamaLayers layers;
    for (const auto& entry : QJsonDocument::fromJson(QByteArray::fromStdString(text))["layers"].toArray()) {
        const QJsonObject layer = entry.toObject();
        const std::string digest = layer["digest"].toString().toStdString();
        const std::string_view hash = hub::after(digest, "sha256:");
        if (!hub::isHex(hash, 64)) continue;
        const QString type = layer["mediaType"].toString();
        const std::string blob = "sha256-" + std::string(hash);
        if (type == "application/vnd.ollama.image.model") layers.model = blob;
        if (type == "application/vnd.ollama.image.projector") layers.projector = blob;
        if (type == "application/vnd.ollama.image.adapter") layers.adapter = blob;
    }
    return layers;
}

std::vector<FoundModel> findOllamaModels() {
    std::vector<FoundModel> all;
    for (const fs::path& folder : ollamaFolders()) {
        for (const hub::RepositoryFile& file : hub::filesUnder(folder / "manifests", kManifestDepth)) {
            if (std::ranges::count(file.path, '/') != kManifestDepth) continue;
            const OllamaLayers layers = readOllamaManifest(textOrNothing(folder / "manifests" / file.path));
            if (layers.model.empty()) continue;
            const std::string name = shortNameOf(file.path);
            LocalModel model{.name = std::string(kOllamaPrefix) + name,
                             .path = folder / "blobs" / layers.model,
                             .summary = {.name = name},
                             .origin = std::string(kOllama)};
            if (!layers.projector.empty()) model.projector = folder / "blobs" / layers.projector;
            if (!layers.adapter.empty()) {
                model.summary.unsupported = "Ollama runs this model with a LoRA adapter, which Dray does not apply.";
            }
            all.push_back({.model = model, .files = {model.path}});
        }
    }
    // Of the names for one file, the first is listed, and that should be one that runs.
    std::ranges::sort(
        all, {}, [](const FoundModel& found) { return std::tie(found.model.summary.unsupported, found.model.name); });
    return all;
}

std::optional<FoundModel> findOllamaModel(std::string_view name) {
    if (!name.starts_with(kOllamaPrefix)) return std::nullopt;
    const std::string wanted = hub::upperCase(name);
    for (FoundModel& found : findOllamaModels()) {
        const std::string own = hub::upperCase(found.model.name);
        if (own == wanted || own == wanted + ":LATEST") return std::move(found);
    }
    return std::nullopt;
}

}  // namespace dray::app
