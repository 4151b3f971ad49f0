// Plans for models and machines that exist only as figures.

#include <fmt/ranges.h>

#include <numeric>

#include "inference/memory/expert_cache.h"
#include "inference/memory/planner.h"
#include "inference/memory/schedule.h"
#include "tests/support/fake_gpu.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace gpu_planner_test {

using namespace dray;
using namespace dray::test;

namespace {

struct Shape {
    int layers = 32;
    int width = 4096;
    int hidden = 14336;
    int experts = 0;
    bool tied = false;
    int window = 0;
    int borrowers = 0;  // the last so many layers read the caches of the one before them
};

constexpr Shape kDense;                                                                 // 4.1 GiB, and 4 GiB of cache
constexpr Shape kMixture{.layers = 24, .width = 2048, .hidden = 1024, .experts = 128};  // 10 GiB, and 3 GiB of cache

Graph graphOf(const Shape& shape) {
    constexpr int kVocabulary = 128000;
    const int width = shape.width;
    Graph graph;
    const auto matrix = [&](const std::vector<int64_t>& sizes) {
        return ScaledMatrix{graph.addWeight({"w", sizes, Format::Q4_0}, GraphWeight::Role::Matrix)};
    };
    const auto linear = [&](Value x, int rows) { return graph.add(op::Matmul{matrix({x.width, rows})}, {x}, rows); };
    const auto remember = [&](Value x) {
        const CacheId cache = graph.addCache(8, 128, shape.window);
        graph.add(op::CacheWrite{cache}, {linear(x, 1024)}, 0);
        return cache;
    };
    const ScaledMatrix table = matrix({width, kVocabulary});
    Value x = graph.add(op::GatherRows{table.weight}, {}, width);
    op::Attention attention{};
    for (int layer = 0; layer < shape.layers; ++layer) {
        graph.beginLayer();
        if (layer < shape.layers - shape.borrowers) attention = {remember(x), remember(x), width / 128, {1}};
        x = graph.add(op::Add{}, {x, linear(graph.add(attention, {linear(x, width)}, width), width)}, width);
        Value y = x;
        if (shape.experts > 0) {
            const op::Experts experts{matrix({width, shape.hidden, shape.experts}),
                                      matrix({width, shape.hidden, shape.experts}),
                                      matrix({shape.hidden, width, shape.experts})};
            y = graph.add(experts, {x, graph.add(op::Route{4}, {linear(x, shape.experts)}, 8)}, width);
        }
        const Value gated = graph.add(op::Glu{}, {linear(x, shape.hidden), linear(x, shape.hidden)}, shape.hidden);
        x = graph.add(op::Add{}, {y, linear(gated, width)}, width);
    }
    const Value last = graph.beginHead(x);
    graph.finish(shape.tied ? graph.add(op::Matmul{table}, {last}, kVocabulary) : linear(last, kVocabulary));
    return graph;
}

Machine machineWith(const std::vector<double>& gpuGiB, uint64_t ramGiB = 64) {
    Machine machine{
        .cores = 8, .totalRam = ramGiB * kGiB, .availableRam = ramGiB * kGiB, .cpuRates = {40e9, 2e11, 0, true}};
    for (const double size : gpuGiB) {
        Gpu& gpu = machine.gpus.emplace_back(
            imaginedGpu(static_cast<int>(machine.gpus.size()), static_cast<uint64_t>(size * kGiB)));
        gpu.uuid = "uuid of " + gpu.id;
    }
    return machine;
}

std::string notesOf(const Plan& plan) { return fmt::to_string(fmt::join(plan.notes, " ")); }

std::vector<int> layersOf(const Plan& plan) {
    std::vector<int> layers;
    layers.reserve(plan.gpus.size());
    for (const GpuPlan& gpu : plan.gpus) layers.push_back(gpu.layers);
    return layers;
}

bool isFilled(const GpuPlan& gpu) { return gpu.bytes <= gpu.budget && gpu.bytes > gpu.budget - gpu.budget / 50; }

// No two tensors that a device needs at once share a byte.
bool arenaIsSound(const Schedule& schedule, int device, int span, ArenaLayout::Holds holds) {
    const Graph& graph = schedule.graph();
    const ArenaLayout layout(graph, schedule.segmentsOn(device), span, holds);
    const auto time = [&](int node) {
        const bool inStages = holds == ArenaLayout::Holds::Boundaries && node >= 0 && node != Tensor::kForever;
        return inStages ? graph.nodes()[node].stage : node;
    };
    const auto end = [&](int tensor) {
        const bool head = graph.tensors()[tensor].stage == graph.headStage();
        return layout.offsetOf({tensor}, head ? ArenaLayout::kHeadRows : span);
    };
    for (int a = 0; a < std::ssize(graph.tensors()); ++a) {
        for (int b = 0; b < a && layout.has(a); ++b) {
            const Tensor& first = graph.tensors()[a];
            const Tensor& second = graph.tensors()[b];
            if (!layout.has(b) || time(first.lastReader) < time(second.maker) ||
                time(second.lastReader) < time(first.maker)) {
                continue;
            }
            if (std::max(layout.offsets[a], layout.offsets[b]) < std::min(end(a), end(b))) return false;
        }
    }
    return true;
}

}  // namespace

