#include "ui/models/attachment_reader.h"

#include <QBuffer>
#include <QDir>

#include "app/chat/stored_picture.h"
#include "app/documents/document.h"
#include "app/pictures/decode.h"
#include "app/settings/folders.h"
#include "ui/models/offering.h"

namespace dray::ui {
namespace {

// Any other JSON file is a document.
bool standsForCheckpoint(const QFileInfo& file) {
    return (file.fileName() == "config.json" || file.fileName().endsWith(".safetensors.index.json")) &&
           !file.dir().entryList({"*.safetensors"}).isEmpty();
}

}  // namespace

std::optional<StoredPart> attachFile(const app::Attachments& attachments, const QString& path) {
    constexpr int kOpeningBytes = 64;
    const QFileInfo info(path);
    QFile file(path);
    const bool readable = info.isFile() && !app::isHistoryFile(path.toStdString()) && file.open(QIODevice::ReadOnly);
    const QByteArray opening = readable ? file.read(kOpeningBytes) : "";
    if (info.isDir() || opening.startsWith("GGUF") || standsForCheckpoint(info)) return std::nullopt;
    const std::string name = info.fileName().toStdString();
    if (app::looksLikePicture(opening) || isNamedAsPicture(QUrl::fromLocalFile(path))) {
        return attachPicture(attachments, name, app::readPictureFile(path.toStdString()));
    }
    return attachDocument(attachments, name, app::readDocumentFile(path.toStdString()));
}

StoredPart attachPicture(const app::Attachments& attachments, const std::string& name, const QByteArray& bytes) {
    app::StoredPicture stored = app::storePicture(attachments, bytes, name);
    return {{.kind = app::Part::Kind::Picture, .attachment = stored.picture}, std::move(stored.hold)};
}

StoredPart attachPixels(const app::Attachments& attachments, const std::string& name, const QImage& image) {
    QBuffer png;
    image.save(&png, "png");
    return attachPicture(attachments, name, png.data());
}

StoredPart attachDocument(const app::Attachments& attachments, const std::string& name, std::string_view bytes) {
    std::string text = app::readDocument(bytes, name);
    app::Hold hold = attachments.add(bytes);
    return {{app::Part::Kind::Document, std::move(text), {hold.hash, name}}, std::move(hold)};
}

}  // namespace dray::ui
