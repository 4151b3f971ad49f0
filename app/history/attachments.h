#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

class QLockFile;

namespace dray::app {

// Keeps an attachment that no saved message may refer to yet. Every process respects it.
struct Hold {
    std::string hash;
    std::shared_ptr<QLockFile> lock;
};

// The attached files: a folder each, named by the SHA-256 of its content, which also takes whatever is made from it.
// Calls block and throw Error, and may come from any thread.
class Attachments {
public:
    explicit Attachments(const std::filesystem::path& history) : folder_(history.parent_path() / "attachments") {}

    // The content is whole and on the disk when it returns.
    Hold add(std::string_view content) const;
    std::filesystem::path original(const std::string& hash) const { return fileOf(hash, "original"); }
    std::filesystem::path fileOf(const std::string& hash, const std::string& name) const;
    const std::filesystem::path& folder() const { return folder_; }

    // Deletes it, with all that was made from it, unless it is held or `isUsed`.
    void discard(const std::string& hash, const std::function<bool()>& isUsed) const;
    // Those that a process has held and not let go of, perhaps because it was killed.
    std::vector<std::string> everHeld() const;

private:
    std::filesystem::path folder_;
};

bool isAttachmentHash(const std::string& name);

// Writes all of it or nothing. Throws Error.
void writeWhole(const std::filesystem::path& file, std::string_view content);

}  // namespace dray::app