class GpuPlannerTest : public QObject {
    Q_OBJECT

    Planned planned(const Shape& shape, const Machine& machine, const PlanSettings& settings = {}) {
        return makePlan(graphOf(shape), 131072, fakeHardware(machine, driver_), settings);
    }
    Plan plan(const Shape& shape, const Machine& machine, const PlanSettings& settings = {}) {
        return planned(shape, machine, settings).plan;
    }

    FakeDriver driver_;

private slots:
    void init() { driver_.largestBuffer = kGiB; }

    void choosesAmongDevices() {
        Machine machine = machineWith({16, 16, 16});
        machine.gpus[0].kind = Gpu::Kind::Integrated;
        machine.gpus[2].kind = Gpu::Kind::Software;
        const auto chosen = [&](const PlanSettings& settings = {}) {
            return plan(kDense, machine, settings).devices[0];
        };
        QCOMPARE(chosen(), "vulkan:1");
        QCOMPARE(chosen({.devices = {"vulkan:2"}}), "vulkan:2");

        std::swap(machine.gpus[0].uuid, machine.gpus[1].uuid);
        QCOMPARE(chosen({.devices = {"uuid of vulkan:1"}}), "vulkan:0");

        machine.gpus[1].problem = "Its kernels are wrong.";
        QCOMPARE(chosen(), "cpu");
        DRAY_VERIFY_CONTAINS(notesOf(plan(kDense, machine)), "not used: Its kernels are wrong.");
        DRAY_VERIFY_ERROR(chosen({.devices = {"vulkan:1"}}), "cannot be used: Its kernels are wrong.");
        machine.gpus[0].rates = {30e9, 9e11, 1e10, true};
        QCOMPARE(chosen(), "cpu");
        machine.gpus[0].rates.bytesPerSecond = 60e9;
        QCOMPARE(chosen(), "vulkan:0");
    }

    void usesNoMoreGpusThanItNeeds() {
        Machine machine = machineWith({12, 12, 12});
        machine.gpus[1].rates.bytesPerSecond = 900e9;
        QCOMPARE(layersOf(plan(kDense, machine)), (std::vector{0, 32, 0}));
        QCOMPARE(layersOf(plan(kDense, machine, {.devices = {"vulkan:0", "vulkan:2"}})), (std::vector{16, 16}));

        const Plan twice = plan(kDense, machine, {.devices = {"vulkan:0", "vulkan:0"}});
        QCOMPARE(layersOf(twice), (std::vector{16, 16}));
        QCOMPARE(twice.gpus[0].budget, (12 * kGiB - marginOf(machine.gpus[0])) / 2);
    }

    void layersThatShareACacheStayTogether() {
        const Shape shape{.borrowers = 19};
        const auto areTogether = [&](double gibibytes, const PlanSettings& settings = {}) {
            const auto devices = planned(shape, machineWith({gibibytes, gibibytes}), settings).placement.deviceOfStage;
            return std::count(devices.begin() + 13, devices.begin() + 33, devices[13]) == 20;
        };
        for (const double size : {2.0, 3.0, 4.0, 5.0}) QVERIFY(areTogether(size));
        QVERIFY(areTogether(12, {.devices = {"vulkan:0", "vulkan:1"}}));
        QVERIFY(areTogether(12, {.split = {1, 1}}));
        QVERIFY(areTogether(12, {.devices = {"cpu", "vulkan:0"}, .split = {1, 1}}));
        QCOMPARE(plan(shape, machineWith({12}), {.gpuLayers = 5}).gpuLayers, 20);
    }

