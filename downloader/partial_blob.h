#pragma once

#include <filesystem>
#include <string_view>

#include "downloader/part_files.h"
#include "downloader/trailing_hash.h"

namespace dray::hub {

constexpr const char* kChecking = "Checking the part that has been downloaded.";

// A file on its way into the cache. Its bytes may come in any order; each is recorded only after it is written.
class PartialBlob {
public:
    // Takes up whatever an earlier attempt left beside `blob`. The caller holds the blob's lock.
    PartialBlob(std::filesystem::path blob, const RepositoryFile& file, Monitor& monitor);

    const Extents& held() const { return record_.written; }
    uint64_t hashed() const { return hash_.position(); }

    // Bytes that it holds already stay as they are, since they may have been hashed. Returns how many were new.
    uint64_t write(uint64_t offset, std::string_view bytes);
    // To be called often: it moves the hash on, and flushes in the background.
    void tend();
    // Whether the content is what the Hub listed. If so it becomes the blob, and if not it is removed.
    bool finish();

private:
    const std::filesystem::path blob_;
    const RepositoryFile& file_;
    Monitor& monitor_;
    const PartFiles files_;
    PartRecord record_;
    DiskFile recordFile_;
    DiskFile data_;
    TrailingHash hash_;
    std::shared_future<void> flush_;
    Extents flushing_;
    Clock::time_point lastFlush_ = Clock::now();
};

}  // namespace dray::hub
