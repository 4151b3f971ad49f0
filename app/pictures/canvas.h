#pragma once

#include <vector>

#include "app/pictures/codec.h"

namespace dray::app::pictures {

// Takes a picture's rows as they are stored, from the top, and lays them upright on white. So a decoder that gives a
// row at a time needs no copy of the whole.
class Canvas {
public:
    enum class Pixels { Rgb, Rgba, PremultipliedRgba, InvertedCmyk };

    Canvas(const Stored& stored, Pixels pixels);

    void addRow(const uint8_t* row);
    // Once every row is in.
    const QImage& image() const { return image_; }

private:
    void placeBand(int rows);

    Stored stored_;
    Pixels pixels_;
    QImage image_;
    std::vector<uint8_t> band_;  // rows wait here, as turning them one by one would miss the cache at every pixel
    int added_ = 0;
};

}  // namespace dray::app::pictures
