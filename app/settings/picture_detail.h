#pragma once

#include <string_view>

#include "inference/vision/picture.h"

namespace dray::app {

// As the settings and the history spell it.
constexpr const char* nameOf(Detail detail) {
    if (detail == Detail::Low) return "low";
    return detail == Detail::Full ? "full" : "medium";
}

// Medium, if the name makes no sense.
constexpr Detail detailNamed(std::string_view name) {
    if (name == nameOf(Detail::Low)) return Detail::Low;
    return name == nameOf(Detail::Full) ? Detail::Full : Detail::Medium;
}

}  // namespace dray::app
