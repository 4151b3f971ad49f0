#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "app/settings/settings.h"
#include "downloader/environment.h"
#include "downloader/error.h"
#include "inference/core/error.h"

// How the saved settings and the keychain bear on the Hub. All of these may block, and run on any thread.
namespace dray::app {

// What the variables say, with the saved download folder and speed limit, and the token of tokenSource.
hub::Environment hubEnvironment();

// Where the token comes from: the first of these that has one.
enum class TokenSource { None, Variable, Keychain, HubLogin };
TokenSource tokenSource();

// Keeps a token for the present endpoint alone. An empty one removes it. Throws Error, with a remedy, if there is no
// keychain.
void storeToken(const std::string& token);

// A refusal also says if the stored token could not be read.
Error errorFrom(const hub::Error& error);

// The saved settings, or the defaults if they cannot be read.
Settings settingsOrDefaults();

struct Cache {
    std::filesystem::path folder;
    bool ours = true;  // otherwise llama.cpp's, which is only read
};

// Every Hugging Face cache to look in. The first takes downloads.
std::vector<Cache> cachesOf(const Settings& settings);

}  // namespace dray::app
