#include "app/library/git_clone.h"

#include "app/library/found_model.h"
#include "app/library/other_applications.h"
#include "downloader/environment.h"
#include "downloader/model_name.h"
#include "downloader/text.h"

namespace dray::app {

namespace fs = std::filesystem;

std::string hubRemoteOf(std::string_view configuration, std::string_view endpoint) {
    for (; !configuration.empty(); configuration = hub::after(configuration, "\n")) {
        const std::string_view line = configuration.substr(0, configuration.find('\n'));
        if (hub::trimmed(line.substr(0, line.find('='))) != "url") continue;
        std::string url(hub::trimmed(hub::after(line, "=")));
        if (url.ends_with(".git")) url.resize(url.size() - 4);
        // Both user:token@host/owner/repo and git@host:owner/repo.
        if (const size_t at = url.rfind('@'); at != std::string::npos) {
            url.replace(0, at + 1, "https://");
            if (url.starts_with("https://hf.co:")) url[url.rfind(':')] = '/';
        }
        if (url.find("://") == std::string::npos) continue;
        if (const auto name = hub::parseModelName(url, endpoint)) return name->repository;
    }
    return {};
}

std::string hubNameInClone(const fs::path& model, bool checkpoint) {
    for (fs::path folder = checkpoint ? model : model.parent_path(); folder.has_relative_path();
         folder = folder.parent_path()) {
        const std::string repository =
            hubRemoteOf(textOrNothing(folder / ".git/config"), hub::readEnvironment().endpoint);
        if (checkpoint) return repository.empty() ? repository : repository + ":safetensors";
        if (!repository.empty()) return repository + '/' + ggufSetOf(model).lexically_relative(folder).generic_string();
    }
    return {};
}

}  // namespace dray::app
