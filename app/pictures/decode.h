#pragma once

#include <QByteArray>
#include <QImage>
#include <filesystem>
#include <string>

#include "inference/vision/picture.h"

// The one decoder of pictures. It goes by content, needs no QGuiApplication, and may run on any thread. A failure is an
// Error that starts from `name`: Fault::BadFile if the picture is damaged, and Unsupported if it is foreign or too big.
namespace dray::app {

constexpr int64_t kMaxPicturePixels = int64_t{16384} * 12288;  // the largest that "200 megapixel" cameras give
constexpr int kMaxPictureSide = 100'000;
constexpr int64_t kMaxPictureBytes = int64_t{1} << 30;

struct PictureHeader {
    std::string format;  // "jpeg", "png", "webp", "gif", "bmp", "tiff", "heic" or "avif", which is also an extension
    Size size;           // upright
};

// Whether the first 64 bytes are those of a format that Dray reads.
bool looksLikePicture(const QByteArray& bytes);

// Quick, whatever the size. Only decoding finds all damage.
PictureHeader inspectPicture(const QByteArray& bytes, const std::string& name);

// Upright, and on white where it was transparent. Of several frames or pages, the first. If `bound` is given, it is
// shrunk to fit within that.
QImage decodeImage(const QByteArray& bytes, const std::string& name, QSize bound = {});
Picture decodePicture(const QByteArray& bytes, const std::string& name);

// Refuses, before reading it all, a file that is too long or does not start as a picture.
QByteArray readPictureFile(const std::filesystem::path& path);

}  // namespace dray::app
