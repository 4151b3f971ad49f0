#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace dray::app {

// The Hub name of a GGUF file or a checkpoint's folder that lies in a clone of a Hub repository. Otherwise empty.
std::string hubNameInClone(const std::filesystem::path& model, bool checkpoint);

// The owner/repo of the first remote in a Git configuration that is on the Hub, or on the mirror at `endpoint`.
std::string hubRemoteOf(std::string_view configuration, std::string_view endpoint);

}  // namespace dray::app
