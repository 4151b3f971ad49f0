#include "downloader/disk.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <future>
#include <thread>

#include "downloader/error.h"

namespace dray::hub {

DiskFile::DiskFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0664)) {
    if (descriptor_ < 0) failTo("write", errno);
}

DiskFile::~DiskFile() { close(descriptor_); }

// Some network file systems have no locks. There the checksum is the only guard.
bool DiskFile::tryLock() { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

size_t DiskFile::read(uint64_t offset, std::span<char> bytes) const {
    for (;;) {
        const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count >= 0) return count;
        if (errno != EINTR) failTo("read", errno);
    }
}

void DiskFile::append(std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) failTo("write", errno);
        if (count > 0) bytes.remove_prefix(count);
    }
}

void DiskFile::clear() {
    if (ftruncate(descriptor_, 0) != 0) failTo("write", errno);
}

// The call cannot be interrupted and may take many seconds, so a thread of its own makes it.
void DiskFile::flush(Monitor& monitor) {
    const int copy = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) failTo("write", errno);
    std::packaged_task<int()> task([copy] {
        const int error = fsync(copy) == 0 ? 0 : errno;
        close(copy);
        return error;
    });
    std::future<int> outcome = task.get_future();
    std::thread(std::move(task)).detach();
    while (outcome.wait_for(kTick) != std::future_status::ready) monitor.tick();
    const int error = outcome.get();
    if (error != 0 && error != EINVAL) failTo("write", error);
}

void DiskFile::failTo(std::string_view action, int error) const {
    const bool full = error == ENOSPC || error == EDQUOT;
    fail(Failure::Disk, "Cannot {} {}: {}. {}", action, path_.string(), std::generic_category().message(error),
         full ? "Free some space and try again: the download will resume." : "HF_HUB_CACHE chooses another folder.");
}

std::optional<uint64_t> freeSpace(std::filesystem::path path) {
    std::error_code error;
    while (!std::filesystem::exists(path, error) && path.has_relative_path()) path = path.parent_path();
    const std::filesystem::space_info space = std::filesystem::space(path, error);
    return error || space.capacity == 0 ? std::nullopt : std::optional<uint64_t>(space.available);
}

}  // namespace dray::hub
