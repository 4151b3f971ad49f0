#pragma once

#include <cstdint>

namespace dray {

// Where the choices of experts that are in RAM were computed, in layers that share them with a GPU.
struct ExpertUse {
    int64_t cached = 0;
    int64_t streamed = 0;
    int64_t onCpu = 0;
    int64_t promotions = 0;  // of experts into slots

    bool operator==(const ExpertUse&) const = default;
};

}  // namespace dray
