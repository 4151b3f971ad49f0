#include "app/reports/diagnostics.h"

#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <QSysInfo>

#include "app/reports/describe.h"
#include "downloader/environment.h"

namespace dray::app {
namespace {

std::string section(std::string_view title, const std::string& rows) {
    return rows.empty() ? "" : fmt::format("\n## {}\n{}", title, rows);
}

std::string describeSystem() {
    const QString system =
        QStringList{QSysInfo::prettyProductName(), QSysInfo::kernelType() + " " + QSysInfo::kernelVersion(),
                    QSysInfo::currentCpuArchitecture(), QString("Qt ") + qVersion()}
            .join(", ");
    return describeRow("system", system.toStdString());
}

std::string describeSettings(const Settings& settings, const std::string& model) {
    const auto inOneLine = [](const ModelSettings& some) {
        return QJsonDocument(toJson(some)).toJson(QJsonDocument::Compact).toStdString();
    };
    return describeRow("model", model.empty() ? "none" : model) +
           describeRow("its own", inOneLine(settings.ownSettingsOf(model))) +
           describeRow("defaults", inOneLine(settings.defaults)) +
           describeRow("idle unload", settings.idleMinutes > 0 ? fmt::format("{} min", settings.idleMinutes) : "never");
}

}  // namespace

std::string describeDiagnostics(const Diagnostics& diagnostics) {
    const auto& [machine, settings, model, loaded, forecast, journal] = diagnostics;
    std::string text = "# Dray diagnostics\n" + describeSystem() + describeMachine(machine ? *machine : probeMachine());
    if (!machine) text += describeRow("gpus", "not yet surveyed");
    text += section("Settings", describeSettings(settings, model));
    if (loaded) text += section("Loaded", describeModel(loaded->summary) + describePlan(loaded->plan));
    if (forecast) text += section("Plan for the next load", describePlan(*forecast));
    return withoutPrivateDetails(text + section("Log", journal));
}

std::string withoutPrivateDetails(const std::string& text) {
    QString clean = QString::fromStdString(text);
    const QString token = QString::fromStdString(hub::readEnvironment().token);
    if (!token.isEmpty()) clean.replace(token, "[token]");
    clean.replace(QRegularExpression(R"(\bhf_[A-Za-z0-9]{16,})"), "[token]");
    clean.replace(QRegularExpression(R"(://[^/\s]*@)"), "://");
    clean.replace(QRegularExpression(R"((://[^?\s]*)\?\S*)"), R"(\1)");

    const auto replaceFolder = [&](const QString& folder, const QString& replacement) {
        if (folder.size() < 2) return;
        clean.replace(QRegularExpression(QRegularExpression::escape(folder) + R"((?![\w-]))"), replacement);
    };
    const QDir home = QDir::home();
    for (const QString& path : {home.canonicalPath(), home.path()}) replaceFolder(path, "~");
    // Drives are mounted under the user's name.
    for (const QString& user : {home.dirName(), qEnvironmentVariable("USER")}) replaceFolder('/' + user, "/[user]");
    return clean.toStdString();
}

}  // namespace dray::app
