#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "inference/core/control.h"
#include "inference/graph/graph.h"
#include "inference/vision/picture.h"

namespace dray {

// A square of a view, which is a picture as the encoder takes it.
struct Patch {
    const Picture& view;
    Size grid;  // in patches
    int column;
    int row;
};

// A tensor that the host fills for each patch.
struct PatchInput {
    using Fill = std::function<void(const Patch& patch, std::span<const float> table, std::span<float> row)>;
    Value value;
    Fill fill;
    std::optional<Weight> table;  // it stays in RAM, as floats
};

// All that an encoder does to a picture.
struct EncoderDescription {
    std::function<PictureLayout(Size picture, Detail detail)> layout;
    // A view for each of the layout's runs, a whole number of cells wide and high.
    std::function<std::vector<Picture>(const Picture& picture, Detail detail, const Control& control)> views;
    PictureMarks marks;
    // The architectures that read it, if only some do. Models of different families often have the same width.
    std::vector<std::string_view> readers;

    int patchSide = 0;    // in pixels
    int cellSide = 0;     // in patches; a cell's patches become one token
    int mostPatches = 0;  // in a view
    // Its rows are a view's patches, cell after cell. The head takes a cell as one row, and gives the token.
    Graph graph;
    std::vector<PatchInput> inputs;
};

}  // namespace dray