    void aWindowBoundsItsCache() {
        const auto planFor = [&](int context) { return plan({.window = 1024}, machineWith({}), {.context = context}); };
        QCOMPARE(planFor(1024).cacheBytes, 128 * kMiB);
        QCOMPARE(planFor(131072).cacheBytes, 192 * kMiB);
        QVERIFY(planFor(131072).ramBytes - planFor(1024).ramBytes > (64 + 3 * 128) * kMiB);  // with three checkpoints
    }

    void keepsOnlyATiedEmbeddingOnAGpu() {
        const Planned untied = planned(kDense, machineWith({6, 6}));
        const Planned tied = planned({.tied = true}, machineWith({6, 6}));
        QCOMPARE(untied.placement.deviceOfStage.front(), untied.placement.host);
        QCOMPARE(tied.placement.deviceOfStage.front(), tied.placement.deviceOfStage.back());
        QCOMPARE(untied.plan.weightBytes - tied.plan.weightBytes, 128000 * bytesOf(Format::Q4_0, 4096));
    }

    void shortensTheContextOnlyForAWholeModel() {
        QCOMPARE(plan(kDense, machineWith({12})).context, 32768);
        const Plan shorter = plan(kDense, machineWith({7}));
        QCOMPARE(shorter.gpuLayers, 32);
        QCOMPARE(shorter.context, 16384);
        DRAY_VERIFY_CONTAINS(notesOf(shorter), "context is 16384 tokens, not 32768");

        const Plan partial = plan(kDense, machineWith({4}));
        QVERIFY(partial.gpuLayers > 16 && partial.gpuLayers < 32);
        QCOMPARE(partial.context, 8192);
        QVERIFY(partial.generatedPerSecond < shorter.generatedPerSecond);
        QVERIFY(partial.generatedPerSecond > plan(kDense, machineWith({})).generatedPerSecond);
        QCOMPARE(plan(kMixture, machineWith({8})).context, 32768);
    }

    void fillsSpareMemoryWithExperts() {
        for (const std::vector<double>& gpus : {std::vector{8.0}, {3.0, 4.0, 3.0}}) {
            const Planned mixture = planned(kMixture, machineWith(gpus));
            QCOMPARE(mixture.plan.gpuLayers, 24);
            QVERIFY(mixture.plan.cachesExperts && mixture.plan.expertsOnGpus > 0.3 && mixture.plan.expertsOnGpus < 0.6);
            QVERIFY(std::ranges::all_of(mixture.plan.gpus, isFilled));
            QCOMPARE(mixture.plan.span, 2048);
            QCOMPARE(mixture.placement.streamBytes.size(), gpus.size());
        }
        const Planned whole = planned(kMixture, machineWith({24}));
        QVERIFY(whole.plan.expertsOnGpus == 1 && whole.placement.slotsOfStage.empty() &&
                whole.plan.ramBytes < kGiB / 2);
    }

    void prefersWholeLayersToDisk() {
        const Plan roomy = plan(kMixture, machineWith({10}));
        const Plan tight = plan(kMixture, machineWith({10}, 6));
        QVERIFY(roomy.ramBytes > tight.ramBudget && tight.ramBytes <= tight.ramBudget);
        QCOMPARE(tight.obstacle, "");
        QVERIFY(isFilled(tight.gpus[0]));

        const Plan onDisk = plan(kMixture, machineWith({6}, 4));
        QVERIFY(onDisk.fits && onDisk.diskBytes > 4 * kGiB && onDisk.streamedBytes == 0);
        QVERIFY(onDisk.gpuLayers == kMixture.layers && onDisk.expertsOnGpus > 0 && !onDisk.cachesExperts);
        QCOMPARE(onDisk.ramBytes, onDisk.ramBudget);
        QCOMPARE(onDisk.context, 32768);
        DRAY_VERIFY_CONTAINS(onDisk.notes.at(0), "of experts stay on disk");
        QVERIFY(onDisk.generatedPerSecond < plan(kMixture, machineWith({6})).generatedPerSecond / 2);
        const Plan dense = plan(kDense, machineWith({}, 4));
        QVERIFY(dense.fits && dense.diskBytes > kGiB && dense.ramBytes <= dense.ramBudget);
        QCOMPARE(dense.streamedBytes, dense.diskBytes);
        DRAY_VERIFY_CONTAINS(dense.notes.at(0), "read from disk again for each one");
        QVERIFY(dense.generatedPerSecond < plan(kDense, machineWith({})).generatedPerSecond / 2);
    }

