#pragma once

#include "inference/backends/cpu/cpu_backend.h"
#include "tests/inference/backends/each_device.h"

// clang-format off
namespace dray::cpu::emulated_avx_vnni { const FormatKernel* integerKernelFor(Format format); }
namespace dray::cpu::emulated_avx512_vnni { const FormatKernel* integerKernelFor(Format format); }
// clang-format on

namespace dray::test {

// The VNNI sets, for tests of quantised weights. Where the processor lacks one, its instruction is emulated.
inline void addVnniDevices() {
#ifdef __x86_64__
    if (testsCuda() || qEnvironmentVariableIsSet("DRAY_TEST_KERNELS")) return;
    const auto add = [](InstructionSet set, InstructionSet base, decltype(cpu::Kernels::integerKernelFor) emulated) {
        if (processorRuns(set)) {
            QTest::newRow(nameOf(set)) << Device{"cpu", set, 2};
            return;
        }
        cpu::Kernels kernels = cpu::kernelsFor(base);
        kernels.integerKernelFor = emulated;
        QTest::addRow("%s, emulated", nameOf(set))
            << Device{"cpu", base, 2, [=] { return makeCpuBackend(kernels, 2); }};
    };
    add(InstructionSet::AvxVnni, InstructionSet::Avx2, cpu::emulated_avx_vnni::integerKernelFor);
    add(InstructionSet::Avx512Vnni, InstructionSet::Avx512, cpu::emulated_avx512_vnni::integerKernelFor);
#endif
}

}  // namespace dray::test
