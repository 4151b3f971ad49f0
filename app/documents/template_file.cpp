#include "app/documents/template_file.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "inference/core/error.h"
#include "inference/core/json.h"

namespace dray::app {

std::string readTemplateFile(const std::filesystem::path& file) {
    std::string text = readTextFile(file);
    if (strcasecmp(file.extension().c_str(), ".json") != 0) return text;
    const auto document = parseJson<nlohmann::json>(text, file.string());
    if (!document.contains("chat_template") || !document["chat_template"].is_string()) {
        fail(Fault::BadTemplate, "{} has no \"chat_template\" text. Give a Jinja file.", file.string());
    }
    return document["chat_template"].get<std::string>();
}

}  // namespace dray::app
