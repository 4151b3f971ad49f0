#include "app/settings/settings.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QSaveFile>
#include <algorithm>
#include <utility>

#include "app/settings/folders.h"
#include "inference/core/error.h"
#include "inference/core/json.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

constexpr int kMostIdleMinutes = 7 * 24 * 60;
const QStringList kThemeNames = {"system", "light", "dark"};

QJsonObject readObject(const fs::path& file) {
    std::error_code unreachable;
    if (!fs::exists(file, unreachable)) return {};
    const QByteArray text = QByteArray::fromStdString(readTextFile(file)).trimmed();
    if (text.isEmpty()) return {};
    QJsonParseError error;
    const QJsonDocument document = QJsonDocument::fromJson(text, &error);
    if (document.isObject()) return document.object();
    fail(Fault::BadFile, "The settings in {} are damaged ({}), so the defaults apply.", file.string(),
         document.isNull() ? error.errorString().toStdString() : "not a JSON object");
}

QJsonObject readOrSetAside(const fs::path& file) {
    try {
        return readObject(file);
    } catch (const Error&) {
        std::error_code error;
        fs::rename(file, fs::path(file) += ".damaged", error);
        if (error) throw;
        return {};
    }
}

fs::path readPath(const QJsonValue& value) { return value.toString().toStdString(); }

std::vector<fs::path> readPaths(const QJsonValue& list) {
    std::vector<fs::path> paths;
    for (const auto& entry : list.toArray()) paths.push_back(readPath(entry));
    std::erase(paths, fs::path());
    return paths;
}

QString textOf(const fs::path& path) { return QString::fromStdString(path.string()); }

QJsonArray listOf(const std::vector<fs::path>& paths) {
    QJsonArray list;
    for (const fs::path& path : paths) list.append(textOf(path));
    return list;
}

void readPrompts(const QJsonObject& root, Settings& settings) {
    const QJsonObject templates = root["chat_templates"].toObject();
    for (const QString& model : templates.keys()) {
        if (!templates[model].isString()) continue;
        settings.chatTemplates[model.toStdString()] = templates[model].toString().toStdString();
    }
    const QJsonObject presets = root["presets"].toObject();
    for (const QString& name : presets.keys()) {
        if (name.isEmpty() || !presets[name].isObject()) continue;
        const QJsonDocument preset(presets[name].toObject());
        settings.presets[name.toStdString()] = preset.toJson(QJsonDocument::Compact).toStdString();
    }
    settings.defaultPreset = root["default_preset"].toString().toStdString();
}

void writePrompts(const Settings& settings, QJsonObject& root) {
    QJsonObject templates;
    for (const auto& [model, text] : settings.chatTemplates) {
        templates[QString::fromStdString(model)] = QString::fromStdString(text);
    }
    root["chat_templates"] = templates;
    QJsonObject presets;
    for (const auto& [name, json] : settings.presets) {
        presets[QString::fromStdString(name)] = QJsonDocument::fromJson(QByteArray::fromStdString(json)).object();
    }
    root["presets"] = presets;
    root["default_preset"] = QString::fromStdString(settings.defaultPreset);
}

void readConnections(const QJsonObject& root, Settings& settings) {
    const QJsonObject endpoints = root["endpoints"].toObject();
    for (const QString& address : endpoints.keys()) {
        std::vector<std::string>& models = settings.endpoints[address.toStdString()];
        for (const auto& model : endpoints[address].toArray()) {
            if (model.isString()) models.push_back(model.toString().toStdString());
        }
    }
    settings.serves = root["serves"].toBool();
    if (const int port = root["server_port"].toInt(); port > 0 && port <= UINT16_MAX) settings.serverPort = port;
}

void writeConnections(const Settings& settings, QJsonObject& root) {
    QJsonObject endpoints;
    for (const auto& [address, models] : settings.endpoints) {
        QJsonArray ids;
        for (const std::string& model : models) ids.append(QString::fromStdString(model));
        endpoints[QString::fromStdString(address)] = ids;
    }
    root["endpoints"] = endpoints;
    root["serves"] = settings.serves;
    root["server_port"] = settings.serverPort;
}

}  // namespace

void Settings::chooseDownloadFolder(const fs::path& folder) {
    const fs::path earlier = std::exchange(downloadFolder, folder);
    if (!earlier.empty()) earlierDownloadFolders.push_back(earlier);
    std::erase(earlierDownloadFolders, downloadFolder);
}

void Settings::addModelPath(const fs::path& path) {
    std::erase_if(forgottenModelPaths, [&](const fs::path& forgotten) {
        return (forgotten / "").string().starts_with((path / "").string());
    });
    if (std::ranges::count(addedModelPaths, path) == 0) addedModelPaths.push_back(path);
}

ModelSettings Settings::ownSettingsOf(const std::string& model) const {
    const auto found = models.find(model);
    return found == models.end() ? ModelSettings() : found->second;
}

