#include "inference/memory/planner.h"

#include "inference/backends/backends.h"
#include "inference/models/architecture.h"
#include "inference/platform/system_files.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"

namespace planner_test {

using namespace dray;
using namespace dray::test;

class PlannerTest : public QObject {
    Q_OBJECT

    static constexpr int kLayers = 4;
    static constexpr uint64_t kCacheBytesPerToken = kLayers * 2 * 128 * 2;

    Plan plan(const PlanSettings& wishes, uint64_t available = 60 * kGiB, int64_t trained = 131072) const {
        const Machine machine{.cores = 6, .totalRam = 64 * kGiB, .availableRam = available};
        return makePlan(graph_, trained, {machine, makeBackend}, wishes).plan;
    }
    std::vector<int> stagesOf(const PlanSettings& wishes) const {
        return makePlan(graph_, 512, {{}, makeBackend}, wishes).placement.deviceOfStage;
    }

    Folder folder_;
    Graph graph_ = describeModel(openModel(tinyLlama(Format::Q8_0, kLayers).write(folder_ / "m.gguf")));

private slots:
    void choosesTheUsualContextWhereItIsCheap() {
        const Plan roomy = plan({});
        QVERIFY(roomy.fits);
        QCOMPARE(roomy.context, 32768);
        QCOMPARE(roomy.threads, 6);
        QCOMPARE(roomy.cacheBytes, 32768 * kCacheBytesPerToken);
        QCOMPARE(roomy.ramBudget, 64 * kGiB - 64 * kGiB / 10);
        QCOMPARE(plan({}, 60 * kGiB, 2048).context, 2048);
        QCOMPARE(plan({.cacheType = CacheType::Q8}).cacheBytes, roomy.cacheBytes * 34 / 64);
    }

    void shrinksOnlyAContextThatWasNotAskedFor() {
        const Plan tight = plan({}, 150 * kMiB);
        QVERIFY(tight.fits);
        QCOMPARE(tight.context, 16384);
        QVERIFY(tight.ramBytes <= 150 * kMiB);

        const Plan asked = plan({.context = 100000}, 150 * kMiB);
        QVERIFY(!asked.fits);
        QCOMPARE(asked.context, 100000);
        DRAY_VERIFY_CONTAINS(asked.obstacle, "smaller context");
    }

    void shortensTheSpanBeforeAComfortableContext() {
        const Plan full = plan({.context = 4096});
        const Plan squeezed = plan({.memoryLimit = full.ramBytes - 1});
        QVERIFY(squeezed.fits);
        QCOMPARE(squeezed.context, 4096);
        QCOMPARE(squeezed.span, full.span / 2);
        QCOMPARE(plan({.memoryLimit = full.ramBytes - full.scratchBytes}).context, 2048);
    }

    void keepsWithinAContainersLimits() {
        const Machine host{.cores = 64, .totalRam = 64000, .availableRam = 50000};
        writeFile(folder_ / "2/proc/self/cgroup", "0::/outer/inner\n");
        writeFile(folder_ / "2/sys/fs/cgroup/outer/inner/memory.max", "max\n");
        writeFile(folder_ / "2/sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n");
        writeFile(folder_ / "2/sys/fs/cgroup/outer/memory.max", "8000\n");
        writeFile(folder_ / "2/sys/fs/cgroup/outer/memory.stat", "anon_thp 7\nanon 3000\n");
        writeFile(folder_ / "2/sys/fs/cgroup/outer/cpu.max", "250000 100000\n");
        writeFile(folder_ / "1/proc/self/cgroup", "4:memory:/job\n3:cpuset:/\n2:cpu,cpuacct:/job\n");
        writeFile(folder_ / "1/sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n");
        writeFile(folder_ / "1/sys/fs/cgroup/memory/memory.stat", "total_rss 3000\n");
        writeFile(folder_ / "1/sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "200000\n");
        writeFile(folder_ / "1/sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
        for (const char* version : {"1", "2"}) {
            const Machine machine = withinControlGroups(host, folder_ / version);
            QCOMPARE(machine.cores, 2);
            QCOMPARE(machine.totalRam, 8000);
            QCOMPARE(machine.availableRam, 5000);
        }
        QCOMPARE(withinControlGroups(host, folder_ / "none").availableRam, 50000);
    }

    void saysWhatStandsInTheWay() {
        DRAY_VERIFY_CONTAINS(plan({}, 10 * kMiB).obstacle, "Close other programs");
        DRAY_VERIFY_CONTAINS(plan({.memoryLimit = 10 * kMiB}).obstacle, "Raise the memory limit");
        DRAY_VERIFY_ERROR(plan({.devices = {"vulkan:0"}}), "no device \"vulkan:0\"");
        DRAY_VERIFY_ERROR(plan({.devices = {"cpu"}, .split = {1, 2}}), "2 shares for 1 devices");
        DRAY_VERIFY_ERROR(plan({.split = {0}}), "shares");
        DRAY_VERIFY_ERROR(plan({.context = 0}), "context must be");
        DRAY_VERIFY_ERROR(plan({.threads = -1}), "threads must be");
    }

    void splitsLayersByShares() {
        QCOMPARE(stagesOf({.devices = {"cpu", "reference"}}), (std::vector{0, 0, 0, 1, 1, 1}));
        QCOMPARE(stagesOf({.devices = {"cpu", "reference"}, .split = {1, 3}}), (std::vector{0, 0, 1, 1, 1, 1}));
        QCOMPARE(stagesOf({.devices = {"cpu", "reference"}, .split = {0, 1}}), std::vector(6, 1));
    }

    void layersShareTheirScratch() {
        const Graph deeper =
            describeModel(openModel(tinyLlama(Format::Q8_0, 3 * kLayers).write(folder_ / "deep.gguf")));
        QCOMPARE(makePlan(deeper, 512, {{.cores = 6, .totalRam = kGiB, .availableRam = kGiB}, makeBackend}, {})
                     .plan.scratchBytes,
                 plan({}, kGiB, 512).scratchBytes);
    }

    void theLastLayerComputesOnlyWantedRowsPastItsCache() {
        const auto everyRow = [&](int stage) {
            return std::ranges::count(graph_.nodesOf(stage), true, &Node::everyRow);
        };
        QCOMPARE(everyRow(kLayers - 1), std::ssize(graph_.nodesOf(kLayers - 1)));
        QCOMPARE(everyRow(kLayers), 6);  // the norm, k and v, k's rotation, and two writes
    }
};

QTEST_APPLESS_MAIN(PlannerTest)

}  // namespace planner_test

#include "planner_test.moc"
