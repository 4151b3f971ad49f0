#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "inference/platform/file.h"

struct zip;

namespace dray::app {

// The file that is being imported: JSON, or a ZIP that has some. Nothing is unpacked to the disk. Calls throw Error.
class Bundle {
public:
    struct Member {
        std::string name;  // without its folder
        uint64_t bytes = 0;
        uint64_t index = 0;
    };
    using OnBytes = std::function<void(std::string_view)>;

    explicit Bundle(const std::filesystem::path& path);

    // Those that may hold conversations. There is at least one.
    const std::vector<Member>& documents() const { return documents_; }
    std::optional<Member> startingWith(const std::string& prefix) const;
    // For messages.
    std::string describe(const Member& member) const;
    // A piece at a time, and never more than `member.bytes`.
    void read(const Member& member, const OnBytes& onBytes) const;

private:
    void openArchive();
    [[noreturn]] void failAsDamaged(const char* cause) const;

    File file_;
    std::unique_ptr<zip, void (*)(zip*)> archive_;
    std::vector<Member> members_;  // by name
    std::vector<Member> documents_;
};

}  // namespace dray::app
