#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "downloader/monitor.h"

namespace dray::hub {

// A file that is open for reading and appending, and made if it was missing. The downloader's only OS calls are here.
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
    void append(std::string_view bytes);
    void clear();
    // Waits until the drive has it all, or the monitor is stopped.
    void flush(Monitor& monitor);

private:
    [[noreturn]] void failTo(std::string_view action, int error) const;

    std::filesystem::path path_;
    int descriptor_;
};

// On the drive that holds `path`, or would. Nothing if that cannot be told.
std::optional<uint64_t> freeSpace(std::filesystem::path path);

}  // namespace dray::hub
