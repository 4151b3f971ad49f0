#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>

#include "inference/core/error.h"

namespace dray {

struct Progress {
    enum class Phase { Loading, ReadingPrompt, Converting, Checking, Encoding };
    Phase phase = Phase::Loading;
    int64_t done = 0;  // tokens while reading a prompt, steps while checking or encoding, and otherwise bytes
    int64_t total = 0;
};

// How a caller watches and stops long work. `onProgress` runs on the calling thread.
struct Control {
    std::stop_token stop;
    std::function<void(const Progress&)> onProgress;

    void throwIfStopped() const {
        if (stop.stop_requested()) throw Error(Fault::Stopped, "Stopped.");
    }
    void report(const Progress& progress) const {
        if (onProgress) onProgress(progress);
    }
};

}  // namespace dray