    void streamsDenseWeightsOnlyOnceNoExpertIsCached() {
        const Plan some = plan(kMixture, machineWith({}, 6));
        QVERIFY(some.fits && some.diskBytes > 0 && some.streamedBytes == 0);
        QVERIFY(some.context >= 4096 && some.span > 512);
        const Plan least = plan(kMixture, machineWith({}), {.context = 512, .memoryLimit = 640 * kMiB});
        QVERIFY(least.fits && least.streamedBytes > 0 && least.ramBytes <= 640 * kMiB);
        QVERIFY(least.generatedPerSecond < some.generatedPerSecond);
        DRAY_VERIFY_CONTAINS(plan(kMixture, machineWith({}), {.memoryLimit = 200 * kMiB}).obstacle,
                             "even if it runs from disk");
    }

    void countsUnifiedMemoryOnce() {
        const auto laptop = [](uint64_t ram) {
            Machine machine = machineWith({static_cast<double>(ram)}, ram);
            machine.gpus[0].kind = Gpu::Kind::Integrated;
            machine.gpus[0].rates = {60e9, 9e11, 1e10, true};
            return machine;
        };
        const Plan whole = plan(kDense, laptop(8));
        QVERIFY(whole.fits && whole.gpus[0].sharesRam && whole.gpuLayers == 32);
        QVERIFY(whole.ramBytes + whole.gpus[0].bytes <= whole.ramBudget);
        const Plan small = plan(kDense, laptop(4));
        QVERIFY(small.diskBytes > 0 && small.gpuLayers == 0);
        const Plan mixture = plan(kMixture, laptop(8));
        QVERIFY(mixture.diskBytes > 3 * kGiB && !mixture.cachesExperts);
    }

    void respectsOtherProgramsButNotItsOwnLastModel() {
        Machine machine = machineWith({8});
        const Plan alone = plan(kDense, machine);
        machine.gpus[0].freeBytes = kGiB;
        const Plan crowded = plan(kDense, machine);
        QVERIFY(crowded.fits && crowded.gpuLayers < 4 && crowded.gpus[0].bytes <= kGiB / 2);
        DRAY_VERIFY_CONTAINS(notesOf(crowded), "Other programs hold 7.0 GiB");

        machine.gpus[0].freeBytes = 8 * kGiB - alone.gpus[0].bytes;
        const Plan again = plan(kDense, afterUnloading(machine, alone));
        QVERIFY(again.gpuLayers == 32 && again.context == alone.context);

        machine = machineWith({24});
        machine.gpus[0].freeBytes = 17 * kGiB;
        QCOMPARE(notesOf(plan(kDense, machine)), "");
    }

