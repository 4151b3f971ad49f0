#include "app/library/resolve.h"

#include "app/library/cached_models.h"
#include "app/library/catalogue.h"
#include "app/library/choice.h"
#include "app/library/hub_access.h"
#include "app/library/ollama.h"
#include "app/settings/remote_name.h"
#include "downloader/download.h"
#include "inference/core/error.h"
#include "inference/platform/machine.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

uint64_t budget() { return weightBudget(probeMachine().totalRam); }

// A mistyped path, such as models/small.gguf, has the form of a Hub name too. It is not sent to the Hub.
bool looksLikePath(const fs::path& argument) {
    if (argument.extension() != ".gguf" && argument.extension() != ".safetensors") return false;
    std::error_code ignored;
    return std::distance(argument.begin(), argument.end()) <= 2 || fs::is_directory(argument.parent_path(), ignored);
}

std::optional<HeldModel> findInCaches(const hub::ModelName& name) {
    return findInCaches(cachesOf(settingsOrDefaults()), name, budget());
}

fs::path download(const hub::ModelName& name, const hub::Control& control, Purpose purpose) {
    hub::Environment environment = hubEnvironment();
    const hub::ModelName settled = settleName(environment, name, purpose, control);
    environment.cache = downloadFolderFor(settled);
    try {
        return hub::download(environment, settled, budget(), control);
    } catch (const hub::Error& error) {
        throw errorFrom(error);
    }
}

fs::path resolve(const std::string& argument, const hub::Control& control, Purpose purpose) {
    if (const auto path = findModel(argument)) return *path;
    if (argument.starts_with(kOllamaPrefix)) {
        fail(Fault::BadRequest, "Ollama has no model \"{}\" on this machine. `dray list` shows those that it has.",
             argument.substr(kOllamaPrefix.size()));
    }
    const auto name = hubNameOf(argument);
    if (!name) {
        fail(Fault::BadRequest,
             "There is no file or folder \"{}\". Give a .gguf file, a model's folder, or a Hub name such as {}.",
             argument, trialModel().name);
    }
    return download(*name, control, purpose);
}

}  // namespace

std::optional<hub::ModelName> hubNameOf(const std::string& argument) {
    return looksLikePath(argument) ? std::nullopt : hub::parseModelName(argument, hub::readEnvironment().endpoint);
}

std::optional<fs::path> findModel(const std::string& argument) {
    if (RemoteName::of(argument)) return std::nullopt;
    // A link that leads nowhere, or a folder that is closed to us, is for the reader of the file to explain.
    std::error_code error;
    if (fs::exists(fs::symlink_status(argument, error)) || error == std::errc::permission_denied) return argument;
    if (const auto found = findOllamaModel(argument)) {
        if (!found->model.summary.unsupported.empty())
            throw Error(Fault::Unsupported, found->model.summary.unsupported);
        return found->model.path;
    }
    const auto name = hubNameOf(argument);
    if (!name) return std::nullopt;
    const auto held = findInCaches(*name);
    return held ? std::optional(held->path) : std::nullopt;
}

fs::path downloadFolderFor(const hub::ModelName& name) {
    const auto held = findInCaches(name);
    return held && held->cache.ours ? held->cache.folder : cachesOf(settingsOrDefaults()).front().folder;
}

fs::path resolveModel(const std::string& argument, const hub::Control& control) {
    return resolve(argument, control, Purpose::Keep);
}

fs::path resolveRunnableModel(const std::string& argument, const hub::Control& control) {
    return resolve(argument, control, Purpose::Run);
}

fs::path pullModel(const std::string& name, const hub::Control& control) {
    const hub::Environment environment = hub::readEnvironment();
    const auto parsed = hub::parseModelName(name, environment.endpoint);
    if (!parsed) {
        fail(Fault::BadRequest,
             "\"{}\" is not the name of a model on the Hub. Write owner/repo, owner/repo:QUANT, "
             "owner/repo/path/file.gguf or the URL of its page.",
             name);
    }
    const auto held = environment.offline ? findInCaches(*parsed) : std::nullopt;
    return held ? held->path : download(*parsed, control, Purpose::Keep);
}

}  // namespace dray::app
