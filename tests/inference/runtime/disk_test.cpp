// Models that run from disk, against the same models in RAM.

#include <fmt/ranges.h>

#include <fstream>

#include "inference/models/architecture.h"
#include "inference/platform/file.h"
#include "inference/runtime/executor.h"
#include "inference/runtime/generate.h"
#include "tests/inference/runtime/score.h"
#include "tests/support/fake_gpu.h"
#include "tests/support/patience.h"
#include "tests/support/support.h"
#include "tests/support/tiny_checkpoints.h"
#include "tests/support/tiny_model.h"

namespace disk_test {

using namespace dray;
using namespace dray::test;
namespace fs = std::filesystem;

namespace {

struct Setup {
    double cachedShare = -1;  // of the experts, beyond the least; below zero, they are all in RAM
    bool streams = false;
    FakeDriver* gpu = nullptr;  // holds all else
    const char* host = "cpu";
};

TinyModel tinyMixture() {
    constexpr int64_t kExperts = 16;
    TinyModel model = tinyLlama(Format::Q4_0, 4);
    model.keys.set("llama.expert_count", kExperts);
    model.keys.set("llama.expert_used_count", int64_t{3});
    std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): the same model every time
    for (TinyTensor& tensor : model.tensors) {
        const std::string name = tensor.name.substr(0, tensor.name.rfind('.'));
        if (name.ends_with("ffn_gate") || name.ends_with("ffn_up") || name.ends_with("ffn_down")) {
            tensor = randomTensor(name + "_exps.weight", {256, 256, kExperts}, Format::Q4_0, 0.06F, random);
        }
    }
    for (int layer = 0; layer < 4; ++layer) {
        model.tensors.push_back(randomTensor(fmt::format("blk.{}.ffn_gate_inp.weight", layer), {256, kExperts},
                                             Format::F32, 0.06F, random));
    }
    return model;
}

// An executor with one sequence.
class Runner {
public:
    Runner(const Graph& graph, const Setup& setup, const DiskTier::Gauge& gauge = [] { return kGiB; }) {
        Backends backends;
        backends.push_back(makeBackend(setup.host, probeMachine(), 2));
        if (setup.gpu != nullptr) backends.push_back(std::make_unique<FakeGpu>(*setup.gpu));
        Placement placement{.context = 128, .span = 40};
        placement.deviceOfStage.assign(graph.stageCount(), setup.gpu != nullptr ? 1 : 0);
        for (int stage = 1; stage < graph.headStage(); ++stage) {
            if (setup.streams) placement.streamedStages.insert(stage);
            const std::optional<ExpertSet> experts = ExpertSet::of(graph, stage, *backends[0]);
            if (!experts) continue;
            if (setup.gpu != nullptr) placement.slotsOfStage[stage] = 0;
            leastBytes = std::max(leastBytes, experts->leastShelfBytes());
            expertBytes += experts->count * experts->slotBytes;
        }
        if (setup.cachedShare >= 0 && leastBytes > 0) {
            placement.shelfBytes =
                leastBytes + static_cast<uint64_t>(setup.cachedShare * static_cast<double>(expertBytes));
        }
        executor_.emplace(graph, placement, std::move(backends), Control{}, gauge);
        state_ = executor_->newState();
    }

    const DiskTier& disk() const { return *executor_->disk(); }

    void feed(
        int count, int wanted, const std::stop_token& stop = {}, const Executor::StageSink& onStage = [](int) {}) {
        std::vector<Token> tokens;
        for (int i = done_; i < done_ + count; ++i) tokens.push_back((i * i + 7 * i) % 61);
        executor_->run(
            {tokens, done_, wanted}, state_, stop,
            [&](std::span<const float> row) { logits.insert(logits.end(), row.begin(), row.end()); }, onStage);
        done_ += count;
    }

    // A prompt whose first span wants no logits, then a reply, then a few tokens at once.
    const Floats& converse() {
        feed(33, 0);
        feed(40, 1);
        for (int token = 0; token < 12; ++token) feed(1, 1);
        feed(5, 2);
        return logits;
    }

