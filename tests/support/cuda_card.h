#pragma once

#include <QTest>

#include "inference/backends/cuda/cuda_backend.h"

namespace dray::test {

// ctest sets it, with DRAY_CUDA_MODULE naming the real module or the emulated one.
inline bool testsCuda() { return qEnvironmentVariableIsSet("DRAY_TEST_CUDA"); }

}  // namespace dray::test

#define DRAY_REQUIRE_CUDA()                                            \
    if (const auto cards = dray::cuda::listCards(); cards.all.empty()) \
    QSKIP(qPrintable(QString::fromStdString("CUDA is unavailable: " + cards.obstacle)))
