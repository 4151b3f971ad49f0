#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <string>

namespace dray::hub {

// What is to go from one repository's folder in a cache.
struct CacheRemoval {
    using Names = std::set<std::string>;

    std::filesystem::path repository;
    // Picks among the paths of all the snapshots' files. Each goes from every snapshot that has it.
    std::function<Names(const Names& names, bool downloading)> choose;
    // Otherwise the partial files of the last week stay, as they may be a paused download's.
    bool takesAllPartials = false;
};

// Both give the bytes: of the blobs that no other entry uses, of files that stand in place of links, and of partial
// files. Both throw hub::Error, before anything has changed if another program holds a lock or a link leads out.
uint64_t measure(const CacheRemoval& removal);
uint64_t carryOut(const CacheRemoval& removal);

}  // namespace dray::hub
