#pragma once

#include <filesystem>

#include "downloader/extents.h"

namespace dray::hub {

// What an unfinished file holds. A kill loses nothing that was written, but a power cut keeps only what was flushed.
struct PartRecord {
    Extents written;
    Extents flushed;

    std::string text() const;
};

// The files of an unfinished blob. Their suffix is Dray's own: other programs treat partial files in other ways.
struct PartFiles {
    explicit PartFiles(const std::filesystem::path& blob);

    // What can be trusted now, of a file of `size` bytes. It changes nothing on disk.
    PartRecord read(uint64_t size) const;
    void remove() const;

    std::filesystem::path ranges;  // the bytes in their places, with holes between
    std::filesystem::path record;
    std::filesystem::path prefix;  // the file's beginning and no record, as earlier releases left it
};

}  // namespace dray::hub
