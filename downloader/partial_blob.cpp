#include "downloader/partial_blob.h"

#include <utility>

namespace dray::hub {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kFlushPeriod{2};
// On a fast network the drive should work all along, and not only at the end.
constexpr uint64_t kFlushBytes = uint64_t{128} << 20;

// Brings the record into line with what is trusted, and only then lets a prefix stand for the ranges.
const fs::path& prepared(const PartFiles& files, const PartRecord& record, DiskFile& recordFile) {
    if (record.written.bytes() == 0) fs::remove(files.prefix);
    if (record.written.bytes() == 0 || fs::exists(files.prefix)) fs::remove(files.ranges);
    recordFile.write(0, record.text());
    if (fs::exists(files.prefix)) fs::rename(files.prefix, files.ranges);
    return files.ranges;
}

}  // namespace

PartialBlob::PartialBlob(fs::path blob, const RepositoryFile& file, Monitor& monitor)
    : blob_(std::move(blob)),
      file_(file),
      monitor_(monitor),
      files_(blob_),
      record_(files_.read(file.size)),
      recordFile_(files_.record),
      data_(prepared(files_, record_, recordFile_)),
      hash_(data_, file) {}

uint64_t PartialBlob::write(uint64_t offset, std::string_view bytes) {
    const Extent given{offset, offset + bytes.size()};
    uint64_t added = 0;
    for (Extent gap = held().firstGap(given); !gap.empty(); gap = held().firstGap(given)) {
        data_.write(gap.begin, bytes.substr(gap.begin - offset, gap.size()));
        record_.written.add(gap);
        recordFile_.write(0, record_.text());
        added += gap.size();
    }
    hash_.allow(held().prefix());
    return added;
}

void PartialBlob::tend() {
    hash_.allow(held().prefix());
    if (flush_.valid()) {
        if (!isReady(flush_)) return;
        std::exchange(flush_, {}).get();
        record_.flushed = flushing_;
        recordFile_.write(0, record_.text());
    }
    const uint64_t unflushed = held().bytes() - record_.flushed.bytes();
    if (unflushed == 0 || (unflushed < kFlushBytes && Clock::now() - lastFlush_ < kFlushPeriod)) return;
    flushing_ = held();
    flush_ = data_.startFlush();
    lastFlush_ = Clock::now();
}

bool PartialBlob::finish() {
    hash_.allow(file_.size);
    if (file_.size - hashed() > 4 * kFlushBytes) monitor_.setDelay(kChecking);
    data_.resize(file_.size);
    const std::shared_future<void> last = data_.startFlush();
    const bool sound = monitor_.await(hash_.result()) == file_.hash;
    if (sound) {
        // A drive's fault is told to only one flush.
        if (flush_.valid()) monitor_.await(flush_);
        monitor_.await(last);
        fs::rename(files_.ranges, blob_);
    }
    files_.remove();
    return sound;
}

}  // namespace dray::hub
