#include "app/settings/settings.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QSaveFile>
#include <algorithm>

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

}  // namespace

ModelSettings Settings::ownSettingsOf(const std::string& model) const {
    const auto found = models.find(model);
    return found == models.end() ? ModelSettings() : found->second;
}

Settings loadSettings(const fs::path& file) {
    const QJsonObject root = readObject(file);
    Settings settings;
    settings.theme = static_cast<Theme>(std::max<qsizetype>(0, kThemeNames.indexOf(root["theme"].toString())));
    settings.lastModel = root["last_model"].toString().toStdString();
    settings.sidebarOpen = root["sidebar_open"].toBool(true);
    for (const auto& path : root["added_model_paths"].toArray()) {
        if (path.isString()) settings.addedModelPaths.emplace_back(path.toString().toStdString());
    }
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
    return settings;
}

void saveSettings(const fs::path& file, const Settings& settings) {
    makeFolderFor(file);
    QJsonObject root = readOrSetAside(file);
    root["theme"] = kThemeNames[static_cast<int>(settings.theme)];
    root["last_model"] = QString::fromStdString(settings.lastModel);
    root["sidebar_open"] = settings.sidebarOpen;
    QJsonArray paths;
    for (const fs::path& path : settings.addedModelPaths) paths.append(QString::fromStdString(path.string()));
    root["added_model_paths"] = paths;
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

    QSaveFile out(QString::fromStdString(file.string()));
    if (out.open(QIODevice::WriteOnly) && out.write(QJsonDocument(root).toJson()) >= 0 && out.commit()) return;
    fail(Fault::Io, "Cannot save the settings in {}: {}.", file.string(), out.errorString().toStdString());
}

}  // namespace dray::app
