#include <numeric>
#include <random>
#include <thread>

#include "inference/backends/vulkan/counters.h"
#include "inference/backends/vulkan/stream.h"
#include "inference/core/error.h"
#include "tests/support/software_gpu.h"
#include "tests/support/support.h"

using namespace dray;
using namespace dray::vulkan;

namespace {

using Words = std::vector<uint32_t>;
constexpr uint64_t kGroupWords = 64;
constexpr uint64_t kGroupBytes = kGroupWords * 4;

Words counting(size_t count, uint32_t first = 0) {
    Words words(count);
    std::iota(words.begin(), words.end(), first);
    return words;
}

std::span<std::byte> bytesOf(Words& words) { return std::as_writable_bytes(std::span(words)); }

// mix.comp on some groups' words of a buffer.
struct Mix {
    uint64_t source = 0;
    uint64_t target = 0;
    uint64_t groups = 1;
    uint32_t added = 0;

    Dispatch on(const DeviceBuffer& buffer) const {
        const uint64_t from = buffer.address() + source * kGroupBytes;
        const uint64_t to = buffer.address() + target * kGroupBytes;
        const auto low = [](uint64_t address) { return static_cast<uint32_t>(address); };
        return {.kernel = {"mix", {added}},
                .arguments = {low(from), low(from >> 32), low(to), low(to >> 32)},
                .groups = groups,
                .macs = static_cast<double>(groups),
                .reads = {{from, groups * kGroupBytes}},
                .writes = {{to, groups * kGroupBytes}}};
    }

    void on(Words& words) const {
        for (uint64_t index = 0; index < groups * kGroupWords; ++index) {
            uint32_t& word = words[target * kGroupWords + index];
            word = 3 * word + words[source * kGroupWords + index] + added;
        }
    }
};

struct Bench {
    explicit Bench(const QByteArray& switches, uint64_t groups = 16)
        : info(*test::softwareGpu("validate," + switches)),
          device(Device::open(info)),
          buffer(device->allocate(groups * kGroupBytes)),
          words(counting(groups * kGroupWords)),
          stream(device, info) {
        buffer->write(0, bytesOf(words));
    }

    Words contents() {
        Words found(words.size());
        stream.read({buffer.get()}, bytesOf(found));
        stream.wait(stream.flush());
        return found;
    }

    DeviceInfo info;
    std::shared_ptr<Device> device;
    std::unique_ptr<DeviceBuffer> buffer;
    Words words;
    Stream stream;
};

template <typename Action>
std::optional<Fault> faultOf(Action action) {
    try {
        action();
    } catch (const Error& error) {
        return error.fault();
    }
    return std::nullopt;
}

}  // namespace

class VulkanDeviceTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { DRAY_REQUIRE_SOFTWARE_GPU(); }

    void cleanup() {
        QCOMPARE(counters().validationMessages.exchange(0), 0);
        QCOMPARE(counters().allocatedBytes.load(), 0);
    }

    void dispatchesAndCopiesRunAsIfInTurn_data() {
        QTest::addColumn<QByteArray>("switches");
        for (const char* switches : {"", "reverse", "kernels=plain,most-groups=2", "macs-per-submit=3,reverse"}) {
            QTest::newRow(switches) << QByteArray(switches);
        }
    }
    void dispatchesAndCopiesRunAsIfInTurn() {
        QFETCH(const QByteArray, switches);
        Bench bench(switches, 32);
        std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
        const auto anyMix = [&] {
            Mix mix{random() % 12, 16 + random() % 12, 1 + random() % 4, static_cast<uint32_t>(random() % 2)};
            if (random() % 2 == 0) std::swap(mix.source, mix.target);
            return mix;
        };
        for (int round = 0; round < 6; ++round) {
            std::vector<Mix> mixes(20);
            std::ranges::generate(mixes, anyMix);
            std::vector<Dispatch> dispatches;
            dispatches.reserve(mixes.size());
            for (const Mix& mix : mixes) dispatches.push_back(mix.on(*bench.buffer));
            const auto recording = bench.stream.record(dispatches);
            for (int run = 0; run < 2; ++run) {
                bench.stream.run(recording);
                for (const Mix& mix : mixes) mix.on(bench.words);
                const Mix move = anyMix();
                Words fresh = counting(kGroupWords, random());
                bench.stream.write({bench.buffer.get(), move.source * kGroupBytes}, bytesOf(fresh));
                bench.stream.copy({bench.buffer.get(), move.source * kGroupBytes},
                                  {bench.buffer.get(), move.target * kGroupBytes}, kGroupBytes);
                std::ranges::copy(fresh, &bench.words[move.source * kGroupWords]);
                std::ranges::copy(fresh, &bench.words[move.target * kGroupWords]);
                if (round % 2 == 0) bench.stream.flush();
            }
        }
        QCOMPARE(bench.contents(), bench.words);
    }

    void reversingShowsAnUndeclaredDependency() {
        for (const bool reverse : {false, true}) {
            Bench bench(reverse ? "reverse" : "");
            const Mix first{0, 1};
            const Mix second{1, 2};
            std::vector dispatches = {first.on(*bench.buffer), second.on(*bench.buffer)};
            dispatches[1].reads.clear();
            bench.stream.run(bench.stream.record(dispatches));
            first.on(bench.words);
            second.on(bench.words);
            QCOMPARE(bench.contents() != bench.words, reverse);
        }
    }

    void aStepIsOneSubmitAndOneWait() {
        Bench bench("");
        const std::vector dispatches = {Mix{0, 1}.on(*bench.buffer), Mix{0, 2}.on(*bench.buffer),
                                        Mix{2, 3}.on(*bench.buffer)};
        const auto recording = bench.stream.record(dispatches);
        Counters& counts = counters();
        counts.submits = counts.waits = counts.dispatches = counts.barriers = counts.recordings = counts.pipelines = 0;
        constexpr int kSteps = 50;
        for (int step = 0; step < kSteps; ++step) {
            bench.stream.write({bench.buffer.get()}, bytesOf(bench.words).first(4));
            bench.stream.run(recording);
            bench.contents();
        }
        QCOMPARE(counts.submits.load(), kSteps);
        QCOMPARE(counts.waits.load(), kSteps);
        QCOMPARE(counts.dispatches.load(), 3 * kSteps);
        QCOMPARE(counts.barriers.load(), 2 * kSteps);
        QCOMPARE(counts.recordings + counts.pipelines, 0);
    }

    void subgroupsHaveTheSizeThatShadersAreTold() {
        Bench bench("");
        QVERIFY(bench.info.features.subgroups);
        Dispatch dispatch = Mix{0, 1}.on(*bench.buffer);
        dispatch.kernel = {"mix_subgroups", {0}, true};
        bench.device->prepare({&dispatch.kernel, 1});
        bench.stream.run(bench.stream.record({&dispatch, 1}));
        for (uint32_t index = 0; index < kGroupWords; ++index) {
            bench.words[kGroupWords + index] = 3 * (kGroupWords + index) + (index ^ (bench.info.subgroupSize - 1));
        }
        QCOMPARE(bench.contents(), bench.words);
    }

    void copiesLargerThanTheStagingArriveWhole() {
        Bench bench("", 20 * kMiB / kGroupBytes + 3);
        QVERIFY(bench.contents() == bench.words);
        Words other = counting(bench.words.size(), 77);
        bench.stream.write({bench.buffer.get()}, bytesOf(other).first(100));
        bench.stream.write({bench.buffer.get(), 100}, bytesOf(other).subspan(100));
        bench.stream.wait(bench.stream.flush());
        bench.buffer->read(0, bytesOf(bench.words));
        QVERIFY(bench.words == other);
        DRAY_VERIFY_ERROR(bench.buffer->write(1, bytesOf(other)), "overruns");
    }

    void threadsWriteAtOnce() {
        constexpr size_t kThreads = 6;
        Bench bench("", kThreads * 3 * kMiB / kGroupBytes);
        Words wanted = counting(bench.words.size(), 5);
        {
            std::vector<std::jthread> threads;
            threads.reserve(kThreads);
            for (uint64_t start = 0; start < kThreads * 3 * kMiB; start += 3 * kMiB) {
                threads.emplace_back(
                    [&, start] { bench.buffer->write(start, bytesOf(wanted).subspan(start, 3 * kMiB)); });
            }
        }
        QVERIFY(bench.contents() == wanted);
    }

    void buffersAreAlignedApartAndWasteLittle() {
        const auto device = Device::open(*test::softwareGpu(""));
        std::vector<std::unique_ptr<DeviceBuffer>> buffers;
        uint64_t asked = 0;
        for (int layer = 0; layer < 40; ++layer) {
            for (const uint64_t bytes : {0, 2304, 186'624, 62'208, 62'208, 186'624, 2304, 497'664, 497'664, 725'761}) {
                buffers.push_back(device->allocate(bytes));
                asked += bytes;
            }
            if (layer % 3 == 0) {
                asked -= buffers[layer * 7]->bytes();
                buffers.erase(buffers.begin() + layer * 7);
            }
        }
        QVERIFY(counters().allocatedBytes < static_cast<int64_t>(asked * 102 / 100));
        std::ranges::sort(buffers, {}, &DeviceBuffer::address);
        for (uint64_t end = 0; const auto& buffer : buffers) {
            QVERIFY(buffer->address() % 256 == 0 && buffer->address() >= end);
            end = buffer->address() + buffer->bytes();
        }
    }

    void limitsAreReportedAndEnforced() {
        const char* switches = "validate,memory=10M,largest-buffer=6M,copies=2";
        const auto device = Device::open(*test::softwareGpu(switches));
        QCOMPARE(Device::open(*test::softwareGpu(switches)), device);
        QCOMPARE(faultOf([&] { device->allocate(7 * kMiB); }), Fault::OutOfMemory);
        auto first = device->allocate(6 * kMiB);
        QCOMPARE(faultOf([&] { device->allocate(5 * kMiB); }), Fault::OutOfMemory);
        QCOMPARE(test::softwareGpu(switches)->gpu.totalBytes, 10 * kMiB);
        QVERIFY(test::softwareGpu(switches)->gpu.freeBytes <= 4 * kMiB);
        QCOMPARE(listDevices().back().gpu.freeBytes, 10 * kMiB);
        first.reset();
        QCOMPARE(device->allocate(5 * kMiB)->bytes(), 5 * kMiB);
    }

    void aStagedAllocationFailsOnce() {
        Bench bench("fail-allocation=2");
        QCOMPARE(faultOf([&] { bench.device->allocate(1); }), Fault::OutOfMemory);
        QCOMPARE(Bench("fail-allocation=2").contents(), bench.words);
    }

    void aLostDeviceThrowsUntilItIsOpenedAnew() {
        Bench bench("lose-after=1");
        const std::vector dispatches = {Mix{0, 1}.on(*bench.buffer)};
        bench.stream.run(bench.stream.record(dispatches));
        const Fence fence = bench.stream.flush();
        QCOMPARE(faultOf([&] { bench.contents(); }), Fault::DeviceLost);
        QCOMPARE(faultOf([&] { bench.stream.wait(fence); }), Fault::DeviceLost);
        QCOMPARE(faultOf([&] { bench.buffer->write(0, bytesOf(bench.words)); }), Fault::DeviceLost);
        QCOMPARE(faultOf([&] { bench.device->allocate(1); }), Fault::DeviceLost);
        bench.buffer.reset();
        QCOMPARE(Bench("lose-after=1").contents(), bench.words);
    }

    void validationIsListening() {
        Bench bench("");
        bench.stream.copy({bench.buffer.get(), 0}, {bench.buffer.get(), 4}, 8);  // onto itself
        QVERIFY(counters().validationMessages.exchange(0) > 0);
    }

    void whatCannotRunSaysWhy() {
        DRAY_VERIFY_ERROR(Device::open({}), "imagined");
        const Kernel missing{"absent"};
        DRAY_VERIFY_ERROR(Bench("").device->prepare({&missing, 1}), "no shader absent");
    }
};

QTEST_APPLESS_MAIN(VulkanDeviceTest)
#include "vulkan_device_test.moc"
