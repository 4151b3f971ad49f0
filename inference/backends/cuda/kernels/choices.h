#pragma once

#include "inference/backends/cuda/kernels/threads.h"

namespace dray::cuda {

// A route may come from a faulty device, and must not lead outside the experts.
INLINE int expertIn(float choice, int experts) {
    return choice >= 0 && choice < static_cast<float>(experts) ? static_cast<int>(choice) : 0;
}

// 0 for an expert that is computed elsewhere.
INLINE Address matrixOf(const Matrices& matrices, int index) {
    return matrices.table != 0 ? at<Address>(matrices.table)[index] : matrices.start + index * matrices.bytes;
}

}  // namespace dray::cuda
