#include "app/library/hub_access.h"

#include <algorithm>
#include <cstdlib>

#include "app/keychain/keychain.h"
#include "app/settings/folders.h"
#include "downloader/text.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostTokenBytes = 8192;

bool tokenIsInVariable() {
    const auto isSet = [](const char* name) {
        const char* value = std::getenv(name);
        return value != nullptr && !hub::trimmed(value).empty();
    };
    return isSet("HF_TOKEN") || isSet("HUGGING_FACE_HUB_TOKEN");
}

}  // namespace

hub::Environment hubEnvironment() {
    hub::Environment environment = hub::readEnvironment();
    const Settings settings = settingsOrDefaults();
    environment.cache = cachesOf(settings).front().folder;
    environment.bytesPerSecond = settings.downloadBytesPerSecond;
    if (environment.offline || tokenIsInVariable()) return environment;
    const Secret stored = readSecret(environment.endpoint);
    if (!stored.text.empty()) environment.token = stored.text;
    return environment;
}

// Showing the settings must not bring up the keychain's prompt, so this does not read the token.
TokenSource tokenSource() {
    if (tokenIsInVariable()) return TokenSource::Variable;
    const hub::Environment environment = hub::readEnvironment();
    if (hasSecret(environment.endpoint)) return TokenSource::Keychain;
    return environment.token.empty() ? TokenSource::None : TokenSource::HubLogin;
}

void storeToken(const std::string& token) {
    const std::string endpoint = hub::readEnvironment().endpoint;
    const std::string bare(hub::trimmed(token));
    if (bare.empty()) return removeSecret(endpoint);
    // It goes into a header as it is.
    if (bare.size() > kMostTokenBytes ||
        std::ranges::any_of(bare, [](unsigned char c) { return c <= ' ' || c > '~'; })) {
        fail(Fault::BadRequest,
             "That is not a token, which is one word of plain letters. Copy it from {}/settings/tokens.", endpoint);
    }
    try {
        writeSecret(endpoint, bare);
    } catch (const Error& error) {
        fail(error.fault(), "{} Or do without: set HF_TOKEN, or run `hf auth login`.", error.what());
    }
}

Error errorFrom(const hub::Error& error) {
    if (error.failure() == hub::Failure::Stopped) return {Fault::Stopped, error.what()};
    std::string message = error.what();
    const std::string problem = lastReading(hub::readEnvironment().endpoint).problem;
    if (!problem.empty()) message += " The stored token was not sent. " + problem;
    return {error.failure() == hub::Failure::NotFound ? Fault::BadRequest : Fault::Io, message};
}

Settings settingsOrDefaults() {
    try {
        return loadSettings(settingsFile());
    } catch (const Error&) {
        return {};  // the window and `dray list` say so
    }
}

std::vector<Cache> cachesOf(const Settings& settings) {
    std::vector<Cache> caches;
    const auto add = [&](const fs::path& folder, bool ours) {
        std::error_code ignored;
        const auto same = [&](const Cache& cache) { return fs::equivalent(cache.folder, folder, ignored); };
        if (!folder.empty() && std::ranges::none_of(caches, same)) caches.push_back({fs::absolute(folder), ours});
    };
    add(settings.downloadFolder, true);
    add(hub::readEnvironment().cache, true);
    for (const fs::path& folder : settings.earlierDownloadFolders) add(folder, true);
    if (const char* folder = std::getenv("LLAMA_CACHE")) add(folder, false);
    return caches;
}

}  // namespace dray::app
