#include "ui/models/offering.h"

#include <QFileInfo>
#include <QMimeData>
#include <QRegularExpression>
#include <algorithm>

#include "app/pictures/decode.h"

namespace dray::ui {
namespace {

const QStringList kPictureSuffixes = {"jpg", "jpeg", "png",  "webp", "gif", "bmp",
                                      "tif", "tiff", "heic", "heif", "avif"};

QString suffixOf(const QUrl& url) { return QFileInfo(url.fileName()).suffix().toLower(); }

QList<QUrl> filesIn(const QMimeData& data) {
    QList<QUrl> urls = data.urls();
    urls.removeIf([](const QUrl& url) { return !url.isLocalFile(); });
    return urls;
}

// Chromium offers a dragged picture as a file of no type. A lossless form comes first.
QStringList pictureFormatsIn(const QMimeData& data) {
    QStringList formats = data.formats().filter(QRegularExpression("^(image/|application/octet-stream)"));
    if (formats.removeOne("image/png")) formats.prepend("image/png");
    return formats;
}

QByteArray contentOf(const QUrl& dataUrl) {
    const QByteArray text = dataUrl.toEncoded();
    const qsizetype comma = text.indexOf(',');
    const QByteArray content = QByteArray::fromPercentEncoding(text.mid(comma + 1));
    return text.left(comma).endsWith(";base64") ? QByteArray::fromBase64(content) : content;
}

}  // namespace

bool isNamedAsPicture(const QUrl& url) { return url.scheme() == "data" || kPictureSuffixes.contains(suffixOf(url)); }

bool isNamedAsModel(const QUrl& url) { return QStringList{"gguf", "safetensors"}.contains(suffixOf(url)); }

bool Offering::hasAny(const QMimeData& data) { return data.hasUrls() || seemsPicture(data); }

bool Offering::seemsPicture(const QMimeData& data) {
    if (std::ranges::any_of(data.urls(), isNamedAsPicture)) return true;
    return filesIn(data).isEmpty() && (data.hasImage() || !pictureFormatsIn(data).isEmpty());
}

std::optional<Offering> Offering::pasted(const QMimeData& data) {
    constexpr int kMostTyped = 20'000;  // characters; the box lays out all that it holds
    if (!filesIn(data).isEmpty()) return of(data);
    // A spreadsheet's cells come with a picture of them, and a browser's picture may come with its address.
    const QString text = data.text();
    const bool wordless = QRegularExpression(R"(\A\s*+((https?|data|blob):\S++\s*+)?\z)").match(text).hasMatch();
    if (wordless && (data.hasImage() || !data.formats().filter("image/").isEmpty())) return of(data);
    return text.size() > kMostTyped ? std::optional(Offering{.text = text}) : std::nullopt;
}

Offering Offering::of(const QMimeData& data) {
    if (const QList<QUrl> files = filesIn(data); !files.isEmpty()) return {.files = files};
    QByteArray foreign;
    for (const QString& format : pictureFormatsIn(data)) {
        const QByteArray bytes = data.data(format);
        if (app::looksLikePicture(bytes)) return {.bytes = bytes};
        if (foreign.isEmpty() && format.startsWith("image/")) foreign = bytes;
    }
    if (const auto image = data.imageData().value<QImage>(); !image.isNull()) return {.image = image};
    if (!foreign.isEmpty()) return {.bytes = foreign};  // for the decoder to explain
    const QUrl link = data.urls().value(0);
    return link.scheme() == "data" ? Offering{.bytes = contentOf(link)} : Offering{.link = link};
}

}  // namespace dray::ui
