#include "app/pictures/canvas.h"

#include <algorithm>
#include <cstring>
#include <new>

namespace dray::app::pictures {
namespace {

constexpr int kBandRows = 32;

template <typename Blend>
void dropFourth(const uint8_t* from, uint8_t* to, int count, Blend blend) {
    for (int x = 0; x < count; ++x, from += 4, to += 3) {
        for (int channel = 0; channel < 3; ++channel) to[channel] = static_cast<uint8_t>(blend(from[channel], from[3]));
    }
}

// These round as Pillow does.
void convertRow(Canvas::Pixels pixels, const uint8_t* from, uint8_t* to, int count) {
    switch (pixels) {
        case Canvas::Pixels::Rgb: std::copy_n(from, count * 3, to); return;
        case Canvas::Pixels::Rgba:
            return dropFourth(from, to, count, [](int c, int alpha) { return (c * alpha + 127) / 255 + 255 - alpha; });
        case Canvas::Pixels::PremultipliedRgba:
            return dropFourth(from, to, count, [](int c, int alpha) { return std::min(c + 255 - alpha, 255); });
        case Canvas::Pixels::InvertedCmyk:
            return dropFourth(from, to, count, [](int c, int white) { return (c * white + 127) / 255; });
    }
}

}  // namespace

Canvas::Canvas(const Stored& stored, Pixels pixels)
    : stored_(stored),
      pixels_(pixels),
      image_(stored.upright().width, stored.upright().height, QImage::Format_RGB888),
      band_(static_cast<size_t>(stored.size.width) * 3 * kBandRows) {
    if (image_.isNull()) throw std::bad_alloc();
}

void Canvas::addRow(const uint8_t* row) {
    const int width = stored_.size.width;
    const int inBand = added_++ % kBandRows;
    uint8_t* to = stored_.turn ? &band_[static_cast<size_t>(inBand) * width * 3] : image_.scanLine(added_ - 1);
    convertRow(pixels_, row, to, width);
    if (stored_.turn && (inBand + 1 == kBandRows || added_ == stored_.size.height)) placeBand(inBand + 1);
}

// Qt's turns mirror and flip first, and then rotate clockwise.
void Canvas::placeBand(int rows) {
    const bool rotates = stored_.turn.testFlag(QImageIOHandler::TransformationRotate90);
    const bool backwards = stored_.turn.testFlag(QImageIOHandler::TransformationMirror);
    const bool upwards = stored_.turn.testFlag(QImageIOHandler::TransformationFlip) != rotates;
    const int64_t width = stored_.size.width;
    const int64_t columnStep = rotates ? image_.bytesPerLine() : 3;
    const int64_t rowStep = rotates ? 3 : image_.bytesPerLine();
    uint8_t* const bits = image_.bits();
    for (int64_t x = 0; x < width; ++x) {
        uint8_t* column = bits + (backwards ? width - 1 - x : x) * columnStep;
        for (int row = 0, y = added_ - rows; row < rows; ++row, ++y) {
            std::memcpy(column + (upwards ? stored_.size.height - 1 - y : y) * rowStep, &band_[(row * width + x) * 3],
                        3);
        }
    }
}

}  // namespace dray::app::pictures
