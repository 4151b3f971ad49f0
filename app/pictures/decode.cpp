#include "app/pictures/decode.h"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "app/pictures/codec.h"
#include "inference/core/units.h"

namespace dray::app {
namespace {

using pictures::Kind;
using pictures::Stored;

template <typename Work>
auto naming(const std::string& name, Work work) {
    try {
        return work();
    } catch (const Error& error) {
        fail(error.fault(), "{} {}", name, error.what());
    } catch (const std::bad_alloc&) {
        fail(Fault::OutOfMemory, "{} does not fit in the memory that is free. Close other programs, or shrink it.",
             name);
    }
}

Kind readableKindOf(const QByteArray& bytes) {
    if (bytes.isEmpty()) fail(Fault::BadFile, "is empty.");
    const Kind kind = pictures::kindOf(pictures::viewOf(bytes));
    if (kind.codec != nullptr) return kind;
    fail(Fault::Unsupported, "is {}. Dray reads JPEG, PNG, WebP, GIF, BMP, TIFF, HEIC and AVIF pictures.",
         kind.description.empty() ? "not a picture of a known format" : kind.description);
}

Stored inspectWithinLimits(const QByteArray& bytes, const Kind& kind) {
    const Stored stored = kind.codec->inspect(bytes);
    const auto [width, height] = stored.upright();
    if (width <= 0 || height <= 0) pictures::failDamaged("it has no pixels");
    if (int64_t{width} * height > kMaxPicturePixels || std::max(width, height) > kMaxPictureSide) {
        fail(Fault::Unsupported,
             "is {} x {} pixels. Dray reads up to 200 megapixels, and {} pixels a side. Shrink or crop it.", width,
             height, kMaxPictureSide);
    }
    return stored;
}

QImage shrunk(QImage image, QSize size) {
    // Smooth scaling first copies the whole, so a vast picture is thinned out beforehand.
    constexpr qsizetype kVastBytes = 100 << 20;
    constexpr int kSamples = 4;
    if (image.sizeInBytes() > kVastBytes && image.width() > size.width() * kSamples)
        image = image.scaled(size * kSamples);
    image = image.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    if (image.isNull()) throw std::bad_alloc();
    return image;
}

}  // namespace

bool looksLikePicture(const QByteArray& bytes) { return pictures::kindOf(pictures::viewOf(bytes)).codec != nullptr; }

PictureHeader inspectPicture(const QByteArray& bytes, const std::string& name) {
    return naming(name, [&] {
        const Kind kind = readableKindOf(bytes);
        return PictureHeader{std::string(kind.format), inspectWithinLimits(bytes, kind).upright()};
    });
}

QImage decodeImage(const QByteArray& bytes, const std::string& name, QSize bound) {
    return naming(name, [&] {
        const Kind kind = readableKindOf(bytes);
        const Stored stored = inspectWithinLimits(bytes, kind);
        const QSize whole(stored.upright().width, stored.upright().height);
        if (bound.isEmpty() || whole.boundedTo(bound) == whole) return kind.codec->decode(bytes, stored, 1);
        const QSize size = whole.scaled(bound, Qt::KeepAspectRatio).expandedTo({1, 1});
        const int shrink = std::min(whole.width() / size.width(), whole.height() / size.height());
        return shrunk(kind.codec->decode(bytes, stored, shrink), size);
    });
}

Picture decodePicture(const QByteArray& bytes, const std::string& name) {
    const auto image = std::make_shared<const QImage>(decodeImage(bytes, name));
    return {{image->width(), image->height()}, image->bytesPerLine(), {image, image->constBits()}};
}

QByteArray readPictureFile(const std::filesystem::path& path) {
    namespace fs = std::filesystem;
    return naming(path.string(), [&] {
        std::error_code error;
        const fs::file_type type = fs::status(path, error).type();
        if (type == fs::file_type::not_found) fail(Fault::BadRequest, "does not exist.");
        if (error) fail(Fault::BadFile, "cannot be read: {}.", error.message());
        if (type == fs::file_type::directory) fail(Fault::BadRequest, "is a folder, not a picture.");
        if (type != fs::file_type::regular)
            fail(Fault::BadRequest, "is a pipe or a device. Save the picture as a file.");

        // QFile would lose a name that is not UTF-8.
        std::ifstream file(path, std::ios::binary);
        const auto read = [&](int64_t count) {
            QByteArray bytes(count, Qt::Uninitialized);
            if (!file.seekg(0).read(bytes.data(), count)) {
                fail(Fault::BadFile, "cannot be read: {}.", std::generic_category().message(errno));
            }
            return bytes;
        };
        const auto size = static_cast<int64_t>(fs::file_size(path, error));
        if (error) fail(Fault::BadFile, "cannot be read: {}.", error.message());
        readableKindOf(read(std::min<int64_t>(size, 4096)));
        if (size > kMaxPictureBytes) {
            fail(Fault::Unsupported, "takes {}. Dray reads pictures of up to {}.", describeBytes(size),
                 describeBytes(kMaxPictureBytes));
        }
        return read(size);
    });
}

}  // namespace dray::app
