#include "inference/vision/resize.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace dray {
namespace {

constexpr int kChannels = 3;
constexpr int kFractionBits = 22;  // of Pillow's fixed-point weights

double cubic(double distance, double a) {
    const double x = std::abs(distance);
    if (x < 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

double sinc(double x) { return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi); }

double weightAt(Filter filter, double x) {
    if (filter == Filter::Bilinear) return std::max(0.0, 1 - std::abs(x));
    if (filter == Filter::Bicubic) return cubic(x, -0.5);
    return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0;
}

// What one pixel of the result is mixed from. The filter widens when the picture shrinks.
struct Taps {
    Taps(int index, int from, int to, Filter filter) {
        const double scale = static_cast<double>(from) / to;
        const double stretch = std::max(scale, 1.0);
        const double reach = (filter == Filter::Bilinear ? 1 : filter == Filter::Bicubic ? 2 : 3) * stretch;
        const double centre = (index + 0.5) * scale;
        first = std::max(0, static_cast<int>(std::floor(centre - reach + 0.5)));
        const int end = std::min(from, static_cast<int>(std::floor(centre + reach + 0.5)));
        std::vector<double> exact;
        double total = 0;
        for (int at = first; at < end; ++at) {
            total += exact.emplace_back(weightAt(filter, (at - centre + 0.5) * (1 / stretch)));
        }
        for (const double weight : exact) {
            weights.push_back(static_cast<int32_t>(std::lround(weight / total * (1 << kFractionBits))));
        }
    }

    int first = 0;
    std::vector<int32_t> weights;
};

uint8_t byteOf(int32_t sum) {
    return static_cast<uint8_t>(std::clamp((sum + (1 << (kFractionBits - 1))) >> kFractionBits, 0, 255));
}

// A black picture, while it may still be written to.
struct Canvas {
    explicit Canvas(Size size) : picture{size, int64_t{size.width} * kChannels} {
        const auto owner = std::make_shared<std::vector<uint8_t>>(picture.stride * size.height);
        bytes = owner->data();
        picture.pixels = {owner, bytes};
    }
    uint8_t* row(int y) const { return bytes + y * picture.stride; }

    Picture picture;
    uint8_t* bytes;
};

Picture withWidth(const Picture& picture, int width, Filter filter, const Control& control) {
    if (width == picture.size.width) return picture;
    std::vector<Taps> columns;
    columns.reserve(width);
    for (int x = 0; x < width; ++x) columns.emplace_back(x, picture.size.width, width, filter);
    const Canvas canvas({width, picture.size.height});
    for (int y = 0; y < picture.size.height; ++y) {
        control.throwIfStopped();
        uint8_t* out = canvas.row(y);
        for (const Taps& taps : columns) {
            const uint8_t* pixel = picture.row(y) + int64_t{taps.first} * kChannels;
            std::array<int32_t, kChannels> sums{};
            for (const int32_t weight : taps.weights) {
                sums = {sums[0] + weight * pixel[0], sums[1] + weight * pixel[1], sums[2] + weight * pixel[2]};
                pixel += kChannels;
            }
            out = std::ranges::transform(sums, out, byteOf).out;
        }
    }
    return canvas.picture;
}

Picture withHeight(const Picture& picture, int height, Filter filter, const Control& control) {
    if (height == picture.size.height) return picture;
    const Canvas canvas({picture.size.width, height});
    std::vector<int32_t> sums(canvas.picture.stride);
    for (int y = 0; y < height; ++y) {
        control.throwIfStopped();
        const Taps taps(y, picture.size.height, height, filter);
        std::ranges::fill(sums, 0);
        int source = taps.first;
        for (const int32_t weight : taps.weights) {
            const uint8_t* bytes = picture.row(source++);
            for (int32_t& sum : sums) sum += weight * *bytes++;
        }
        std::ranges::transform(sums, canvas.row(y), byteOf);
    }
    return canvas.picture;
}

// PyTorch's four neighbours, whatever the scale. Those past an edge repeat it.
struct Neighbours {
    Neighbours(int index, int from, int to, TableFilter filter) {
        const bool bicubic = filter == TableFilter::Bicubic;
        const double centre = bicubic ? (index + 0.5) * from / to - 0.5 : index * (from - 1.0) / std::max(to - 1, 1);
        for (size_t i = 0; i < places.size(); ++i) {
            const double place = std::floor(centre) + static_cast<double>(i) - 1;
            places[i] = std::clamp(static_cast<int>(place), 0, from - 1);
            weights[i] = bicubic ? cubic(place - centre, -0.75) : weightAt(Filter::Bilinear, place - centre);
        }
    }

    std::array<int, 4> places{};
    std::array<double, 4> weights{};
};

}  // namespace

// Each pass rounds, so their order shows. Pillow 13 shortens first if that takes off over twice as much.
Picture resized(const Picture& picture, Size size, Filter filter, const Control& control) {
    if (picture.size.height - size.height > 2 * std::max<int64_t>(0, picture.size.width - size.width)) {
        return withWidth(withHeight(picture, size.height, filter, control), size.width, filter, control);
    }
    return withHeight(withWidth(picture, size.width, filter, control), size.height, filter, control);
}

Picture cropped(const Picture& picture, int left, int top, Size size) {
    return {size, picture.stride, {picture.pixels, picture.row(top) + int64_t{left} * kChannels}};
}

Picture padded(const Picture& picture, Size size) {
    if (size == picture.size) return picture;
    const Canvas canvas(size);
    for (int y = 0; y < picture.size.height; ++y) {
        std::copy_n(picture.row(y), picture.size.width * kChannels, canvas.row(y));
    }
    return canvas.picture;
}

void interpolateCell(std::span<const float> table, Size from, Size to, int column, int row, std::span<float> cell,
                     TableFilter filter) {
    const Neighbours across(column, from.width, to.width, filter);
    const Neighbours down(row, from.height, to.height, filter);
    std::ranges::fill(cell, 0);
    for (size_t y = 0; y < down.places.size(); ++y) {
        for (size_t x = 0; x < across.places.size(); ++x) {
            const auto weight = static_cast<float>(down.weights[y] * across.weights[x]);
            if (weight == 0) continue;
            const float* source = &table[(down.places[y] * from.width + across.places[x]) * cell.size()];
            for (float& value : cell) value += weight * *source++;
        }
    }
}

}  // namespace dray
