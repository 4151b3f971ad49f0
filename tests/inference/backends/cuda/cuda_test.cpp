// What is CUDA's own: the module, its queue and its faults. The tests of operations and models also run under it.

#include <thread>

#include "inference/memory/devices.h"
#include "inference/runtime/generate.h"
#include "inference/runtime/survey.h"
#include "tests/inference/backends/rig.h"
#include "tests/inference/runtime/score.h"
#include "tests/support/cuda_card.h"

#define DRAY_REQUIRE_EMULATION() \
    DRAY_REQUIRE_CUDA();         \
    if (cuda::listCards().all[0].gpu.kind != Gpu::Kind::Software) QSKIP("Only the emulator fails on demand.")

namespace cuda_test {

using namespace dray;
using namespace dray::test;

namespace {

std::vector<std::byte> patternOf(size_t bytes, int seed) {
    std::vector<std::byte> pattern(bytes);
    for (size_t i = 0; i < bytes; i += 97) pattern[i] = static_cast<std::byte>(i / 89 + seed);
    return pattern;
}

test::Device cardWith(const char* variant) {
    return {.name = "cuda", .make = [=] { return cuda::makeCudaBackend(cuda::listCards().all[0], variant, 2); }};
}

}  // namespace

class CudaTest : public QObject {
    Q_OBJECT

    std::shared_ptr<const Model> load(std::vector<std::string> devices) const {
        return Model::load(llama_, {.plan = {.devices = std::move(devices), .context = 64}});
    }

    Folder folder_;
    const std::filesystem::path llama_ = tinyLlama(Format::Q8_0, 4).write(folder_ / "llama.gguf");
    const std::vector<Token> tokens_{5, 9, 2, 40, 17};
    const QByteArray module_ = qgetenv("DRAY_CUDA_MODULE");

private slots:
    void cleanup() {
        for (const char* name : {"EMULATED_CARDS", "EMULATED_DRIVER", "EMULATED_LOSS", "EMULATED_MEMORY"})
            qunsetenv(name);
        qputenv("DRAY_CUDA_MODULE", module_);
    }

    void aModuleThatCannotLoadLeavesTheOtherDevices() {
        qputenv("DRAY_CUDA_MODULE", llama_.c_str());
        DRAY_VERIFY_CONTAINS(surveyMachine({}, {}).cudaObstacle, "llama.gguf cannot be loaded");
        DRAY_VERIFY_ERROR(load({"cuda:0"}), "CUDA is unavailable: llama.gguf");
        QVERIFY(!score(load({}), tokens_, 5).empty());
    }

    void saysWhatTheDriverLacks() {
        DRAY_REQUIRE_EMULATION();
        QVERIFY(cudaObstacle().empty());
        qputenv("EMULATED_CARDS", "0");
        DRAY_VERIFY_CONTAINS(cudaObstacle(), "finds no card");
        qputenv("EMULATED_DRIVER", "12040");
        DRAY_VERIFY_CONTAINS(cudaObstacle(), "is for CUDA 12.4, and this build needs 13.0");
        qputenv("EMULATED_DRIVER", "0");
        DRAY_VERIFY_CONTAINS(cudaObstacle(), "not installed");
    }

    void passesTheSelfCheck() {
        DRAY_REQUIRE_CUDA();
        const Machine machine = surveyMachine(folder_ / "measurements.json", {"cuda:0"});
        const Gpu& card = *std::ranges::find(machine.gpus, "cuda:0", &Gpu::id);
        QVERIFY2(card.problem.empty(), card.problem.c_str());
        QVERIFY(card.rates.measured && !card.kernels.empty() && card.freeBytes > 0);
        DRAY_VERIFY_CONTAINS(card.caveat, "real hardware");
    }

    // More than the ring holds, in odd sizes, with other threads' copies beside it.
    void carriesBytesBothWays() {
        DRAY_REQUIRE_CUDA();
        constexpr size_t kBytes = 19 * kMiB + 13;
        const auto backend = makeBackend("cuda:0", {}, 1);
        const auto queued = backend->allocate(2 * kBytes);
        const auto direct = backend->allocate(3 * kBytes);
        std::atomic<int> right = 0;
        std::vector<std::jthread> threads;
        threads.reserve(3);
        for (int part = 0; part < 3; ++part) {
            threads.emplace_back([&, part] {
                std::vector<std::byte> back(kBytes);
                direct->write(part * kBytes, patternOf(kBytes, part));
                direct->read(part * kBytes, back);
                right += back == patternOf(kBytes, part) ? 1 : 0;
            });
        }
        std::vector<std::byte> back(kBytes);
        backend->enqueueWrite({queued.get(), 0}, patternOf(kBytes, 7));
        backend->enqueueCopy({queued.get(), 0}, {queued.get(), kBytes}, kBytes);
        backend->enqueueRead({queued.get(), kBytes}, back);
        backend->wait(backend->flush());
        threads.clear();
        QVERIFY(back == patternOf(kBytes, 7));
        QCOMPARE(right, 3);
        DRAY_VERIFY_ERROR(queued->write(kBytes + 1, back), "overruns");
    }

