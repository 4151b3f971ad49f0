#pragma once

#include <cstddef>
#include <string>

namespace dray::app {

struct ModelCard {
    // Front matter can be long, with tables of results, so far more is read than is kept.
    static constexpr size_t kMostRead = 512 << 10;
    static constexpr size_t kMostKept = 64 << 10;

    std::string markdown;
    std::string licence;  // from the front matter
};

// From a repository's README.md, or the start of one.
ModelCard readModelCard(std::string readme);

}  // namespace dray::app
