#pragma once

#include <cmath>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "inference/quant/format.h"

namespace dray {

// Random bytes are drawn until they decode to values of about the right size, which works for every format.
inline std::string randomBlock(const FormatInfo& info, float deviation, std::mt19937& random) {
    std::string block(info.blockBytes, '\0');
    std::vector<float> values(info.blockValues);
    while (true) {
        for (char& byte : block) byte = static_cast<char>(random());
        decode(info.format, reinterpret_cast<const std::byte*>(block.data()), values);
        const float size =
            std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0F) / info.blockValues);
        if (size > deviation / 4 && size < deviation * 2) return block;
    }
}

}  // namespace dray
