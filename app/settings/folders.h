#pragma once

#include <filesystem>
#include <string>

namespace dray::app {

// Both lie in DRAY_HOME if that is set, and otherwise in the XDG folders. Neither need exist.
std::filesystem::path historyFile();
std::filesystem::path settingsFile();
// Whether it is named as a history, or as one of SQLite's files beside it. Only SQLite may open those: closing any
// descriptor of a file drops all of this process's locks on it.
bool isHistoryFile(const std::filesystem::path& file);

// A file for what Dray notes for itself, beside the history. Its folder is made if that is possible.
std::filesystem::path stateFile(const std::string& name);
// What the devices were found to do: LoadSettings::measurements.
std::filesystem::path measurementsFile();

// One of the programs that come with Dray: beside the running one, in ../libexec/dray, or on the PATH. Empty if none.
std::filesystem::path findOwnProgram(const char* name);

// Makes the folder that is to hold `file`, open to its owner alone, unless it is there. Throws Error.
void makeFolderFor(const std::filesystem::path& file);

}  // namespace dray::app
