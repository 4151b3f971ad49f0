#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "inference/core/control.h"
#include "inference/runtime/checkpoints.h"

namespace dray {

// A sequence's caches in a file: a record for each page of slots, then one for each of the last checkpoints. A record's
// checksum covers the model, the caches' layout and all earlier tokens, so whatever is foreign, damaged or half written
// ends what is read. The file is only a cache, in this computer's byte order.
class StateFile {
public:
    struct Contents {
        std::vector<Token> tokens;
        std::vector<TokenPlace> places;
        std::deque<Checkpoints::Copy> copies;
    };

    StateFile(std::string_view modelIdentity, std::span<const CacheBinding> caches, int context);

    uint64_t fingerprint() const { return fingerprint_; }
    uint64_t bytesFor(size_t tokens) const;

    // Keeps the pages that the file has already, and leaves out what would make it larger than `mostBytes`.
    // Throws Fault::Io.
    void write(const std::filesystem::path& path, std::span<const Token> tokens, std::span<const TokenPlace> places,
               const Checkpoints& checkpoints, uint64_t mostBytes) const;
    // Fills the caches' first pages, for as many tokens as it gives. The file is cut off where it is unsound.
    Contents read(const std::filesystem::path& path, const std::stop_token& stop) const;

private:
    // Calls move(buffer, offset in it, the record's bytes for it).
    template <typename Move>
    void forEachCache(size_t page, std::span<std::byte> record, const Move& move) const;

    std::vector<const CacheBinding*> paged_;  // that forget nothing
    int context_;
    uint64_t pageBytes_ = 0;
    uint64_t copyBytes_ = 0;
    uint64_t fingerprint_;
};

}  // namespace dray
