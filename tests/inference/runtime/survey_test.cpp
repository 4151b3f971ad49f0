#include "inference/runtime/survey.h"

#include <set>
#include <thread>

#include "inference/backends/vulkan/counters.h"
#include "inference/runtime/survey/examination.h"
#include "tests/support/property.h"
#include "tests/support/software_gpu.h"
#include "tests/support/support.h"

namespace survey_test {

using namespace dray;
using namespace dray::survey;
using namespace dray::test;

namespace {

std::unique_ptr<Backend> cpu() { return makeBackend("cpu", probeMachine(), 1); }

// The CPU poses as a GPU. `trouble` is called whenever a backend is made.
FoundGpu pretender(const std::function<void(const std::string& variant)>& trouble) {
    return {{.id = "pretend:0", .uuid = "u", .kind = Gpu::Kind::Software, .freeBytes = 4 * kMiB},
            {"fancy", "plain"},
            "1",
            [trouble](const std::string& variant, int /*threads*/) {
                trouble(variant);
                return cpu();
            }};
}

DeviceCheck examine(const FoundGpu& found, const std::filesystem::path& path, const Control& control = {}) {
    return Examination(Depth::Quick, Store(path), 2, 1, control).examine(found);
}

int failuresOf(const DeviceCheck& check, const std::string& variant) {
    return static_cast<int>(std::ranges::count_if(
        check.checks, [&](const KernelCheck& one) { return one.kernels == variant && !one.failure.empty(); }));
}

}  // namespace

class SurveyTest : public QObject {
    Q_OBJECT

private slots:
    void init() { qunsetenv("DRAY_VULKAN"); }

    void theCpuPassesEveryCaseWithRoomToSpare() {
        for (Case& one : casesFor(Depth::EveryType)) {
            for (const KernelCheck& check : one.check(cpu(), 2, {})) {
                QVERIFY2(check.error < 0.5, qPrintable(QString("%1: %2").arg(check.subject.c_str()).arg(check.error)));
            }
        }
    }

    void theCpuIsTimedOnceAndLoadsNoDriver() {
        const Folder folder;
        const auto store = folder / "new" / "measurements.json";
        qputenv("DRAY_VULKAN", "nonsense");  // which listing the GPUs would refuse
        QVERIFY(!surveyMachine({}, {"cpu"}).cpuRates.measured);
        Rates other;
        std::jthread rival([&] { other = surveyMachine(store, {"cpu"}).cpuRates; });
        const Rates rates = surveyMachine(store, {"cpu", "reference"}).cpuRates;
        rival.join();
        QVERIFY(rates.measured && rates.bytesPerSecond > 0 && rates.macsPerSecond > 0);
        QCOMPARE(other.bytesPerSecond, rates.bytesPerSecond);
        DRAY_VERIFY_ERROR(surveyMachine(store, {}), "DRAY_VULKAN");
    }

    void aRecordHoldsForOneVersion() {
        const Folder folder;
        const Store store(folder / "store");
        store.save("a", {"1", {2, 3, 4, true}, "dot"});
        store.save("b", {.version = "1", .problem = "Broken \xff."});
        QCOMPARE(store.find("a", "1").kernels, "dot");
        QCOMPARE(store.find("a", "1").rates.linkBytesPerSecond, 4);
        QVERIFY(store.find("b", "1").finished());
        QVERIFY(!store.find("a", "2").finished());
    }

    void anUnwritableStoreRemembersForTheProcess() {
        const Folder folder;
        writeFile(folder / "file", "");
        Store(folder / "file" / "store").save("a", {"1", {2, 3, 4, true}});
        QVERIFY(Store(folder / "file" / "store").find("a", "1").finished());
    }

