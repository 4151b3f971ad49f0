#pragma once

#include <cstdint>
#include <filesystem>

#include "app/history/conversation.h"

namespace dray::app {

// The files in which models keep what they have computed of conversations. They are only a cache, so nothing here
// throws. Calls block, and may come from any thread.
class SavedStates {
public:
    explicit SavedStates(const std::filesystem::path& history) : folder_(history.parent_path() / "states") {}

    // It counts as used from now.
    std::filesystem::path use(const Id& conversation, uint64_t fingerprint) const;
    // Deletes other files until this one may have `bytes` within `limit`. Returns how large it may be, which also
    // leaves the drive some room.
    uint64_t makeRoom(const std::filesystem::path& file, uint64_t bytes, uint64_t limit) const;
    // Those that have been unused for longest go first.
    void trim(uint64_t limit, const std::filesystem::path& spared = {}) const;
    void forget(const Id& conversation) const;

private:
    std::filesystem::path folder_;
};

}  // namespace dray::app