    Floats logits;
    uint64_t leastBytes = 0;
    uint64_t expertBytes = 0;

private:
    std::optional<Executor> executor_;
    SequenceState state_;
    int done_ = 0;
};

}  // namespace

class DiskTest : public QObject {
    Q_OBJECT

    // With a quarter of the experts' size for them.
    static std::shared_ptr<const Model> loadTightly(const fs::path& path) {
        LoadSettings settings{.plan = {.devices = {"cpu"}, .context = 32}};
        const uint64_t experts = Runner(describeModel(importModel(path)), {}).expertBytes;
        settings.plan.memoryLimit = planModel(path, settings).ramBytes - experts * 3 / 4;
        return Model::load(path, settings);
    }

    Folder folder_;
    const fs::path mixture_ = tinyMixture().write(folder_ / "mixture.gguf");
    const Graph graph_ = describeModel(importModel(mixture_));

private slots:
    void givesTheSameLogits_data() {
        QTest::addColumn<QString>("name");
        for (const char* name :
             {"deepseek-v2/grouped", "deepseek-v3/published", "deepseek-fp8/checkpoint", "kimi-k25/checkpoint",
              "grok/checkpoint", "granite/converted", "gpt-oss-mxfp4/published", "gemma4-moe/converted",
              "gemma4-e/converted", "qwen35moe/published"}) {
            QTest::newRow(name) << name;
        }
    }

    void givesTheSameLogits() {
        QFETCH(const QString, name);
        const Folder folder;
        const Graph graph = describeModel(importModel(
            tinyModelPath(name.section('/', 0, 0).toStdString(), name.section('/', 1).toStdString(), folder)));
        const Floats inRam = Runner(graph, {}).converse();
        for (const Setup& setup : {Setup{0, true}, Setup{0.3}, Setup{1}, Setup{-1, true}}) {
            Runner runner(graph, setup);
            QCOMPARE(runner.converse(), inRam);
            if (runner.expertBytes > 0 || setup.streams) QVERIFY(runner.disk().use().bytesRead > 0);
        }
        FakeDriver driver;
        QCOMPARE(Runner(graph, {0.3, false, &driver}).converse(), Runner(graph, {.gpu = &driver}).converse());
    }

    // It adds a token's experts in double precision, and from disk it rounds between them.
    void theReferenceRunsFromDiskToo() {
        DRAY_VERIFY_BELOW(largestDifference(Runner(graph_, {0, true, nullptr, "reference"}).converse(),
                                            Runner(graph_, {.host = "reference"}).converse()),
                          1e-5);
    }

    void aPromptReadsNoExpertTwice() {
        for (const double share : {0.0, 0.25, 1.0}) {
            Runner runner(graph_, {share});
            runner.feed(40, 40);
            const DiskUse use = runner.disk().use();
            QCOMPARE(use.hits, 0);
            QVERIFY(use.bytesMissed > 0 && use.bytesMissed <= use.bytesRead);
            QVERIFY(std::cmp_less_equal(use.bytesRead, runner.expertBytes));
        }
    }

    void whatIsCachedIsNotReadAgain() {
        Runner runner(graph_, {1});
        runner.converse();
        const DiskUse use = runner.disk().use();
        QVERIFY(std::cmp_less_equal(use.bytesMissed, runner.expertBytes));
        QVERIFY(use.hitRate() > 0.5);
    }

    void givesMemoryBackUnderPressure() {
        std::atomic<int64_t> spare = kGiB;
        Runner runner(graph_, {1}, [&] { return spare.load(); });
        Runner inRam(graph_, {});
        const auto feedBoth = [&] {
            for (Runner* each : {&runner, &inRam}) each->feed(16, 16);
        };
        feedBoth();
        QVERIFY(runner.disk().cachedBytes() > runner.leastBytes);
        spare = -int64_t{kGiB};
        QVERIFY(QTest::qWaitFor([&] { return runner.disk().cachedBytes() <= runner.leastBytes; }, kPatience));
        feedBoth();
        QVERIFY(runner.disk().cachedBytes() <= runner.leastBytes);
        spare = kGiB;
        QTest::qWait(1200);
        feedBoth();
        QVERIFY(runner.disk().cachedBytes() > runner.leastBytes);
        QCOMPARE(runner.logits, inRam.logits);
    }

