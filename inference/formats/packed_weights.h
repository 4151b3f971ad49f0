#pragma once

#include <optional>
#include <string>

#include "inference/formats/model_source.h"

// Quantised checkpoints keep a matrix in several tensors. These views join them into one of Dray's formats.
namespace dray {

// Why Dray cannot read the checkpoint's quantisation, if it cannot.
std::optional<std::string> packingObstacle(const ModelSource& source);

// Replaces each such set of tensors with one weight. There must be no obstacle.
void joinPackedWeights(ModelSource& source);

// FP8 values, with a scale for each block of `height` rows and `width` columns. The view is F8_BLOCK if its
// blocks fit those, and otherwise F32.
Weight fromScaledFp8(const Weight& values, const Weight& scales, int64_t height, int64_t width);

// 4-bit values, eight to a word and offset by 8, with a scale for each `group` of a row, as Q4_0. A scale below
// 2^-17 may be rounded, which moves no weight by more than 2^-22. Reading throws at any other that F16 cannot hold.
Weight fromPackedInt4(const Weight& words, const Weight& scales, int64_t group);

// gpt-oss's: for each 32 values of a row, 16 bytes along the first axis of `blocks` and one of `exponents`. As MXFP4.
Weight fromPackedMxfp4(const Weight& blocks, const Weight& exponents);

}  // namespace dray
