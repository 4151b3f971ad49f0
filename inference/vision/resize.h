#pragma once

#include <span>

#include "inference/core/control.h"
#include "inference/vision/picture.h"

// The makers scale pictures with Pillow and tables of positions with PyTorch, whose filters differ.
namespace dray {

enum class Filter { Bilinear, Bicubic, Lanczos };
// The bilinear one maps the corner cells onto each other.
enum class TableFilter { Bicubic, AlignedBilinear };

// Pillow's Image.resize, to the byte.
Picture resized(const Picture& picture, Size size, Filter filter, const Control& control = {});

// It shares the picture's pixels.
Picture cropped(const Picture& picture, int left, int top, Size size);
// With black to the right and below.
Picture padded(const Picture& picture, Size size);

// One cell of what PyTorch's `interpolate` makes of a table. The table's cells go row by row, and each is as
// long as `cell`.
void interpolateCell(std::span<const float> table, Size from, Size to, int column, int row, std::span<float> cell,
                     TableFilter filter = TableFilter::Bicubic);

}  // namespace dray
