#pragma once

#include <string>

// One-line secrets in the system's keychain, by way of the program dray-keychain. Any thread may call these.
namespace dray::app {

struct Secret {
    std::string text;
    std::string problem;  // why it could not be read
};

// Whether one was stored. The keychain is not asked.
bool hasSecret(const std::string& key);

// Asks the keychain, which may ask the user, only if a secret was stored, and then once until it is stored anew.
Secret readSecret(const std::string& key);
// What that gave, without asking.
Secret lastReading(const std::string& key);

// These two throw Error, with a remedy.
void writeSecret(const std::string& key, const std::string& text);
void removeSecret(const std::string& key);

}  // namespace dray::app
