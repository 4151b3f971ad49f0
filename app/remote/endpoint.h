#pragma once

#include <stop_token>
#include <string>
#include <vector>

// Another machine's engine, such as vLLM or SGLang. These block, throw Error, and may run on any thread.
namespace dray::remote {

struct ListedModel {
    std::string id;
    int context = 0;  // if the engine says
};

// Makes "cluster:8000" or a route's whole URL into "http://cluster:8000/v1".
std::string addressFrom(const std::string& typed);

std::vector<ListedModel> listModels(const std::string& address, const std::string& key, const std::stop_token& stop);

// From the keychain; empty if it has none.
std::string keyFor(const std::string& address);
// An empty one removes it.
void storeKey(const std::string& address, const std::string& key);

}  // namespace dray::remote
