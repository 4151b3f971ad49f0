#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "app/settings/model_settings.h"
#include "app/settings/picture_detail.h"

namespace dray::app {

enum class Theme { System, Light, Dark };

struct WindowGeometry {
    int x = 0;
    int y = 0;
    int width = 0;
    int height = 0;
    bool maximised = false;

    bool operator==(const WindowGeometry&) const = default;
};

struct Settings {
    Theme theme = Theme::System;
    std::string lastModel;  // a Hub name or a path
    std::vector<std::filesystem::path> addedModelPaths;
    std::optional<WindowGeometry> window;
    bool sidebarOpen = true;
    std::vector<std::string> foldedFolders;  // of chats, in the sidebar
    int zoomPercent = 100;
    ModelSettings defaults;
    std::map<std::string, ModelSettings> models;  // by the name that each was chosen by
    int idleMinutes = 0;                          // before an unused model is unloaded; 0 is never
    int savedStatesGib = 8;                       // for what models have computed of conversations
    Detail pictureDetail = Detail::Medium;
    std::map<std::string, std::string> chatTemplates;  // that replace a model's own, by its name
    std::map<std::string, std::string> presets;        // by name, each a ReplySettings as JSON
    std::string defaultPreset;                         // for new chats; empty is none

    std::map<std::string, std::vector<std::string>> endpoints;  // remote engines, and their models as last listed
    bool serves = false;                                        // the window's model, to other programs
    int serverPort = 8080;

    std::filesystem::path downloadFolder;  // laid out as a Hugging Face cache; empty for the standard one
    std::vector<std::filesystem::path> earlierDownloadFolders;
    uint64_t downloadBytesPerSecond = 0;                      // 0 is no limit
    std::vector<std::filesystem::path> forgottenModelPaths;   // not listed, although they lie in an added folder
    std::map<std::string, std::filesystem::path> projectors;  // by LocalModel::name; an empty path is "none"

    // The folder that it replaces is remembered, so that the models there stay listed.
    void chooseDownloadFolder(const std::filesystem::path& folder);
    // Also brings back what was forgotten there.
    void addModelPath(const std::filesystem::path& path);
    ModelSettings ownSettingsOf(const std::string& model) const;
    std::optional<std::string> chatTemplateOf(const std::string& model) const;

    bool operator==(const Settings&) const = default;
};

// A missing file or value gives the default. A file that cannot be read throws Error.
Settings loadSettings(const std::filesystem::path& file);

// Replaces the file in one step. Keys that this version does not know are kept; a file that cannot be read is first
// renamed to end in ".damaged". Throws Error.
void saveSettings(const std::filesystem::path& file, const Settings& settings);

}  // namespace dray::app
