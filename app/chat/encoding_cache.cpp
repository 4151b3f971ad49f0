#include "app/chat/encoding_cache.h"

#include <QDateTime>
#include <QDirIterator>
#include <algorithm>

#include "app/settings/picture_detail.h"
#include "inference/core/error.h"

namespace dray::app {

std::filesystem::path EncodingCache::fileFor(const Attachment& picture, const Vision& vision) const {
    return attachments_.fileOf(picture.hash, fmt::format("{}-{}.rows", vision.fingerprint, nameOf(picture.detail)));
}

std::shared_ptr<const EncodedPicture> EncodingCache::find(const Attachment& picture, const Vision& vision) const {
    EncodedPicture encoded{vision.layout(picture.size, picture.detail)};
    const qint64 values = qint64{encoded.layout.rows()} * vision.width;
    const qint64 bytes = values * qint64{sizeof(float)};
    QFile file(fileFor(picture, vision));
    if (!file.open(QIODevice::ReadOnly) || file.size() != bytes) return nullptr;
    encoded.rows.resize(values);
    if (file.read(reinterpret_cast<char*>(encoded.rows.data()), bytes) != bytes) return nullptr;
    file.setFileTime(QDateTime::currentDateTimeUtc(), QFileDevice::FileModificationTime);
    return std::make_shared<const EncodedPicture>(std::move(encoded));
}

void EncodingCache::keep(const Attachment& picture, const Vision& vision, const EncodedPicture& encoded) const {
    const std::string_view bytes(reinterpret_cast<const char*>(encoded.rows.data()),
                                 encoded.rows.size() * sizeof(float));
    makeRoom(bytes.size());
    try {
        writeWhole(fileFor(picture, vision), bytes);
    } catch (const Error&) {
        return;  // it can be made again
    }
}

void EncodingCache::makeRoom(uint64_t bytes) const {
    QFileInfoList files;
    QDirIterator walk(QString::fromStdString(attachments_.folder().string()), {"*.rows"}, QDir::Files,
                      QDirIterator::Subdirectories);
    while (walk.hasNext()) files << walk.nextFileInfo();
    std::sort(files.begin(), files.end(),
              [](const QFileInfo& a, const QFileInfo& b) { return a.lastModified() > b.lastModified(); });
    for (const QFileInfo& file : std::as_const(files)) {
        bytes += file.size();
        if (bytes > mostBytes_) QFile::remove(file.filePath());
    }
}

}  // namespace dray::app
