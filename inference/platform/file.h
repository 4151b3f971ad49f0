#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>

namespace dray {

// A regular file, open for reading from any thread. It is never mapped, so a file that shrinks or
// vanishes gives an error and not a signal.
class File {
public:
    // Fills all of `bytes`, or throws.
    using Source = std::function<void(uint64_t offset, std::span<std::byte> bytes)>;

    explicit File(std::filesystem::path path);
    // A file that is not on disk, such as one on the Hub. `name` is for messages.
    File(std::filesystem::path name, uint64_t size, Source source);
    ~File();
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    const std::filesystem::path& path() const { return path_; }
    uint64_t size() const { return size_; }

    // Fills all of `bytes`, or throws.
    void read(uint64_t offset, std::span<std::byte> bytes) const;
    // Up to `length` bytes: fewer at the end of the file.
    std::string readText(uint64_t offset, uint64_t length) const;
    // Throws if this is a Git LFS or git-annex pointer.
    void refusePlaceholder() const;

private:
    std::filesystem::path path_;
    int descriptor_ = -1;
    uint64_t size_ = 0;
    Source source_;
};

}  // namespace dray
