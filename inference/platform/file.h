#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <mutex>
#include <span>
#include <string>

namespace dray {

// A regular file, open for reading from any thread. It is never mapped, so a file that shrinks or
// vanishes gives an error and not a signal.
class File {
public:
    // Fills all of `bytes`, or throws.
    using Source = std::function<void(uint64_t offset, std::span<std::byte> bytes)>;

    static constexpr uint64_t kBlock = 4096;
    static constexpr uint64_t kDirectSlack = 2 * kBlock;

    explicit File(std::filesystem::path path);
    // A file that is not on disk, such as one on the Hub. `name` is for messages.
    File(std::filesystem::path name, uint64_t size, Source source);
    ~File();
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    const std::filesystem::path& path() const { return path_; }
    uint64_t size() const { return size_; }
    bool isLocal() const { return descriptor_ >= 0; }

    // Fills all of `bytes`, or throws.
    void read(uint64_t offset, std::span<std::byte> bytes) const;
    // The same past the system's cache, where the file system allows. `space` is aligned to a page, and has
    // kDirectSlack bytes to spare. Returns where in it the bytes begin.
    std::byte* readDirectly(uint64_t offset, uint64_t bytes, std::byte* space) const;
    // Throws if it has been written to, replaced or deleted since it was opened.
    void requireUnchanged() const;
    // Up to `length` bytes: fewer at the end of the file.
    std::string readText(uint64_t offset, uint64_t length) const;
    // Throws if this is a Git LFS or git-annex pointer.
    void refusePlaceholder() const;

private:
    std::filesystem::path path_;
    int descriptor_ = -1;
    uint64_t size_ = 0;
    int64_t modified_ = 0;
    Source source_;
    mutable std::once_flag directOpening_;
    mutable int direct_ = -1;
};

}  // namespace dray
