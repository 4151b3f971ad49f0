#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace dray {

struct Size {
    int width = 0;
    int height = 0;

    bool operator==(const Size&) const = default;
};

// Upright and opaque, with three bytes a pixel: red, green and blue.
struct Picture {
    Size size;
    int64_t stride = 0;                     // bytes from one row to the next
    std::shared_ptr<const uint8_t> pixels;  // it may share the ownership of a decoder's image

    const uint8_t* row(int y) const { return pixels.get() + y * stride; }
};

// How finely a model looks. Full is as its makers do, and each step down costs about a quarter of the tokens.
enum class Detail { Low, Medium, Full };

// What a picture becomes in a prompt: runs of the encoder's rows, with the model's markers between them.
struct PictureLayout {
    struct Run {
        std::string before;
        int rows = 0;
        int columns = 1;  // of the grid that they fill, line after line
    };

    Size seen;  // the size that the picture is scaled to
    std::vector<Run> runs;
    std::string after;

    // The tokens that it costs, but for the few that its markers take.
    int rows() const {
        int count = 0;
        for (const Run& run : runs) count += run.rows;
        return count;
    }
};

// How a chat template marks a picture's place.
struct PictureMarks {
    std::string placeholder;  // what the template writes for a part of the type "image", and the layout replaces
    // What goes round a layout where the template knows no pictures.
    std::string opening;
    std::string closing;
};

struct EncodedPicture {
    PictureLayout layout;
    std::vector<float> rows;  // layout.rows() of them, each as wide as the language model takes
};

// One of them, in a prompt.
struct PictureRow {
    const float* values = nullptr;
    int index = 0;  // in its run
    int count = 1;  // of its run's rows
    int columns = 1;
};

using EncodedPictures = std::vector<std::shared_ptr<const EncodedPicture>>;

}  // namespace dray
