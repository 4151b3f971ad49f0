#pragma once

#include <filesystem>

#include "inference/core/control.h"

namespace dray {

// A turn among threads and processes. It ends with its holder, even one that crashes.
class FileLock {
public:
    // Waits for the turn, or until a stop. Where the file cannot be made or locked, it holds nothing.
    FileLock(const std::filesystem::path& path, const Control& control);
    ~FileLock();
    FileLock(const FileLock&) = delete;
    FileLock& operator=(const FileLock&) = delete;

private:
    int descriptor_;
};

}  // namespace dray