std::optional<std::string> Settings::chatTemplateOf(const std::string& model) const {
    const auto found = chatTemplates.find(model);
    return found == chatTemplates.end() ? std::nullopt : std::optional(found->second);
}

Settings loadSettings(const fs::path& file) {
    const QJsonObject root = readObject(file);
    Settings settings;
    settings.theme = static_cast<Theme>(std::max<qsizetype>(0, kThemeNames.indexOf(root["theme"].toString())));
    settings.lastModel = root["last_model"].toString().toStdString();
    settings.sidebarOpen = root["sidebar_open"].toBool(true);
    for (const auto& folder : root["folded_folders"].toArray()) {
        if (folder.isString()) settings.foldedFolders.push_back(folder.toString().toStdString());
    }
    if (const int zoom = root["zoom_percent"].toInt(); zoom >= 50 && zoom <= 400) settings.zoomPercent = zoom;
    settings.addedModelPaths = readPaths(root["added_model_paths"]);
    const QJsonObject window = root["window"].toObject();
    const WindowGeometry geometry{window["x"].toInt(), window["y"].toInt(), window["width"].toInt(),
                                  window["height"].toInt(), window["maximised"].toBool()};
    if (geometry.width > 0 && geometry.height > 0) settings.window = geometry;
    settings.defaults = readModelSettings(root["defaults"].toObject());
    const QJsonObject models = root["models"].toObject();
    for (const QString& name : models.keys()) {
        settings.models[name.toStdString()] = readModelSettings(models[name].toObject());
    }
    settings.idleMinutes = std::clamp(root["unload_after_idle_minutes"].toInt(), 0, kMostIdleMinutes);
    settings.savedStatesGib = std::max(0, root["saved_states_gib"].toInt(settings.savedStatesGib));
    settings.pictureDetail = detailNamed(root["picture_detail"].toString().toStdString());
    settings.downloadFolder = readPath(root["download_folder"]);
    settings.earlierDownloadFolders = readPaths(root["earlier_download_folders"]);
    settings.downloadBytesPerSecond = std::max<qint64>(0, root["download_bytes_per_second"].toInteger());
    settings.forgottenModelPaths = readPaths(root["forgotten_model_paths"]);
    const QJsonObject projectors = root["projectors"].toObject();
    for (const QString& name : projectors.keys()) {
        if (projectors[name].isString()) settings.projectors[name.toStdString()] = readPath(projectors[name]);
    }
    readPrompts(root, settings);
    readConnections(root, settings);
    return settings;
}

void saveSettings(const fs::path& file, const Settings& settings) {
    makeFolderFor(file);
    QJsonObject root = readOrSetAside(file);
    root["theme"] = kThemeNames[static_cast<int>(settings.theme)];
    root["last_model"] = QString::fromStdString(settings.lastModel);
    root["sidebar_open"] = settings.sidebarOpen;
    QJsonArray folded;
    for (const std::string& folder : settings.foldedFolders) folded.append(QString::fromStdString(folder));
    root["folded_folders"] = folded;
    root["zoom_percent"] = settings.zoomPercent;
    root["added_model_paths"] = listOf(settings.addedModelPaths);
    if (const auto& window = settings.window) {
        root["window"] = QJsonObject{{"x", window->x},
                                     {"y", window->y},
                                     {"width", window->width},
                                     {"height", window->height},
                                     {"maximised", window->maximised}};
    }
    root["defaults"] = toJson(settings.defaults);
    QJsonObject models;
    for (const auto& [name, own] : settings.models) {
        if (!own.empty()) models[QString::fromStdString(name)] = toJson(own);
    }
    root["models"] = models;
    root["unload_after_idle_minutes"] = settings.idleMinutes;
    root["saved_states_gib"] = settings.savedStatesGib;
    root["picture_detail"] = nameOf(settings.pictureDetail);
    root["download_folder"] = textOf(settings.downloadFolder);
    root["earlier_download_folders"] = listOf(settings.earlierDownloadFolders);
    root["download_bytes_per_second"] = static_cast<qint64>(settings.downloadBytesPerSecond);
    root["forgotten_model_paths"] = listOf(settings.forgottenModelPaths);
    QJsonObject projectors;
    for (const auto& [name, path] : settings.projectors) projectors[QString::fromStdString(name)] = textOf(path);
    root["projectors"] = projectors;
    writePrompts(settings, root);
    writeConnections(settings, root);

    QSaveFile out(textOf(file));
    const QByteArray text = QJsonDocument(root).toJson();
    if (out.open(QIODevice::WriteOnly) && out.write(text) == text.size() && out.commit()) return;
    fail(Fault::Io, "Cannot save the settings in {}. Check its folder's permissions and the disk's free space.",
         file.string());
}

}  // namespace dray::app
