#include "downloader/part_files.h"

#include <fmt/core.h>

#include <fstream>

#include "downloader/disk.h"

namespace dray::hub {

namespace fs = std::filesystem;

// It is written over its older self, so whatever follows the third line means nothing.
std::string PartRecord::text() const { return fmt::format("{}\n{}\n{}\n", bootId(), written.text(), flushed.text()); }

PartFiles::PartFiles(const fs::path& blob)
    : ranges(blob.string() + ".ranges.dray-partial"),
      record(blob.string() + ".record.dray-partial"),
      prefix(blob.string() + ".dray-partial") {}

PartRecord PartFiles::read(uint64_t size) const {
    std::error_code missing;
    if (const uint64_t length = fs::file_size(prefix, missing); !missing) {
        Extents beginning;
        beginning.add({0, length <= size ? length : 0});
        return {beginning, beginning};
    }
    const uint64_t limit = std::min<uint64_t>(fs::file_size(ranges, missing), size);
    std::string boot, written, flushed;
    std::ifstream stream(record);
    if (missing || !std::getline(std::getline(std::getline(stream, boot), written), flushed)) return {};
    const bool sameBoot = !boot.empty() && boot == bootId();
    return {Extents::parse(sameBoot ? written : flushed, limit), Extents::parse(flushed, limit)};
}

void PartFiles::remove() const {
    for (const fs::path& path : {record, ranges, prefix}) fs::remove(path);
}

}  // namespace dray::hub
