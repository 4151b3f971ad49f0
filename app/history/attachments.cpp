#include "app/history/attachments.h"

#include <QCryptographicHash>
#include <QDir>
#include <QLockFile>
#include <QSaveFile>
#include <algorithm>

#include "app/history/conversation.h"
#include "app/settings/folders.h"
#include "inference/core/error.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

constexpr size_t kHashLength = 64;
constexpr int kGuardMilliseconds = 5000;

// Null if it stays taken. Only the end of its process makes a lock stale.
std::unique_ptr<QLockFile> lockAt(const fs::path& file, int milliseconds = 0) {
    auto lock = std::make_unique<QLockFile>(QString::fromStdString(file.string()));
    lock->setStaleLockTime(0);
    return lock->tryLock(milliseconds) ? std::move(lock) : nullptr;
}

// Taking a hold and deleting exclude one another.
std::unique_ptr<QLockFile> guard(const fs::path& folder) { return lockAt(folder / "lock", kGuardMilliseconds); }

std::vector<std::string> holdsIn(const fs::path& folder, const std::string& hash) {
    std::vector<std::string> names;
    const QDir holds(QString::fromStdString((folder / "holds").string()));
    for (const QString& name : holds.entryList({QString::fromStdString(hash) + "*"}, QDir::Files)) {
        names.push_back(name.toStdString());
    }
    return names;
}

}  // namespace

bool isAttachmentHash(const std::string& name) {
    return name.size() == kHashLength && name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

void writeWhole(const fs::path& file, std::string_view content) {
    QSaveFile out(QString::fromStdString(file.string()));
    // When the disk fills, Qt writes less than it was given, and notes no error.
    const QByteArrayView bytes(content);
    if (out.open(QIODevice::WriteOnly) && out.write(bytes.data(), bytes.size()) == bytes.size() && out.commit()) return;
    fail(Fault::Io, "Cannot write {}. Check its folder's permissions and the disk's free space.", file.string());
}

fs::path Attachments::fileOf(const std::string& hash, const std::string& name) const {
    if (!isAttachmentHash(hash)) fail(Fault::BadFile, "The history names an attachment that cannot exist.");
    return folder_ / hash / name;
}

Hold Attachments::add(std::string_view content) const {
    Hold hold{QCryptographicHash::hash(QByteArrayView(content), QCryptographicHash::Sha256).toHex().toStdString()};
    const fs::path lock = folder_ / "holds" / (hold.hash + "-" + newId());
    for (const fs::path& inner : {folder_, lock.parent_path(), lock}) makeFolderFor(inner);
    if (const auto alone = guard(folder_)) hold.lock = lockAt(lock);
    if (!hold.lock) {
        fail(Fault::Io, "Cannot write in {}. Check its permissions and the disk's free space.", folder_.string());
    }
    // Even if it is there: attaching a file again mends a copy that has been damaged.
    makeFolderFor(original(hold.hash));
    writeWhole(original(hold.hash), content);
    return hold;
}

void Attachments::discard(const std::string& hash, const std::function<bool()>& isUsed) const {
    const auto alone = isAttachmentHash(hash) ? guard(folder_) : nullptr;
    if (!alone) return;
    // In this order, because a message is saved before its hold is let go.
    const auto isLive = [this](const std::string& name) { return !lockAt(folder_ / "holds" / name); };
    if (std::ranges::any_of(holdsIn(folder_, hash), isLive) || isUsed()) return;
    std::error_code ignored;
    fs::remove_all(folder_ / hash, ignored);
}

std::vector<std::string> Attachments::everHeld() const {
    std::vector<std::string> hashes = holdsIn(folder_, "");
    for (std::string& name : hashes) name.resize(kHashLength);
    return hashes;
}

}  // namespace dray::app
