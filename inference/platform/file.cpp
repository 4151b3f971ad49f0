#include "inference/platform/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "inference/core/error.h"

namespace dray {
namespace {

std::string lastError() { return std::generic_category().message(errno); }

// A model can have more shards than the usual soft limit of 1024 open files.
void makeRoomBeyond(int descriptor) {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || static_cast<rlim_t>(descriptor) < limit.rlim_cur / 2) return;
    limit.rlim_cur = std::min(limit.rlim_max, 4 * limit.rlim_cur);
    setrlimit(RLIMIT_NOFILE, &limit);
}

int64_t modificationOf(const struct stat& status) {
    return int64_t{status.st_mtim.tv_sec} * 1'000'000'000 + status.st_mtim.tv_nsec;
}

}  // namespace

// O_NONBLOCK keeps a named pipe from hanging the open; it does nothing to a regular file.
File::File(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) fail(Fault::Io, "Cannot open {}: {}.", path_.string(), lastError());
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor_);
        fail(Fault::Io, "{} is not a regular file.", path_.string());
    }
    size_ = status.st_size;
    modified_ = modificationOf(status);
    makeRoomBeyond(descriptor_);
}

File::File(std::filesystem::path name, uint64_t size, Source source)
    : path_(std::move(name)), size_(size), source_(std::move(source)) {}

File::~File() {
    if (descriptor_ >= 0) close(descriptor_);
    if (direct_ >= 0) close(direct_);
}

void File::read(uint64_t offset, std::span<std::byte> bytes) const {
    if (source_) return source_(offset, bytes);
    while (!bytes.empty()) {
        const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) fail(Fault::Io, "Cannot read {}: {}. Check its drive.", path_.string(), lastError());
        if (count == 0) fail(Fault::Io, "{} was cut short while it was in use. Download it again.", path_.string());
        bytes = bytes.subspan(count);
        offset += count;
    }
}

// Whatever goes wrong with a direct read, an ordinary one either works or names the cause.
std::byte* File::readDirectly(uint64_t offset, uint64_t bytes, std::byte* space) const {
    std::call_once(directOpening_, [this] {
        if (!isLocal()) return;
        direct_ = open(fmt::format("/proc/self/fd/{}", descriptor_).c_str(), O_RDONLY | O_CLOEXEC | O_DIRECT);
    });
    const uint64_t lead = offset % kBlock;
    const uint64_t whole = (lead + bytes + kBlock - 1) / kBlock * kBlock;
    if (direct_ < 0 || std::cmp_less(pread(direct_, space, whole, static_cast<off_t>(offset - lead)), lead + bytes)) {
        read(offset, {space + lead, bytes});
    }
    return space + lead;
}

void File::requireUnchanged() const {
    if (!isLocal()) return;
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) {
        fail(Fault::Io, "Cannot read {}: {}. Check its drive.", path_.string(), lastError());
    }
    if (std::cmp_less(status.st_size, size_)) {
        fail(Fault::Io, "{} was cut short while it was in use. Download it again.", path_.string());
    }
    if (status.st_nlink == 0 || std::cmp_not_equal(status.st_size, size_) || modificationOf(status) != modified_) {
        fail(Fault::Io, "{} was changed, replaced or deleted while it was in use. Load the model again.",
             path_.string());
    }
}

std::string File::readText(uint64_t offset, uint64_t length) const {
    std::string text(std::min(length, size_ - std::min(offset, size_)), '\0');
    read(offset, std::as_writable_bytes(std::span(text)));
    return text;
}

void File::refusePlaceholder() const {
    if (size_ > 1024) return;
    const std::string start = readText(0, 64);
    if (start.starts_with("version https://git-lfs") || start.starts_with("/annex/objects/")) {
        fail(Fault::Placeholder,
             "{} is a Git LFS pointer: a placeholder of {} bytes, not the file itself. Run `git lfs pull` in its "
             "folder, or download the model with `dray pull owner/repo`.",
             path_.string(), size_);
    }
}

}  // namespace dray
