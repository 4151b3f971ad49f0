#include "downloader/disk.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <thread>

#include "downloader/error.h"

namespace dray::hub {
namespace {

std::error_code lastError() { return {errno, std::generic_category()}; }

}  // namespace

DiskFile::DiskFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0664)) {
    if (descriptor_ < 0) failTo("write", path_, lastError());
}

DiskFile::~DiskFile() { close(descriptor_); }

// Some network file systems have no locks. There the checksum is the only guard.
bool DiskFile::tryLock() { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

size_t DiskFile::read(uint64_t offset, std::span<char> bytes) const {
    for (;;) {
        const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count >= 0) return count;
        if (errno != EINTR) failTo("read", path_, lastError());
    }
}

void DiskFile::write(uint64_t offset, std::string_view bytes) {
    for (size_t done = 0; done < bytes.size();) {
        const ssize_t count = pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
        if (count < 0 && errno != EINTR) failTo("write", path_, lastError());
        if (count > 0) done += count;
    }
}

void DiskFile::resize(uint64_t size) {
    if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) failTo("write", path_, lastError());
}

// The call cannot be interrupted and may take many seconds, so a thread of its own makes it.
std::shared_future<void> DiskFile::startFlush() {
    const int copy = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) failTo("write", path_, lastError());
    std::packaged_task<void()> task([copy, path = path_] {
        const std::error_code error = fdatasync(copy) == 0 ? std::error_code() : lastError();
        close(copy);
        if (error && error != std::errc::invalid_argument) failTo("write", path, error);
    });
    std::shared_future<void> outcome = task.get_future();
    std::thread(std::move(task)).detach();
    return outcome;
}

const std::string& bootId() {
    static const std::string id = [] {
        std::string text;
        std::ifstream("/proc/sys/kernel/random/boot_id") >> text;
        return text;
    }();
    return id;
}

void failTo(std::string_view action, const std::filesystem::path& path, std::error_code error) {
    const bool full = error == std::errc::no_space_on_device || error.value() == EDQUOT;
    fail(full ? Failure::DiskFull : Failure::Disk, "Cannot {} {}: {}. {}", action, path.string(), error.message(),
         full ? "Free some space." : "Choose another folder for downloads, in Dray's settings or with HF_HUB_CACHE.");
}

std::optional<uint64_t> freeSpace(std::filesystem::path path) {
    std::error_code error;
    while (!std::filesystem::exists(path, error) && path.has_relative_path()) path = path.parent_path();
    struct statvfs drive{};
    // Some network drives claim to have no size.
    if (statvfs(path.c_str(), &drive) != 0 || drive.f_blocks == 0) return std::nullopt;
    return uint64_t{drive.f_bavail} * drive.f_frsize;
}

}  // namespace dray::hub
