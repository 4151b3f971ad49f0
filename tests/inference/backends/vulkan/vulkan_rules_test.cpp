// The parts of the Vulkan layer that ask no driver anything. Real GPUs appear as what their drivers claim.

#include <algorithm>

#include "inference/backends/vulkan/dispatch.h"
#include "inference/backends/vulkan/driver/allocator.h"
#include "inference/backends/vulkan/driver/quirks.h"
#include "inference/core/units.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace vulkan_rules_test {

using namespace dray;
using namespace dray::vulkan;
using dray::test::holds;

namespace {

constexpr int kBytes = 40;
constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kMapped = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags kCached = kMapped | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

uint64_t below(uint64_t limit) { return *rc::gen::resize(100, rc::gen::inRange<uint64_t>(0, limit)); }

std::vector<Dispatch> anyDispatches() {
    std::vector<Dispatch> dispatches(below(25));
    for (Dispatch& dispatch : dispatches) {
        for (std::vector<Range>* ranges : {&dispatch.reads, &dispatch.writes}) {
            ranges->resize(below(3));
            for (Range& range : *ranges) range = {below(kBytes - 5), below(6)};
        }
        dispatch.groups = below(30);
        dispatch.macs = static_cast<double>(below(100));
    }
    return dispatches;
}

// A bit for each byte.
uint64_t maskOf(const std::vector<Range>& ranges) {
    uint64_t mask = 0;
    for (const Range& range : ranges) mask |= ((uint64_t{1} << range.bytes) - 1) << range.address;
    return mask;
}

bool conflict(const Dispatch& one, const Dispatch& other) {
    return ((maskOf(one.writes) & (maskOf(other.reads) | maskOf(other.writes))) |
            (maskOf(one.reads) & maskOf(other.writes))) != 0;
}

// A capable card, with subgroups of any size from `least` to `most`.
Traits card(VkDriverId driver, uint8_t uuid = 1, uint32_t least = 32, uint32_t most = 64) {
    Traits traits;
    traits.properties = {.apiVersion = VK_API_VERSION_1_3, .deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU};
    VkPhysicalDeviceLimits& limits = traits.properties.limits;
    limits.maxComputeWorkGroupInvocations = limits.maxComputeWorkGroupSize[0] = 1024;
    limits.maxComputeWorkGroupCount[0] = limits.maxComputeSharedMemorySize = 65535;
    traits.properties11.deviceUUID[0] = uuid;
    traits.properties11.maxMemoryAllocationSize = 4 * kGiB;
    traits.properties11.subgroupSupportedOperations = traits.properties11.subgroupSupportedStages = 0xFF;
    traits.properties12.driverID = driver;
    traits.features11.storageBuffer16BitAccess = VK_TRUE;
    traits.features12.bufferDeviceAddress = traits.features12.timelineSemaphore = VK_TRUE;
    traits.features12.shaderFloat16 = traits.features12.vulkanMemoryModel = VK_TRUE;
    traits.sizes = {traits.sizes.sType, nullptr, least, most, 64, VK_SHADER_STAGE_COMPUTE_BIT};
    traits.sizeControl.subgroupSizeControl = traits.sizeControl.computeFullSubgroups = VK_TRUE;
    traits.dot.shaderIntegerDotProduct = VK_TRUE;
    traits.queueFamilies = {{VK_QUEUE_COMPUTE_BIT, 1}};
    // Without resizable BAR: the card's memory, RAM, and the window into the card.
    traits.memory = {
        5,
        {{kLocal | kMapped, 2}, {kMapped, 1}, {kLocal, 0}, {kCached, 1}, {kLocal | 0x40, 0}},
        3,
        {{8 * kGiB, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {16 * kGiB}, {kGiB / 4, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};
    return traits;
}

using Types = std::vector<uint32_t>;

}  // namespace

class VulkanRulesTest : public QObject {
    Q_OBJECT

private slots:
    // Then conflicting dispatches keep their order, and no order has fewer waves.
    void eachDispatchComesRightAfterTheLastThatItConflictsWith() {
        QVERIFY(holds([] {
            const std::vector<Dispatch> dispatches = anyDispatches();
            std::vector<Wave> expected;
            std::vector<size_t> waveOf(dispatches.size());
            for (int index = 0; index < std::ssize(dispatches); ++index) {
                for (int earlier = 0; earlier < index; ++earlier) {
                    if (!conflict(dispatches[earlier], dispatches[index])) continue;
                    waveOf[index] = std::max(waveOf[index], waveOf[earlier] + 1);
                }
                expected.resize(std::max(expected.size(), waveOf[index] + 1));
                expected[waveOf[index]].push_back(index);
            }
            RC_ASSERT(wavesOf(dispatches) == expected);
        }));
    }

    void stintsLaunchEveryGroupOnceWithinTheLimits() {
        QVERIFY(holds([] {
            const std::vector<Dispatch> dispatches = anyDispatches();
            const uint32_t mostGroups = 1 + below(20);
            const auto mostMacs = static_cast<double>(1 + below(150));
            std::vector<uint64_t> launched(dispatches.size());
            std::vector<int> sinceBarrier;
            for (const Stint& stint : stintsOf(dispatches, wavesOf(dispatches), mostGroups, mostMacs)) {
                RC_ASSERT(stint.macs <= mostMacs * 1.000001 ||
                          (stint.launches.size() == 1 && stint.launches[0].groups == 1));
                for (const Launch& launch : stint.launches) {
                    RC_ASSERT(launch.afterBarrier || !sinceBarrier.empty());
                    if (launch.afterBarrier) sinceBarrier.clear();
                    RC_ASSERT(std::ranges::none_of(sinceBarrier, [&](int other) {
                        return other != launch.dispatch && conflict(dispatches[other], dispatches[launch.dispatch]);
                    }));
                    sinceBarrier.push_back(launch.dispatch);
                    RC_ASSERT(launch.groups > 0 && launch.groups <= mostGroups &&
                              launch.firstGroup == launched[launch.dispatch]);
                    launched[launch.dispatch] += launch.groups;
                }
            }
            RC_ASSERT(std::ranges::equal(launched, dispatches, {}, {}, &Dispatch::groups));
        }));
    }

    void switchesAreRead() {
        const Switches switches =
            parseSwitches("kernels=dot,,largest-buffer=1.5M,macs-per-submit=2e9,reverse,lose-after=0");
        QVERIFY(switches.kernels == Variant::Dot && switches.reverse && !switches.validate);
        QCOMPARE(switches.largestBuffer, 3 * kMiB / 2);
        QCOMPARE(switches.macsPerSubmit, 2'000'000'000U);
        QCOMPARE(switches.faults->submitsLeft.load(), 1);
        for (const char* bad :
             {"fast", "kernels", "kernels=best", "memory=-1", "memory=nan", "copies=99", "reverse=1"}) {
            DRAY_VERIFY_ERROR(parseSwitches(bad), std::string("DRAY_VULKAN has \"") + bad);
        }
    }

    void anyTextIsSwitchesOrAClearError() {
        QVERIFY(holds([] {
            const std::vector<std::string> pieces = {"memory", "copies", "wrong", "plain", "=",   "=",  ",",
                                                     "0",      "7",      "e99",   "G",     "inf", "-.", "\xff"};
            std::string text;
            for (uint64_t count = below(7); count > 0; --count) text += pieces[below(pieces.size())];
            try {
                const Switches switches = parseSwitches(text);
                RC_ASSERT(switches.copies >= 1 && switches.copies <= 16 && switches.memory < kGiB * kGiB);
            } catch (const Error& error) {
                RC_ASSERT(error.fault() == Fault::BadRequest);
            }
        }));
    }

    // However the sizes come, and even if no later request fits what is left over.
    void blocksWasteUnderTwoPercent() {
        QVERIFY(holds([] {
            const BlockLimits limits{kGiB, 4096, 80 * kGiB};
            Holdings holdings;
            for (uint64_t count = below(200); count > 0; --count) {
                const uint64_t bytes = 256 * (1 + below(uint64_t{1} << below(23)));
                const uint64_t size = blockSizeFor(bytes, holdings, limits);
                RC_ASSERT(size >= bytes && size <= limits.largest);
                holdings = {holdings.used + bytes, holdings.spare + size - bytes, holdings.blocks + 1};
                RC_ASSERT(holdings.spare <= std::max(holdings.used / 50, kMiB / 4));
            }
        }));
    }

    void blocksGrowBeforeTheirCountRunsOut() {
        const BlockLimits limits{kGiB, 4096, 80 * kGiB};
        Holdings holdings{.spare = 2 * kGiB};  // in scraps, so that nothing spare is allowed
        for (; holdings.used < limits.memory; ++holdings.blocks) holdings.used += blockSizeFor(kMiB, holdings, limits);
        QVERIFY(holdings.blocks < limits.mostBlocks);
    }

    void freedStretchesJoin() {
        FreeList free;
        for (const uint64_t start : {30, 0, 20}) free.add(start, 10);
        QCOMPARE(free.bestFit(5), (std::pair<uint64_t, uint64_t>(0, 10)));
        QVERIFY(!free.bestFit(21));
        free.add(10, 10);
        free.take(0, 4);
        QCOMPARE(free.bestFit(1), (std::pair<uint64_t, uint64_t>(4, 36)));
    }

    void aGpuIsListedOnceWithItsNativeDriver() {
        Traits software = card(VK_DRIVER_ID_MESA_LLVMPIPE, 9);
        software.properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_CPU;
        Traits wrapped = card(VK_DRIVER_ID_MESA_DOZEN, 3);
        Traits native = card(VK_DRIVER_ID_INTEL_PROPRIETARY_WINDOWS, 4);
        wrapped.properties11.deviceLUIDValid = native.properties11.deviceLUIDValid = VK_TRUE;
        std::vector<int> drivers;
        for (const Traits& traits :
             distinctDevices({software, card(VK_DRIVER_ID_AMD_OPEN_SOURCE), wrapped, card(VK_DRIVER_ID_MESA_RADV),
                              card(VK_DRIVER_ID_MESA_RADV, 2), native})) {
            drivers.push_back(traits.properties12.driverID);
        }
        QCOMPARE(drivers, (std::vector<int>{VK_DRIVER_ID_MESA_RADV, VK_DRIVER_ID_INTEL_PROPRIETARY_WINDOWS,
                                            VK_DRIVER_ID_MESA_RADV, VK_DRIVER_ID_MESA_LLVMPIPE}));
        QCOMPARE(distinctDevices({card(VK_DRIVER_ID_MOLTENVK), card(VK_DRIVER_ID_MOLTENVK)}).size(), 2);
    }

    void subgroupsAreUsedOnlyAtACertainSize() {
        const auto sizeOf = [](const Traits& traits) {
            const DeviceInfo info = describe(traits, 16);
            return info.features == Features{} ? 0 : info.subgroupSize;
        };
        QCOMPARE(sizeOf(card(VK_DRIVER_ID_MESA_RADV)), 32);
        QCOMPARE(sizeOf(card(VK_DRIVER_ID_MOLTENVK)), 0);
        QCOMPARE(sizeOf(card(VK_DRIVER_ID_QUALCOMM_PROPRIETARY, 1, 128, 128)), 0);
        Traits intel = card(VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA, 1, 8, 32);
        intel.properties.vendorID = 0x8086;
        QCOMPARE(sizeOf(intel), 16);
        intel.sizes.requiredSubgroupSizeStages = 0;
        QCOMPARE(sizeOf(intel), 0);
        Traits vega = card(VK_DRIVER_ID_MESA_RADV, 1, 64, 64);
        vega.sizes.requiredSubgroupSizeStages = 0;
        QCOMPARE(sizeOf(vega), 64);
        vega.sizeControl.computeFullSubgroups = VK_FALSE;
        QCOMPARE(sizeOf(vega), 0);
    }

    void cooperativeMatricesNeedTheAllowList() {
        QVERIFY(trustsMatrices(card(VK_DRIVER_ID_NVIDIA_PROPRIETARY)));
        QVERIFY(trustsMatrices(card(VK_DRIVER_ID_MESA_LLVMPIPE, 1, 8, 8)));
        QVERIFY(!trustsMatrices(card(VK_DRIVER_ID_MESA_LLVMPIPE, 1, 16, 16)));
        QVERIFY(!trustsMatrices(card(VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA)));
        QVERIFY(!trustsMatrices(card(VK_DRIVER_ID_AMD_PROPRIETARY)));
        QVERIFY(describe(card(VK_DRIVER_ID_MESA_RADV), 0).features.variant() == Variant::Dot);
    }

    void aDeviceThatFallsShortSaysOfWhat() {
        Traits traits = card(VK_DRIVER_ID_MESA_RADV);
        QCOMPARE(describe(traits, 0).gpu.problem, "");
        QCOMPARE(describe(traits, 0).largestBuffer, kGiB);
        traits.properties.limits.maxComputeSharedMemorySize = 16384;
        DRAY_VERIFY_CONTAINS(describe(traits, 0).gpu.problem, "shared memory");
    }

    void aCardsWeightsStayInItsOwnMemory() {
        Traits traits = card(VK_DRIVER_ID_MESA_RADV);
        QCOMPARE(memoryTypesFor(traits, Use::Device), Types{2});
        QCOMPARE(memoryTypesFor(traits, Use::Staging), (Types{3, 1, 0}));
        traits.memory.memoryTypes[0].heapIndex = 0;  // resizable BAR
        QCOMPARE(memoryTypesFor(traits, Use::Device), (Types{2, 0}));
        traits.properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
        QCOMPARE(memoryTypesFor(traits, Use::Device), (Types{1, 3, 2, 0}));
    }

    void budgetsAreClamped() {
        const Traits traits = card(VK_DRIVER_ID_MESA_RADV);
        VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{.heapBudget = {11 * kGiB, 16 * kGiB}, .heapUsage = {kGiB}};
        QCOMPARE(roomOf(traits, budget).total, 8 * kGiB);
        QCOMPARE(roomOf(traits, budget).free, 7 * kGiB);
        budget.heapBudget[0] = kGiB / 2;
        QCOMPARE(roomOf(traits, budget).free, 0U);
        QVERIFY(!roomOf(traits, std::nullopt).free);
    }

    void copiesGetAQueueOfTheirOwn() {
        using Families = std::vector<VkQueueFamilyProperties>;
        using Places = std::pair<QueuePlace, QueuePlace>;
        constexpr VkQueueFlags kCopy = VK_QUEUE_TRANSFER_BIT;
        constexpr VkQueueFlags kCompute = kCopy | VK_QUEUE_COMPUTE_BIT;
        constexpr VkQueueFlags kAll = kCompute | VK_QUEUE_GRAPHICS_BIT;
        constexpr VkQueueFlags kVideo = kCopy | 0x20;
        QVERIFY(chooseQueues(Families{{kAll, 16}, {kVideo, 1}, {kCopy, 2}, {kCompute, 8}}) == Places({3}, {2}));
        QVERIFY(chooseQueues(Families{{kAll, 1}, {kCompute, 4}}) == Places({1}, {1, 1}));
        QVERIFY(chooseQueues(Families{{kAll, 1}, {kCompute, 1}}) == Places({1}, {0}));
        QVERIFY(chooseQueues(Families{{kAll, 1}}) == Places({0}, {0}));
    }
};

QTEST_APPLESS_MAIN(VulkanRulesTest)

}  // namespace vulkan_rules_test

#include "vulkan_rules_test.moc"