    void obeysSettingsOrSaysWhyNot() {
        const Machine machine = machineWith({8, 8});
        const Planned ten = planned(kDense, machine, {.gpuLayers = 10});
        QCOMPARE(ten.plan.gpuLayers, 10);
        QVERIFY(ten.placement.deviceOfStage[22] == ten.placement.host && ten.placement.deviceOfStage[23] == 0);
        QCOMPARE(plan(kDense, machine, {.gpuLayers = 99}).gpuLayers, 32);
        QCOMPARE(plan(kDense, machine, {.gpuLayers = 0}).devices, std::vector<std::string>{"cpu"});
        QCOMPARE(layersOf(plan(kDense, machine, {.split = {1, 3}})), (std::vector{8, 24}));
        QCOMPARE(layersOf(plan(kDense, machine, {.devices = {"cpu", "vulkan:1"}, .split = {3, 1}})), std::vector{8});
        QCOMPARE(plan(kMixture, machine, {.cpuExperts = 6}).expertsOnGpus, 0.75);
        QCOMPARE(plan(kMixture, machine, {.cpuExperts = kAllLayers}).expertsOnGpus, 0);

        const Plan tooMany = plan(kDense, machineWith({3}), {.gpuLayers = kAllLayers});
        QVERIFY(!tooMany.fits && tooMany.gpus[0].bytes > tooMany.gpus[0].budget);
        DRAY_VERIFY_CONTAINS(tooMany.obstacle, "Lower the GPU offload");
        DRAY_VERIFY_CONTAINS(plan(kDense, machineWith({2, 24}), {.split = {1, 1}, .gpuLayers = 32}).obstacle,
                             "Change the split");
        DRAY_VERIFY_CONTAINS(notesOf(plan(kDense, machineWith({2, 24}), {.split = {1, 1}})), "With this split");
        DRAY_VERIFY_CONTAINS(notesOf(plan(kMixture, machineWith({8}), {.cpuExperts = 1})), "more are in RAM");
        DRAY_VERIFY_ERROR(plan(kDense, machine, {.split = {1, 1, 1}}), "3 shares for 2 GPUs");

        const Plan noGpu = plan(kDense, machineWith({}), {.split = {1, 1}, .gpuLayers = 99});
        QVERIFY(noGpu.fits && noGpu.notes.size() == 2);
    }

    void aCardUnderBothInterfacesCountsOnce() {
        Machine machine = machineWith({3, 3});
        Gpu& underCuda = machine.gpus[1];
        underCuda.id = "cuda:0";
        underCuda.uuid = "cuda-" + machine.gpus[0].uuid;
        const auto used = [&] {
            const Plan made = plan(kDense, machine);
            return made.gpus.size() == 1 ? made.gpus[0].id : "";
        };
        QCOMPARE(used(), "vulkan:0");
        machine.gpus[0].rates = {500e9, 1e13, 1e10, true};
        underCuda.rates = {500e9, 2e13, 1e10, true};
        QCOMPARE(used(), "cuda:0");
        const Plan alone = plan(kDense, machine);
        QCOMPARE(plan(kDense, machine, {.devices = {"vulkan:0", "cuda:0"}}).gpus[1].budget, alone.gpus[0].budget / 2);
        underCuda.problem = "It failed the check.";
        QCOMPARE(used(), "vulkan:0");
    }

    void keepsWithinTheLargestBuffer() {
        const Machine machine = machineWith({24});
        driver_.largestBuffer = 32 * kMiB;
        const Plan shorter = plan(kDense, machine);
        QVERIFY(shorter.gpuLayers == 32 && shorter.span == 128 && shorter.context == 16384);

        driver_.largestBuffer = kMiB;
        const Plan none = plan(kDense, machine);
        QVERIFY(none.fits && none.gpuLayers == 0 && none.context == 32768);
        DRAY_VERIFY_CONTAINS(notesOf(none), "in one piece, so 32 of the 32 layers run on the CPU");
        DRAY_VERIFY_CONTAINS(plan(kDense, machine, {.gpuLayers = 1}).obstacle, "in one piece");
    }

    void asksAlikeLayersAndGpusOnce() {
        driver_.workspaceQuestions = 0;
        plan({.layers = 60, .experts = 64}, machineWith(std::vector(8, 8.0), 512));
        QVERIFY2(driver_.workspaceQuestions < 60, qPrintable(QString::number(driver_.workspaceQuestions)));
    }