    void aDamagedStoreIsUnknownOrSound() {
        const Folder folder;
        const Store store(folder / "store");
        store.save("a", {"1", {2e9, 3e9, 4e9, true}, "dot", "", {"plain"}});
        const std::string whole = readFile(folder / "store");
        QVERIFY(holds([&] {
            std::string text = whole;
            const size_t at = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, text.size()));
            text.replace(at, *rc::gen::inRange(0, 6),
                         *rc::gen::element<std::string>("", "-", "0", "e999", "\"", "[", "null", "{}", "\xff"));
            writeFile(folder / "store", text);
            const Rates rates = store.find("a", "1").rates;
            RC_ASSERT(rates.measured == (rates.bytesPerSecond > 0 && rates.macsPerSecond > 0));
        }));
        writeFile(folder / "store", "[1");
        store.save("a", {"1", {2, 3, 4, true}});
        QVERIFY(Store(folder / "store").find("a", "1").finished());
    }

    void aVariantThatCrashedIsNotTriedAgain() {
        const Folder folder;
        // What a crash would have left behind. A stop leaves no mark.
        const auto copyAndStop = [&](const std::string& /*variant*/) {
            writeFile(folder / "crashed", readFile(folder / "store"));
            fail(Fault::Stopped, "Stopped.");
        };
        DRAY_VERIFY_ERROR(examine(pretender(copyAndStop), folder / "store"), "Stopped");
        QVERIFY(Store(folder / "store").find("u", "1").attempted.empty());

        std::set<std::string> tried;
        std::vector<Progress> steps;
        const DeviceCheck check =
            examine(pretender([&](const std::string& variant) { tried.insert(variant); }), folder / "crashed",
                    {{}, [&](const Progress& step) { steps.push_back(step); }});
        QCOMPARE(tried, std::set<std::string>{"plain"});
        QCOMPARE(check.gpu.kernels, "plain");
        QCOMPARE(failuresOf(check, "fancy"), 1);
        QVERIFY(check.gpu.rates.measured && check.gpu.rates.linkBytesPerSecond > 0);
        QCOMPARE(Store(folder / "crashed").find("u", "1").kernels, "plain");
        QVERIFY(std::ranges::is_sorted(steps, {}, &Progress::done) && steps.back().done == steps.back().total);
    }

    void aGpuThatFailsIsRememberedAndOneThatIsFullIsNot() {
        for (const Fault fault : {Fault::DeviceLost, Fault::OutOfMemory}) {
            const Folder folder;
            const FoundGpu found = pretender([&](const std::string& /*variant*/) { fail(fault, "It fell over."); });
            DRAY_VERIFY_CONTAINS(examine(found, folder / "store").gpu.problem,
                                 fault == Fault::DeviceLost ? "It fell over." : "free memory");
            const Record record = Store(folder / "store").find("u", "1");
            QCOMPARE(record.finished(), fault == Fault::DeviceLost);
            QVERIFY(record.attempted.empty());
        }
    }

    void theNextFastestVariantTakesOverFromOneThatFailsItsCheck() {
        bool checking = false;
        FoundGpu found = pretender({});
        found.variants = {"hanging", "failing", "plain"};
        found.makeBackend = [&](const std::string& variant, int /*threads*/) {
            if (variant == "hanging") fail(Fault::DeviceLost, "It hung.");
            if (variant == "failing" && checking) fail(Fault::DeviceLost, "It fell over.");
            checking = checking || variant == "plain";
            return cpu();
        };
        const DeviceCheck check = Examination(Depth::EveryType, Store({}), 2, 1, {}).examine(found);
        QCOMPARE(check.gpu.kernels, "plain");
        QCOMPARE(failuresOf(check, "hanging"), 1);
        QCOMPARE(failuresOf(check, "failing"), 1);
        QCOMPARE(failuresOf(check, "plain"), 0);
    }

    void aSoftwareDeviceIsCheckedOnceAndOnlyWhenNamed() {
        DRAY_REQUIRE_SOFTWARE_GPU();
        const Folder folder;
        const Gpu listed = softwareGpu("validate,fail-allocation=1,lose-after=0")->gpu;
        const auto surveyed = [&](const std::vector<std::string>& devices) {
            const std::vector<Gpu> gpus = surveyMachine(folder / "store", devices).gpus;
            return *std::ranges::find(gpus, listed.uuid, &Gpu::uuid);
        };
        QCOMPARE(surveyed({"vulkan:99"}).kernels, "");
        const Gpu checked = surveyed({listed.uuid});
        QCOMPARE(checked.problem, "");
        QVERIFY(checked.rates.measured && !checked.kernels.empty());
        QCOMPARE(vulkan::counters().validationMessages.load(), 0);
        const int64_t submits = vulkan::counters().submits;
        QCOMPARE(surveyed({listed.id}).rates.macsPerSecond, checked.rates.macsPerSecond);
        QCOMPARE(vulkan::counters().submits.load(), submits);

        softwareGpu("kernels=plain,wrong=plain");
        const Gpu spoiled = surveyed({listed.id});
        DRAY_VERIFY_CONTAINS(spoiled.problem, "Its results are off");
        DRAY_VERIFY_ERROR(makeBackend(listed.id, {.gpus = {spoiled}}, 1)->allocate(1), "cannot be used");
        softwareGpu("kernels=plain,wrong=plain,unchecked");
        QCOMPARE(surveyed({listed.id}).problem, "");
    }

    void anImaginedGpuPlansWithNoDriver() {
        qputenv("DRAY_VULKAN", "nonsense");
        const auto backend = makeBackend("vulkan:3", {.gpus = {imaginedGpu(3, kGiB)}}, 1);
        QCOMPARE(backend->largestBuffer(), kGiB);
        DRAY_VERIFY_ERROR(backend->allocate(1), "imagined");
    }

    void anUnknownDeviceIsRefused() {
        DRAY_VERIFY_ERROR(checkDevices({}, {"vulkan:99"}), "no device \"vulkan:99\"");
        DRAY_VERIFY_ERROR(makeBackend("vulkan:99", {}, 1), "no device \"vulkan:99\"");
    }
};

QTEST_APPLESS_MAIN(SurveyTest)

}  // namespace survey_test

#include "survey_test.moc"
