#include "app/settings/folders.h"

#include <QStandardPaths>
#include <cstdlib>

#include "inference/core/error.h"
#include "inference/platform/system_files.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

fs::path folderFor(QStandardPaths::StandardLocation location) {
    if (const char* home = std::getenv("DRAY_HOME"); home != nullptr && *home != '\0') return home;
    return fs::path(QStandardPaths::writableLocation(location).toStdString()) / "dray";
}

void makePrivateFolder(const fs::path& folder, std::error_code& error) {
    if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
}

}  // namespace

fs::path historyFile() { return folderFor(QStandardPaths::GenericDataLocation) / "history.sqlite"; }

fs::path settingsFile() { return folderFor(QStandardPaths::GenericConfigLocation) / "settings.json"; }

bool isHistoryFile(const fs::path& file) {
    std::error_code absent;
    const std::string name = fs::canonical(file, absent).filename();
    const std::string history = historyFile().filename();
    return name == history || name.starts_with(history + '-');
}

fs::path stateFile(const std::string& name) {
    const fs::path folder = historyFile().parent_path();
    std::error_code ignored;
    makePrivateFolder(folder, ignored);
    return folder / name;
}

fs::path measurementsFile() { return stateFile("measurements.json"); }

fs::path findOwnProgram(const char* name) {
    const fs::path own = programPath().parent_path();
    const QString beside = QStandardPaths::findExecutable(name, {own.c_str(), (own / "../libexec/dray").c_str()});
    return (beside.isEmpty() ? QStandardPaths::findExecutable(name) : beside).toStdString();
}

void makeFolderFor(const fs::path& file) {
    const fs::path folder = file.parent_path();
    std::error_code error;
    makePrivateFolder(folder, error);
    if (!error) return;
    fail(Fault::Io, "Cannot make the folder {}: {}. Set DRAY_HOME to a folder that you can write to.", folder.string(),
         error.message());
}

}  // namespace dray::app
