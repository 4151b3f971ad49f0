#include "app/exchange/bundle.h"

#include <zip.h>

#include <algorithm>
#include <utility>

#include "inference/core/error.h"
#include "inference/core/units.h"

namespace dray::app {
namespace {

constexpr uint64_t kPieceBytes = 256 << 10;
constexpr uint64_t kMostJsonBytes = 8 * kGiB;

}  // namespace

Bundle::Bundle(const std::filesystem::path& path) : file_(path), archive_(nullptr, zip_discard) {
    if (file_.readText(0, 2) == "PK") {
        openArchive();
    } else {
        documents_.push_back({path.filename(), file_.size()});
    }
    uint64_t left = kMostJsonBytes;
    for (const Member& document : documents_) {
        if (document.bytes > left) {
            fail(Fault::Unsupported, "{} holds more than {} of JSON, which is the limit.", path.string(),
                 describeBytes(kMostJsonBytes));
        }
        left -= document.bytes;
    }
}

void Bundle::openArchive() {
    archive_.reset(zip_open(file_.path().c_str(), ZIP_RDONLY, nullptr));
    if (!archive_) failAsDamaged("its list of files cannot be read");
    const auto count = static_cast<uint64_t>(zip_get_num_entries(archive_.get(), 0));
    for (uint64_t index = 0; index < count; ++index) {
        zip_stat_t entry;
        if (zip_stat_index(archive_.get(), index, 0, &entry) != 0) failAsDamaged(zip_strerror(archive_.get()));
        const std::string path = entry.name;
        members_.push_back({path.substr(path.find_last_of("/\\") + 1), entry.size, index});
    }
    std::ranges::sort(members_, {}, &Member::name);

    // A Mac adds a file named ._NAME for each.
    const auto isJson = [](const Member& member) { return member.name.ends_with(".json") && member.name[0] != '.'; };
    const auto isChatGpts = [&](const Member& member) {
        return isJson(member) && member.name.starts_with("conversations");
    };
    std::ranges::copy_if(members_, std::back_inserter(documents_), isChatGpts);
    if (documents_.empty() && std::ranges::count_if(members_, isJson) == 1) {
        documents_.push_back(*std::ranges::find_if(members_, isJson));
    }
    if (documents_.empty()) {
        fail(Fault::BadFile, "{} has no conversations.json. If there is another ZIP file inside it, import that one.",
             file_.path().string());
    }
}

std::optional<Bundle::Member> Bundle::startingWith(const std::string& prefix) const {
    const auto found = std::ranges::lower_bound(members_, prefix, {}, &Member::name);
    return found != members_.end() && found->name.starts_with(prefix) ? std::optional(*found) : std::nullopt;
}

std::string Bundle::describe(const Member& member) const {
    return archive_ ? fmt::format("{} in {}", member.name, file_.path().string()) : file_.path().string();
}

void Bundle::read(const Member& member, const OnBytes& onBytes) const {
    if (!archive_) {
        for (uint64_t at = 0; at < member.bytes; at += kPieceBytes) onBytes(file_.readText(at, kPieceBytes));
        return;
    }
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> packed(zip_fopen_index(archive_.get(), member.index, 0),
                                                                   zip_fclose);
    if (!packed) {
        fail(Fault::Unsupported, "{} cannot be unpacked: {}. Unpack it with another program.", describe(member),
             zip_strerror(archive_.get()));
    }
    std::string piece(kPieceBytes, '\0');
    for (uint64_t left = member.bytes;;) {
        const zip_int64_t count = zip_fread(packed.get(), piece.data(), piece.size());
        if (count < 0) failAsDamaged(zip_file_strerror(packed.get()));
        if (count == 0) return;
        if (std::cmp_greater(count, left)) failAsDamaged("a file is longer than it is said to be");
        left -= count;
        onBytes(std::string_view(piece).substr(0, count));
    }
}

void Bundle::failAsDamaged(const char* cause) const {
    fail(Fault::BadFile, "{} is a ZIP file that is damaged or cut short ({}). Download it again.",
         file_.path().string(), cause);
}

}  // namespace dray::app
