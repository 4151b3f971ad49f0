#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "downloader/monitor.h"

namespace dray::hub {

// A file that is open for reading and writing, and made if it was missing. The downloader's only OS calls are here.
class DiskFile {
public:
    explicit DiskFile(std::filesystem::path path);
    ~DiskFile();
    DiskFile(const DiskFile&) = delete;
    DiskFile& operator=(const DiskFile&) = delete;

    // Takes the lock that huggingface_hub takes, until the file is closed. False if another holds it.
    bool tryLock();
    // Returns how many bytes it read: 0 at the end.
    size_t read(uint64_t offset, std::span<char> bytes) const;
    void write(uint64_t offset, std::string_view bytes);
    void resize(uint64_t size);
    // Ready once the drive has all that was written before. It need not be waited for.
    std::shared_future<void> startFlush();

private:
    std::filesystem::path path_;
    int descriptor_;
};

// Changes whenever the system starts, and so when unflushed writes may have been lost. Empty if it cannot be told.
const std::string& bootId();

[[noreturn]] void failTo(std::string_view action, const std::filesystem::path& path, std::error_code error);

// On the drive that holds `path`, or would. Nothing if that cannot be told.
std::optional<uint64_t> freeSpace(std::filesystem::path path);

}  // namespace dray::hub