    void everyPlanKeepsItsPromises() {
        QVERIFY(holds([&] {
            const auto upTo = [](int most) { return *rc::gen::resize(100, rc::gen::inRange(0, most + 1)); };
            const auto sometimes = [&](int value) { return upTo(3) == 0 ? std::optional(value) : std::nullopt; };
            const Shape shape{1 + upTo(5), 1024 << upTo(3), 1024 << upTo(4), 16 * upTo(2), upTo(1) == 1};
            std::vector<double> sizes(upTo(3));
            for (double& size : sizes) size = 0.25 * upTo(20);
            Machine machine = machineWith(sizes, 1 + upTo(15));
            PlanSettings settings{
                .gpuLayers = sometimes(upTo(7)), .cpuExperts = sometimes(upTo(7)), .context = sometimes(1 << upTo(18))};
            const bool named = upTo(1) == 1;
            const bool split = upTo(3) == 0 && named;
            for (Gpu& gpu : machine.gpus) {
                gpu.freeBytes = gpu.totalBytes / (1 + upTo(1));
                gpu.kind = static_cast<Gpu::Kind>(std::max(0, upTo(6) - 4));
                if (named) settings.devices.push_back(gpu.id);
                if (split) settings.split.push_back(settings.split.empty() ? 1 : upTo(3));
            }
            driver_.largestBuffer = kGiB >> 2 * std::max(0, upTo(8) - 4);
            const auto [plan, placement, backends, ids] = planned(shape, machine, settings);

            RC_ASSERT(plan.obstacle.empty() == plan.fits);
            RC_ASSERT(plan.context == settings.context.value_or(plan.context));
            RC_ASSERT(std::isfinite(plan.generatedPerSecond) && plan.generatedPerSecond > 0);
            RC_ASSERT(settings.gpuLayers || plan.obstacle.find("These settings") == std::string::npos);
            if (!plan.fits) return;
            uint64_t ram = plan.ramBytes;
            for (const GpuPlan& gpu : plan.gpus) {
                const Gpu& real = *std::ranges::find(machine.gpus, gpu.id, &Gpu::id);
                RC_ASSERT(gpu.bytes == 0U || gpu.bytes + marginOf(real) <= real.freeBytes);
                ram += gpu.sharesRam ? gpu.bytes : 0;
            }
            RC_ASSERT(ram <= plan.ramBudget);
            if (settings.gpuLayers && !plan.gpus.empty()) {
                RC_ASSERT(plan.gpuLayers == std::min(*settings.gpuLayers, shape.layers));
            }
            for (int stage = 1; shape.experts > 0 && stage <= std::min(shape.layers, settings.cpuExperts.value_or(0));
                 ++stage) {
                if (placement.deviceOfStage[stage] != placement.host) RC_ASSERT(placement.slotsOfStage.at(stage) == 0);
            }
            const Schedule schedule(graphOf(shape), placement);
            for (int device = 0; device < std::ssize(backends); ++device) {
                const ArenaLayout arena(schedule.graph(), schedule.segmentsOn(device), plan.span, {});
                RC_ASSERT(arena.bytes <= backends[device]->largestBuffer());
                RC_ASSERT(arenaIsSound(schedule, device, plan.span, static_cast<ArenaLayout::Holds>(upTo(1))));
            }
        }));
    }

    void queuesSharedExpertsBeforeTheProcessorStarts() {
        const Placement placement{.span = 1, .deviceOfStage = {1, 0, 0}, .host = 1, .slotsOfStage = {{1, 2}}};
        const Schedule schedule(graphOf({.layers = 1, .experts = 8}), placement);
        std::vector<std::string> tasks;
        for (const Task& task : schedule.tasks()) {
            tasks.push_back(fmt::format("{} {}{}", task.device == 0 ? "gpu" : "cpu", task.segment.nodes.size(),
                                        task.segment.leased ? "L" : ""));
        }
        QCOMPARE(fmt::to_string(fmt::join(tasks, ", ")), "cpu 1, gpu 10, gpu 4, cpu 1L, gpu 1L, gpu 2, gpu 1");
    }

    void theCacheFollowsUseAndDoesNotThrash() {
        ExpertCache cache;
        cache.addLayer(8, 2);
        // Each token chooses the next of these experts. Gives the number of moves.
        const auto run = [&](const std::vector<int>& experts) {
            size_t moves = 0;
            for (size_t token = 0; token < 1000; ++token) {
                std::vector<int> choices(8);
                choices[experts[token % experts.size()]] = 1;
                cache.record(0, choices, 1);
                for (const ExpertCache::Move& move : cache.evict(1)) {
                    cache.admit(move);
                    ++moves;
                }
            }
            return moves;
        };
        QCOMPARE(run({0, 1, 2, 3, 4, 5, 6, 7}), 0);
        QCOMPARE(run({5, 6, 5, 6, 2}), 2);
        QCOMPARE(cache.slotOf(0, 5) + cache.slotOf(0, 6), 1);
        QCOMPARE(run({3, 6}), 1);
        QCOMPARE(cache.slotOf(0, 5), ExpertCache::kAbsent);
    }
};

QTEST_APPLESS_MAIN(GpuPlannerTest)

}  // namespace gpu_planner_test

#include "gpu_planner_test.moc"