    void goesOnAfterAStop() {
        Runner runner(graph_, {0, true});
        std::stop_source stop;
        const auto stopEarly = [&](int stages) {
            if (stages == 1) stop.request_stop();
        };
        QVERIFY_THROWS_EXCEPTION(Error, runner.feed(20, 1, stop.get_token(), stopEarly));
        QCOMPARE(runner.converse(), Runner(graph_, {}).converse());
    }

    void goesOnAfterAReadError() {
        const auto real = std::make_shared<File>(mixture_);
        std::atomic<int> readsLeft = std::numeric_limits<int>::max();
        const auto flaky =
            std::make_shared<File>("flaky", real->size(), [&](uint64_t offset, std::span<std::byte> bytes) {
                if (readsLeft-- <= 0) fail(Fault::Io, "The drive is gone.");
                real->read(offset, bytes);
            });
        ModelSource source = importModel(mixture_);
        for (auto& [name, weight] : source.weights) {
            for (Extent& extent : weight.extents) extent.file = flaky;
        }
        const Floats inRam = Runner(graph_, {}).converse();
        for (int reads = 0; reads < 40; reads += 3) {
            Runner runner(describeModel(source), {0.3, reads % 2 == 0});
            readsLeft = reads;
            QVERIFY_THROWS_EXCEPTION(Error, runner.feed(40, 1));
            readsLeft = std::numeric_limits<int>::max();
            QCOMPARE(runner.converse(), inRam);
        }
    }

    void runsInAQuarterAndSaysHowFast() {
        const std::shared_ptr<const Model> model = loadTightly(mixture_);
        const Plan& plan = model->plan();
        QVERIFY(plan.fits && plan.diskBytes > 0 && plan.ramBytes <= plan.ramBudget);
        DRAY_VERIFY_CONTAINS(fmt::to_string(fmt::join(plan.notes, " ")), "expect about");
        const std::shared_ptr<const Model> whole = Model::load(mixture_, {.plan = {.devices = {"cpu"}, .context = 32}});
        QVERIFY(plan.generatedPerSecond < whole->plan().generatedPerSecond);
        const std::vector<Token> tokens{5, 9, 33, 2, 17, 40, 8, 21, 3, 50};
        QCOMPARE(score(model, tokens, 3), score(whole, tokens, 3));
        QVERIFY(model->diskUse().misses > 0);
        QCOMPARE(whole->diskUse(), DiskUse());
    }

    void aChangedFileEndsTheReply_data() {
        QTest::addColumn<QString>("change");
        QTest::addColumn<QString>("message");
        QTest::newRow("truncated") << "truncate" << "was cut short";
        QTest::newRow("overwritten") << "overwrite" << "was changed";
        QTest::newRow("replaced") << "replace" << "replaced";
    }

    void aChangedFileEndsTheReply() {
        QFETCH(const QString, change);
        QFETCH(const QString, message);
        const Folder folder;
        const fs::path file = folder / "m.gguf";
        fs::copy(mixture_, file);
        fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
        Sequence sequence(loadTightly(file));
        const auto spoil = [&] {
            if (change == "truncate") return fs::resize_file(file, 5000);
            if (change == "overwrite") return void(std::fstream(file) << "GGUF");
            fs::copy(mixture_, folder / "new.gguf");
            fs::rename(folder / "new.gguf", file);
        };
        GenerationSettings settings{.sampling = {.temperature = 0}, .maxTokens = 20};
        bool spoilt = false;
        settings.onDiskUse = [&](const DiskUse&) {
            if (sequence.tokens().size() >= 6 && !std::exchange(spoilt, true)) spoil();
        };
        try {
            continueText(sequence, "Hi", settings, {});
            QFAIL("The reply went on.");
        } catch (const BrokenReply& broken) {
            QCOMPARE(broken.fault(), Fault::Io);
            DRAY_VERIFY_CONTAINS(std::string(broken.what()), message.toStdString());
            QVERIFY(!broken.partial().tokens.empty());
        }
    }
};

QTEST_GUILESS_MAIN(DiskTest)

}  // namespace disk_test

#include "disk_test.moc"
