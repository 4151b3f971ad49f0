#pragma once

#include <atomic>
#include <condition_variable>
#include <future>
#include <thread>

#include "downloader/disk.h"
#include "downloader/variant.h"

namespace dray::hub {

// Hashes a file while it is being written, on a thread of its own. It follows so closely that its reads are served
// from the system's cache, and so ranges can arrive in any order without being held in memory.
class TrailingHash {
public:
    TrailingHash(const DiskFile& disk, const RepositoryFile& file);

    // The bytes before `end` are there, and will not change. Throws if an earlier read failed.
    void allow(uint64_t end);
    uint64_t position() const { return position_; }
    // In hex, once the whole file has been allowed.
    const std::shared_future<std::string>& result() const { return result_; }

private:
    std::string compute(const DiskFile& disk, const RepositoryFile& file, const std::stop_token& stop);
    uint64_t awaitMore(const std::stop_token& stop);

    std::mutex mutex_;
    std::condition_variable_any more_;
    uint64_t allowed_ = 0;
    std::atomic<uint64_t> position_ = 0;
    std::shared_future<std::string> result_;
    std::jthread thread_;
};

}  // namespace dray::hub
