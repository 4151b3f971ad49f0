#pragma once

#include "tests/inference/backends/software_devices.h"
#include "tests/support/cuda_card.h"

Q_DECLARE_METATYPE(dray::test::Device)

// For tests that run once on each device: on the CPU's instruction sets, under CUDA, or on lavapipe with each variant
// of the kernels that DRAY_TEST_KERNELS lists, under the switches of DRAY_TEST_VULKAN.
namespace dray::test {

#ifdef __SANITIZE_THREAD__
constexpr int kThreads = 24;
#else
constexpr int kThreads = 3;
#endif

inline void addDevices() {
    QTest::addColumn<Device>("device");
    if (testsCuda()) {
        DRAY_REQUIRE_CUDA();
        const cuda::CardInfo card = cuda::listCards().all[0];
        // Opening a real card takes a moment, so it stays open.
        const auto make = [card, held = card.module->open(0)] { return cuda::makeCudaBackend(card, "", 2); };
        QTest::newRow("cuda") << Device{.name = "cuda", .make = make};
        return;
    }
    if (!qEnvironmentVariableIsSet("DRAY_TEST_KERNELS")) {
        QTest::newRow("portable") << Device{"cpu", InstructionSet::Portable, 1};
        QTest::newRow("avx2") << Device{"cpu", InstructionSet::Avx2, kThreads};
        QTest::newRow("avx512") << Device{"cpu", InstructionSet::Avx512, kThreads};
        return;
    }
    DRAY_REQUIRE_SOFTWARE_GPU();
    for (const QByteArray& variant : qgetenv("DRAY_TEST_KERNELS").split(',')) {
        const Device device = softwareDevice(qgetenv("DRAY_TEST_VULKAN") + ",kernels=" + variant);
        if (device.name != variant.toStdString()) QSKIP("This lavapipe, or the SDK of this build, lacks such kernels.");
        QTest::newRow(variant) << device;
    }
}

inline void skipUnlessDeviceRuns() {
    QFETCH_GLOBAL(const Device, device);
    if (!processorRuns(device.instructionSet)) QSKIP("This processor lacks the instruction set.");
}

inline void verifyValidationWasSilent() { QCOMPARE(vulkan::counters().validationMessages.exchange(0), 0); }

// Whether plain products of so many rows with such weights round both factors to F16.
inline bool roundsToHalves(Format format, int rows = 4) {
    QFETCH_GLOBAL(const Device, device);
    return format != Format::F32 &&
           ((device.name == "cooperative" && rows > 3) || (device.name == "cuda" && rows > 16));
}

// Each pipeline costs lavapipe about a second, so there a test keeps to a few cases unless it is told.
inline bool triesEveryCase() {
    QFETCH_GLOBAL(const Device, device);
    return device.name == "cpu" || device.name == "cuda" || qEnvironmentVariableIsSet("DRAY_EVERY_TYPE");
}

// The largest, over these sizes of batch. Small ones are slow under emulation, so there they only end a long sequence.
inline double errorOf(const Rig& rig, Value output, const std::vector<int>& batches) {
    QFETCH_GLOBAL(const Device, device);
    const Floats expected = rig.reference(output);
    double worst = 0;
    for (const int batch : batches) {
        const int hurried = rig.tokens() > 256 && (testsCuda() || !triesEveryCase()) ? rig.tokens() - 40 * batch : 0;
        worst = std::max(worst, largestDifference(rig.run(output, device, batch, hurried), expected));
    }
    return worst;
}

inline double errorOver(const Rig& rig, Value output, const std::vector<Feed>& feeds) {
    QFETCH_GLOBAL(const Device, device);
    return largestDifference(rig.follow(output, device, feeds), rig.reference(output, feeds));
}

}  // namespace dray::test
