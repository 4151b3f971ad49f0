#include "app/chat/stored_picture.h"

#include <QBuffer>
#include <QFile>

#include "app/pictures/decode.h"
#include "inference/core/error.h"

namespace dray::app {
namespace {

constexpr QSize kThumbnailBound(640, 640);
constexpr const char* kThumbnailFile = "thumbnail.png";

QByteArray bytesOf(const Attachments& attachments, const std::string& hash, const std::string& name) {
    QFile file(attachments.original(hash));
    if (!file.open(QIODevice::ReadOnly)) {
        fail(Fault::Io, "Dray's copy of {} cannot be read from {}: {}. Attaching the picture again restores it.", name,
             attachments.folder().string(), file.errorString().toStdString());
    }
    return file.readAll();
}

}  // namespace

StoredPicture storePicture(const Attachments& attachments, const QByteArray& bytes, const std::string& name) {
    const Size size = inspectPicture(bytes, name).size;
    QBuffer thumbnail;
    decodeImage(bytes, name, kThumbnailBound).save(&thumbnail, "png");
    Hold hold = attachments.add({bytes.constData(), static_cast<size_t>(bytes.size())});
    writeWhole(attachments.fileOf(hold.hash, kThumbnailFile), thumbnail.data().toStdString());
    return {{hold.hash, name, size}, std::move(hold)};
}

Picture pixelsOf(const Attachments& attachments, const Attachment& picture) {
    return decodePicture(bytesOf(attachments, picture.hash, picture.name), picture.name);
}

QImage imageOf(const Attachments& attachments, const std::string& hash, QSize bound) {
    return decodeImage(bytesOf(attachments, hash, "the picture"), "The picture", bound);
}

QImage thumbnailOf(const Attachments& attachments, const std::string& hash) {
    const QImage kept(QString::fromStdString(attachments.fileOf(hash, kThumbnailFile).string()), "png");
    return kept.isNull() ? imageOf(attachments, hash, kThumbnailBound) : kept;
}

}  // namespace dray::app
