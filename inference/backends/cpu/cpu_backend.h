#pragma once

#include <memory>

#include "inference/backends/cpu/kernels.h"
#include "inference/graph/backend.h"
#include "inference/platform/machine.h"

namespace dray {

namespace cpu {
Kernels kernelsFor(InstructionSet instructionSet);
}

std::unique_ptr<Backend> makeCpuBackend(const cpu::Kernels& kernels, int threads);

}  // namespace dray