    // The first is decoded for cuBLAS in two bands. Both of the others are shared among warps.
    void multipliesLargeMatricesWithAndWithoutCublas() {
        DRAY_REQUIRE_CUDA();
        for (const auto& [variant, columns, rows] :
             {std::tuple{"cublas", 32768, 530}, {"dot", 4096, 21}, {"dot", 1024, 21}}) {
            Rig rig(17);
            const op::Matmul matmul{{rig.weight({columns, rows}, Format::Q4_0), rig.weight({1})}, rig.weight({rows})};
            const Value y = rig.graph.add(matmul, {rig.input(rig.normal(columns))}, rows);
            const Floats expected = rig.run(y, {"cpu", probeMachine().instructionSet, 2}, 17);
            // The CPU rounds the activations to 8 bits.
            DRAY_VERIFY_BELOW(largestDifference(rig.run(y, cardWith(variant), 17), expected),
                              0.01 * largestDifference(expected, Floats(expected.size())));
        }
    }

    void expertsTakeALongSpanInStints() {
        DRAY_REQUIRE_CUDA();
        Rig rig(515);
        const Value choices = rig.graph.add(op::Route{.used = 2}, {rig.input(rig.normal(5))}, 4);
        const auto matrices = [&] { return ScaledMatrix{rig.weight({8, 8, 5})}; };
        const op::Experts experts{matrices(), matrices(), matrices(), Activation::Silu};
        const Value y = rig.graph.add(experts, {rig.input(rig.normal(8, 0.3F)), choices}, 8);
        DRAY_VERIFY_BELOW(largestDifference(rig.run(y, cardWith(""), 515), rig.reference(y)), 1e-4);
    }

    void twoCardsHoldWhatWasPlanned() {
        DRAY_REQUIRE_EMULATION();
        const auto model = load({"cuda:0", "cuda:1"});
        for (const cuda::CardInfo& card : cuda::listCards().all) {
            const GpuPlan& planned = model->plan().gpus[card.index];
            QCOMPARE(planned.layers, 2);
            QCOMPARE(card.gpu.totalBytes - card.module->open(card.index)->freeBytes(), planned.bytes);
        }
        QCOMPARE(largestDifference(score(model, tokens_, 1), score(load({"cuda:1"}), tokens_, 1)), 0);
    }

    void aCardThatGivesLessThanItClaimsIsLeftOut() {
        DRAY_REQUIRE_EMULATION();
        const Hardware hardware{surveyMachine({}, {"cuda:0"}), makeBackend};
        qputenv("EMULATED_MEMORY", "1000");
        const auto model = Model::loadOn([&] { return Hardware(hardware); }, llama_, {.plan = {.devices = {"cuda:0"}}});
        QCOMPARE(model->plan().devices, std::vector<std::string>{"cpu"});
    }

    void aLostCardEndsTheReplyAndLoadsAgain() {
        DRAY_REQUIRE_EMULATION();
        const Floats expected = score(load({"cuda:0"}), tokens_, 1);
        {
            Sequence sequence(load({"cuda:0"}));
            std::string text;
            const auto sink = [&](const ReplyEvent& event) {
                text += event.text;
                if (text.size() > 3) qputenv("EMULATED_LOSS", "1");
            };
            DRAY_VERIFY_ERROR(continueText(sequence, "Hi", {.sampling = {.temperature = 0}, .maxTokens = 50}, sink),
                              "CUDA failed on Emulated card");
            QVERIFY(text.size() > 3);
            qunsetenv("EMULATED_LOSS");
        }
        QCOMPARE(largestDifference(score(load({"cuda:0"}), tokens_, 1), expected), 0);
    }
};

QTEST_APPLESS_MAIN(CudaTest)

}  // namespace cuda_test

#include "cuda_test.moc"
