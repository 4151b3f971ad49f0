#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "inference/vision/picture.h"

namespace dray {

struct ModelSource;
struct EncoderDescription;

// How a model sees, from its headers alone. Copies are cheap.
class Sight {
public:
    // `path` is a projector GGUF, or a checkpoint that has an encoder. Throws Error if Dray cannot run it.
    static Sight open(const std::filesystem::path& path);
    // Of a source that `importProjector` gave.
    explicit Sight(const ModelSource& projector);

    PictureLayout layout(Size picture, Detail detail) const;
    // Of a row: the language model's.
    int width() const;
    // Names these weights, for a cache of what they encode. It holds only letters and digits, and takes a few reads.
    std::string fingerprint() const;
    const EncoderDescription& description() const { return *description_; }

private:
    std::shared_ptr<const EncoderDescription> description_;
    std::string counts_;  // the keys that are whole numbers
};

}  // namespace dray
