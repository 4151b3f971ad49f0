#pragma once

#include <filesystem>
#include <string>

namespace dray::app {

// A chat template: a Jinja file, or a .json file with a "chat_template". Throws Error.
std::string readTemplateFile(const std::filesystem::path& file);

}  // namespace dray::app
