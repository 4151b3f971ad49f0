#include "downloader/environment.h"

#include <cstdlib>
#include <fstream>

#include "downloader/text.h"

namespace dray::hub {
namespace {

namespace fs = std::filesystem;

// The first of these that is set and not empty.
std::string variable(std::initializer_list<const char*> names) {
    for (const char* name : names) {
        const char* value = std::getenv(name);
        if (value != nullptr && *value != '\0') return value;
    }
    return {};
}

bool isSet(std::initializer_list<const char*> names) {
    const std::string value = upperCase(variable(names));
    return value == "1" || value == "ON" || value == "YES" || value == "TRUE";
}

fs::path pathVariable(std::initializer_list<const char*> names, const fs::path& fallback) {
    std::string value = variable(names);
    if (value.empty()) return fallback;
    if (value == "~" || value.starts_with("~/")) return variable({"HOME"}) + value.substr(1);
    return value;
}

std::string savedToken(const fs::path& path) {
    std::string token;
    std::ifstream(path) >> token;
    // An editor on Windows may have put a byte order mark before it.
    return token.starts_with("\xEF\xBB\xBF") ? token.substr(3) : token;
}

}  // namespace

Environment readEnvironment() {
    Environment environment;
    const fs::path caches = pathVariable({"XDG_CACHE_HOME"}, fs::path(variable({"HOME"})) / ".cache");
    const fs::path home = pathVariable({"HF_HOME"}, caches / "huggingface");
    environment.cache = fs::absolute(pathVariable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, home / "hub"));

    std::string endpoint = variable({"HF_ENDPOINT"});
    endpoint.erase(endpoint.find_last_not_of('/') + 1);
    const bool mirror = !endpoint.empty() && endpoint != environment.endpoint;
    if (mirror) environment.endpoint = endpoint;

    environment.token = trimmed(variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}));
    // The token that signing in left behind is for the Hub itself.
    if (environment.token.empty() && !mirror && !isSet({"HF_HUB_DISABLE_IMPLICIT_TOKEN"})) {
        environment.token = savedToken(pathVariable({"HF_TOKEN_PATH"}, home / "token"));
    }

    environment.certificates = variable({"CURL_CA_BUNDLE", "SSL_CERT_FILE"});
    environment.offline = isSet({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"});
    if (const auto seconds = leadingNumber(variable({"HF_HUB_DOWNLOAD_TIMEOUT"}))) {
        environment.stallLimit = std::chrono::seconds(std::clamp<uint64_t>(*seconds, 1, 3600));
    }
    return environment;
}

}  // namespace dray::hub
