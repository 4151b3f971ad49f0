#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dray::hub {

// What the Hub says about a repository. Only the id is certain to be there.
struct ModelFacts {
    std::string id;
    uint64_t downloads = 0;
    uint64_t likes = 0;
    uint64_t parameters = 0;
    uint64_t checkpointBytes = 0;  // of its safetensors weights
    std::string updated;           // such as 2025-01-31
    std::string licence;
    bool gated = false;
    bool vision = false;
    bool gguf = false;
    bool foreign = false;  // it is known to be for another task than chat, or in neither GGUF nor safetensors
};

// Each gives nothing for a reply of another kind. A list leaves out the entries without a sound id.
std::optional<ModelFacts> readFacts(std::string_view reply);
std::optional<std::vector<ModelFacts>> readFactsList(std::string_view reply);

}  // namespace dray::hub
