#pragma once

#include <filesystem>
#include <memory>

#include "inference/core/control.h"
#include "inference/vision/sight.h"

namespace dray {

class Backend;
class Sweep;
struct LoadSettings;

// A vision encoder's weights on a device. It has one scratch memory, so use it from one thread.
class Encoder {
public:
    // Without the language model. `path` is as for Sight::open.
    static std::unique_ptr<Encoder> load(const std::filesystem::path& path, const LoadSettings& settings,
                                         const Control& control = {});
    // Reserves the memory for the largest picture, and reads the weights.
    Encoder(Sight sight, std::unique_ptr<Backend> backend, const Control& control);
    ~Encoder();

    const Sight& sight() const { return sight_; }
    // Reports Progress::Phase::Encoding, and throws Fault::Stopped if it is stopped.
    EncodedPicture encode(const Picture& picture, Detail detail, const Control& control = {}) const;

private:
    Sight sight_;
    std::vector<std::vector<float>> tables_;  // by input
    std::unique_ptr<Sweep> sweep_;
};

}  // namespace dray
