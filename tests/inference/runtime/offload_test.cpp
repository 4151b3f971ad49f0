// Models in part or whole on a GPU, against the CPU. The GPU is a fake one, which shows up mistakes in the order of
// work and fails on demand, or Mesa's lavapipe, or a card under CUDA.

#include <fmt/ranges.h>

#include "inference/backends/vulkan/counters.h"
#include "inference/models/architecture.h"
#include "inference/runtime/executor.h"
#include "inference/runtime/generate.h"
#include "inference/runtime/survey.h"
#include "tests/inference/runtime/score.h"
#include "tests/support/cuda_card.h"
#include "tests/support/fake_gpu.h"
#include "tests/support/real_model.h"
#include "tests/support/software_gpu.h"
#include "tests/support/support.h"
#include "tests/support/tiny_checkpoints.h"
#include "tests/support/tiny_model.h"

namespace offload_test {

using namespace dray;
using namespace dray::test;

namespace {

using MakeGpu = std::function<std::unique_ptr<Backend>()>;

enum class Setup { Cpu, Whole, Partly, ExpertsInRam, Cached, Streamed, Split };
constexpr int kHost = 2;  // after two GPUs

Placement placementOf(Setup setup, const Graph& graph, const Backend& host) {
    // With these rates, the GPU is worth sending most experts to, and the processor keeps the thinnest.
    const Rates gpu{1e12, 3e9, 1e11};
    Placement placement{.context = 128, .host = kHost, .rates = {gpu, gpu, {1e12, 1e9}}};
    int cut = graph.stageCount() / 2;
    while (graph.clingsToPrevious(cut)) --cut;
    for (int stage = 0; stage < graph.stageCount(); ++stage) {
        const bool early = stage < cut;
        const bool onHost = setup == Setup::Cpu || (setup == Setup::Partly && early);
        const int device =
            placement.deviceOfStage.emplace_back(onHost ? kHost : setup == Setup::Split && stage > 0 && early);
        const std::optional<ExpertSet> experts = ExpertSet::of(graph, stage, host);
        if (!experts || setup < Setup::ExpertsInRam) continue;
        placement.slotsOfStage[stage] = setup == Setup::ExpertsInRam ? 0 : experts->count / 4;
        if (setup >= Setup::Streamed) placement.streamBytes[device] = experts->slotBytes;
    }
    return placement;
}

std::vector<Token> someTokens(int count) {
    std::vector<Token> tokens;
    tokens.reserve(count);
    for (int i = 0; i < count; ++i) tokens.push_back((i * i + 7 * i) % 61);
    return tokens;
}

// A prompt whose first span wants no logits, then a reply, then a few tokens at once.
struct Script {
    std::vector<Token> tokens = someTokens(128);
    // How many tokens each has, and how many of those want logits.
    std::vector<std::pair<int, int>> spans{{33, 0}, {40, 35}, {1, 1}, {1, 1}, {1, 1}, {1, 1}, {5, 2}};
};

struct Run {
    Run(Setup setup, const Graph& graph, const MakeGpu& makeGpu, const Script& script = {}) {
        Backends backends;
        backends.push_back(makeGpu());
        backends.push_back(makeGpu());
        backends.push_back(makeBackend("cpu", probeMachine(), 2));
        Placement placement = placementOf(setup, graph, *backends[kHost]);
        placement.span = std::ranges::max(script.spans).first;
        Executor executor(graph, placement, std::move(backends), {});
        SequenceState state = executor.newState();
        int done = 0;
        for (const auto& [count, wanted] : script.spans) {
            executor.run(
                {std::span(script.tokens).subspan(done, count), done, wanted}, state, {},
                [&](std::span<const float> row) { logits.emplace_back(row.begin(), row.end()); },
                [](int /*stages*/) {});
            done += count;
            for (int position = done - wanted; position < done; ++position) positions.push_back(position);
        }
        use = executor.expertUse();
    }

    // Of each row, in rising order.
    std::vector<double> differencesFrom(const Run& other) const {
        std::vector<double> all;
        all.reserve(logits.size());
        for (size_t row = 0; row < logits.size(); ++row)
            all.push_back(largestDifference(logits[row], other.logits[row]));
        std::ranges::sort(all);
        return all;
    }

    // Likewise. The oracle keeps every fourth position.
    std::vector<double> differencesFromOracle(std::span<const float> expected) const {
        std::vector<double> all;
        for (size_t row = 0; row < logits.size(); ++row) {
            const size_t width = logits[row].size();
            if (positions[row] % 4 != 3) continue;
            all.push_back(largestDifference(logits[row], expected.subspan(positions[row] / 4 * width, width)));
        }
        std::ranges::sort(all);
        return all;
    }

    std::vector<Floats> logits;
    std::vector<int> positions;  // of those
    ExpertUse use;
};

// The mean KL divergence between two runs' predictions.
double divergence(const Floats& truth, const Floats& ours, size_t width) {
    double sum = 0;
    for (size_t start = 0; start < truth.size(); start += width) {
        double truthTotal = 0;
        double ourTotal = 0;
        double weighted = 0;
        for (size_t i = start; i < start + width; ++i) {
            truthTotal += std::exp(double{truth[i]});
            ourTotal += std::exp(double{ours[i]});
            weighted += std::exp(double{truth[i]}) * (truth[i] - ours[i]);
        }
        sum += weighted / truthTotal + std::log(ourTotal / truthTotal);
    }
    return sum * static_cast<double>(width) / static_cast<double>(truth.size());
}

// Empty if there is none.
std::string testedGpu() {
    if (testsCuda()) return cuda::listCards().all.empty() ? "" : "cuda:0";
    const auto software = softwareGpu("validate,reverse");
    return software ? software->gpu.id : "";
}

constexpr const char* kNoGpu = "Mesa's lavapipe is not installed, or under CUDA, there is no card.";

std::string notesOf(const Model& model) { return fmt::to_string(fmt::join(model.plan().notes, " ")); }

}  // namespace

class OffloadTest : public QObject {
    Q_OBJECT

    std::shared_ptr<const Model> load(const std::filesystem::path& path, const PlanSettings& settings = {},
                                      uint64_t budget = kGiB) {
        Machine machine = probeMachine();
        machine.gpus = {imaginedGpu(0, marginOf({}) + budget)};
        return Model::loadOn([&] { return fakeHardware(machine, *driver_); }, path, {.plan = settings});
    }

    Folder folder_;
    const std::filesystem::path llama_ = tinyLlama(Format::Q8_0, 6).write(folder_ / "llama.gguf");
    const std::filesystem::path mixture_ = dataPath("models/granite/converted.gguf");
    std::unique_ptr<FakeDriver> driver_;

private slots:
    void init() { driver_ = std::make_unique<FakeDriver>(); }
    void cleanup() {
        QCOMPARE(driver_->allocated, 0);
        QCOMPARE(vulkan::counters().validationMessages, 0);
    }

    void tinyModels_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<bool>("real");
        for (const char* name :
             {"deepseek-v2/grouped", "deepseek-v3/published", "kimi-k25/checkpoint", "grok/checkpoint"}) {
            if (!testsCuda()) QTest::addRow("%s fake", name) << name << false;
            QTest::addRow("%s real", name) << name << true;
        }
        // Lavapipe takes seconds to compile a model's kernels.
        for (const char* name : {"deepseek-fp8/checkpoint", "granite/checkpoint"}) {
            QTest::addRow("%s", name) << name << testsCuda();
        }
    }

    void tinyModels() {
        QFETCH(const QString, name);
        QFETCH(const bool, real);
        MakeGpu makeGpu = [&] { return std::make_unique<FakeGpu>(*driver_); };
        std::unique_ptr<Buffer> keepsPipelines;
        if (real) {
            if (testedGpu().empty()) QSKIP(kNoGpu);
            makeGpu = [id = testedGpu()] { return makeBackend(id, {}, 1); };
            keepsPipelines = makeGpu()->allocate(1);
        }
        const Folder folder;
        const Graph graph = describeModel(importModel(
            tinyModelPath(name.section('/', 0, 0).toStdString(), name.section('/', 1).toStdString(), folder)));
        const Run cpu(Setup::Cpu, graph, makeGpu);
        for (const Setup setup :
             {Setup::Whole, Setup::Partly, Setup::ExpertsInRam, Setup::Cached, Setup::Streamed, Setup::Split}) {
            const Run run(setup, graph, makeGpu);
            // The bounds within which the CPU gives the makers' logits, and for the same reasons.
            const std::vector<double> differences = run.differencesFrom(cpu);
            if (name.startsWith("kimi")) {
                DRAY_VERIFY_BELOW(differences[differences.size() / 2], 0.2);
            } else {
                DRAY_VERIFY_BELOW(differences.back(), 2e-2);
            }
            QCOMPARE(run.use.cached > 0 && run.use.onCpu > 0, setup >= Setup::Cached);
            QCOMPARE(run.use.streamed > 0, setup >= Setup::Streamed);
        }
    }

    void families_data() {
        QTest::addColumn<QString>("family");
        QTest::addColumn<QString>("variant");
        if (!qEnvironmentVariableIsSet("DRAY_EVERY_TYPE")) {
            for (const char* family : {"qwen35moe", "gemma4-e", "gpt-oss"})
                QTest::addRow("%s/converted", family) << family << "converted";
            return;
        }
        for (const auto& folder : std::filesystem::directory_iterator(dataPath("models"))) {
            if (!folder.is_directory()) continue;
            const std::string family = folder.path().filename();
            for (const auto& [variant, logits] : readTensors(folder.path() / "expected.safetensors")) {
                if (variant == "tokens" || variant.find('+') != std::string::npos) continue;
                QTest::addRow("%s/%s", family.c_str(), variant.c_str()) << family.c_str() << variant.c_str();
            }
        }
    }

    // Against transformers, within the bounds that the test `logits` sets for the CPU.
    void families() {
        const std::string id = testedGpu();
        if (id.empty()) QSKIP(kNoGpu);
        QFETCH(const QString, family);
        QFETCH(const QString, variant);
        const MakeGpu makeGpu = [&] { return makeBackend(id, {}, 1); };
        const std::unique_ptr<Buffer> keepsPipelines = makeGpu()->allocate(1);
        const Folder folder;
        const auto path = tinyModelPath(family.toStdString(), variant.toStdString(), folder);
        const Graph graph = describeModel(importModel(path));
        auto oracle = readTensors(dataPath("models") / family.toStdString() / "expected.safetensors");
        const Floats& expected = oracle.at(variant.toStdString());
        const Script script{{oracle["tokens"].begin(), oracle["tokens"].end()},
                            {{6, 0}, {21, 18}, {1, 1}, {1, 1}, {3, 1}, {2, 2}, {1, 1}, {1, 1}, {12, 1}}};
        const bool inIntegers = std::ranges::any_of(graph.weights(), [](const GraphWeight& each) {
            return infoOf(each.weight.format).blockValues > 1 && each.weight.format != Format::F8_BLOCK;
        });
        for (const Setup setup : {Setup::Whole, Setup::Partly, Setup::ExpertsInRam, Setup::Cached, Setup::Split}) {
            const std::vector<double> differences = Run(setup, graph, makeGpu, script).differencesFromOracle(expected);
            QCOMPARE(differences.size(), 8);
            DRAY_VERIFY_BELOW(inIntegers ? differences[4] : differences.back(), inIntegers ? 0.2 : 2e-2);
        }
        const auto forgets = [](const Cache& cache) { return cache.recurrent || cache.window > 0; };
        if (inIntegers || std::ranges::none_of(graph.caches(), forgets)) return;

        // An edit, after so many tokens that rings have come round, goes on from what was read out of the GPU.
        constexpr int kTurn = 30;
        const auto model = Model::load(path, {.plan = {.devices = {id}, .context = 640}});
        Sequence sequence(model);
        sequence.append(std::span(script.tokens).first(kTurn));
        sequence.keepCheckpoint();
        sequence.append(someTokens(600));
        sequence.rewind(kTurn);
        QCOMPARE(sequence.tokens().size(), kTurn);
        const std::span<const float> edited = sequence.append(std::span(script.tokens).subspan(kTurn));
        DRAY_VERIFY_BELOW(largestDifference(edited, std::span(expected).last(edited.size())), 2e-2);
    }

    void theSameTokensFindTheSameExperts() {
        const Graph graph = describeModel(importModel(dataPath("models/deepseek2/160-experts.gguf")));
        const MakeGpu makeGpu = [&] { return std::make_unique<FakeGpu>(*driver_); };
        const Run first(Setup::Split, graph, makeGpu);
        const Run second(Setup::Split, graph, makeGpu);
        QVERIFY(first.use.promotions > 0 && first.use == second.use && first.logits == second.logits);
        DRAY_VERIFY_BELOW(first.differencesFrom(Run(Setup::Cpu, graph, makeGpu)).back(), 2e-2);
    }

    void aTokenTakesOneWaitAndAPromptKeepsTwoStagesInFlight() {
        Sequence sequence(load(llama_));
        sequence.append(someTokens(100));
        QCOMPARE(driver_->mostUnfinishedFlushes, 2);
        driver_->flushes = driver_->waits = 0;
        sequence.append(someTokens(1));
        QVERIFY(driver_->flushes == 1 && driver_->waits == 1);
    }

    void aStoppedPromptResumes() {
        const auto model = load(mixture_, {.cpuExperts = 1, .context = 256});
        const std::vector<Token> tokens = someTokens(200);
        Sequence sequence(model);
        std::stop_source source;
        const Control control{source.get_token(), [&](const Progress& progress) {
                                  if (progress.done > 0) source.request_stop();
                              }};
        DRAY_VERIFY_ERROR(sequence.append(tokens, control), "Stopped");
        const std::span<const float> logits = sequence.append(tokens);
        const Floats resumed(logits.begin(), logits.end());
        QCOMPARE(largestDifference(resumed, Sequence(model).append(tokens)), 0);
    }

    void loadingReservesExactlyWhatWasPlanned() {
        const uint64_t whole = load(mixture_, {.context = 4})->plan().gpus[0].bytes;
        bool cached = false;
        for (uint64_t less = 0; less < 100'000; less += 5'000) {
            const auto model = load(mixture_, {.context = 4}, whole - less);
            QCOMPARE(driver_->allocated, model->plan().gpus[0].bytes);
            QVERIFY(driver_->allocated <= whole - less);
            const int allocations = driver_->allocations;
            Sequence(model).append(someTokens(4));
            QCOMPARE(driver_->allocations, allocations);
            cached = cached || model->plan().cachesExperts;
        }
        QVERIFY(cached);
    }

    void anyFailedAllocationPlansAgain() {
        const PlanSettings settings{.gpuLayers = kAllLayers, .cpuExperts = 1, .context = 8};
        const Floats expected = score(load(mixture_, settings), someTokens(8), 8);
        for (int failing = std::exchange(driver_->allocations, 0); failing > 0; --failing, driver_->allocations = 0) {
            driver_->failingAllocation = failing;
            const auto model = load(mixture_, settings);
            DRAY_VERIFY_CONTAINS(notesOf(*model), "planned again with less");
            DRAY_VERIFY_BELOW(largestDifference(score(model, someTokens(8), 8), expected), 2e-2);
        }
    }

    void aDriverThatGivesLessThanItClaimsGetsLessOrNothing() {
        driver_->memory = load(llama_)->plan().gpus[0].bytes * 2 / 3;
        const int layers = load(llama_)->plan().gpuLayers;
        QVERIFY(layers > 0 && layers < 6);
        driver_->memory = 0;
        const auto model = load(llama_, {.devices = {"vulkan:0"}});
        QCOMPARE(model->plan().devices, std::vector<std::string>{"cpu"});
        DRAY_VERIFY_CONTAINS(notesOf(*model), "so it is not used");
    }

    void refusedRamShortensAnAutomaticContext() {
        Hardware hardware{probeMachine(), [&](const std::string& /*id*/, const Machine& machine, int /*threads*/) {
                              return std::make_unique<FakeGpu>(*driver_, machine);
                          }};
        const auto loadWith = [&](const PlanSettings& settings) {
            return Model::loadOn([&] { return hardware; }, llama_, {settings, {{"context_length", "32768"}}});
        };
        driver_->memory = 64 * kMiB;  // the whole context's cache takes 96
        DRAY_VERIFY_ERROR(loadWith({.context = 32768}), "Planning again with less did not help");
        const auto model = loadWith({});
        QVERIFY(model->plan().context < 32768);
        DRAY_VERIFY_CONTAINS(notesOf(*model), "The system refused");
    }

    void aLostDeviceLeavesThePartialReply() {
        Sequence sequence(load(llama_));
        std::string text;
        const auto sink = [&](const ReplyEvent& event) {
            text += event.text;
            if (text.size() > 3) driver_->lost = true;
        };
        DRAY_VERIFY_ERROR(continueText(sequence, "Hi", {.sampling = {.temperature = 0}, .maxTokens = 50}, sink),
                          "lost");
        QVERIFY(text.size() > 3);
        DRAY_VERIFY_ERROR(sequence.append(someTokens(1)), "lost");
    }

    void aDeviceMayBeLostWhileExpertsStream() {
        Sequence sequence(load(mixture_, {.cpuExperts = kAllLayers, .context = 256}));
        const Control losing{.onProgress = [&](const Progress& progress) { driver_->lost = progress.done > 0; }};
        DRAY_VERIFY_ERROR(sequence.append(someTokens(200), losing), "lost");
        QVERIFY(sequence.model().expertUse().streamed > 0);
    }

    void aRealModelOnLavapipe() {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
        QSKIP("Takes minutes under a sanitizer; the tiny models run the same code.");
#endif
        DRAY_REQUIRE_SOFTWARE_GPU();
        const auto path = realModelPath();
        if (!path) QSKIP("SmolLM2-135M-Instruct is not downloaded.");
        const std::string id = softwareGpu("")->gpu.id;
        const std::unique_ptr<Buffer> keepsPipelines = makeBackend(id, {}, 1)->allocate(1);
        const std::vector<Token> tokens{504, 3575, 282, 4649, 314, 7042, 30, 657, 314, 1129, 260, 3995, 2240};
        const auto cpu = Model::load(*path, {.plan = {.devices = {"cpu"}}});
        const Floats expected = score(cpu, tokens, 12);

        vulkan::Counters& counters = vulkan::counters();
        for (const PlanSettings& settings :
             {PlanSettings{.devices = {id}}, {.devices = {id}, .gpuLayers = 10}, {.devices = {id, id}}}) {
            const int64_t before = counters.allocatedBytes;
            const auto model = Model::load(*path, {.plan = settings});
            double planned = 0;
            for (const GpuPlan& gpu : model->plan().gpus) {
                QCOMPARE(gpu.layers, settings.gpuLayers.value_or(30 / settings.devices.size()));
                planned += static_cast<double>(gpu.bytes);
            }
            DRAY_VERIFY_BELOW(divergence(expected, score(model, tokens, 12), model->vocabularySize()), 1e-5);

            Sequence sequence(model);
            const int64_t waits = counters.waits;
            sequence.append(std::span(tokens).first(1));
            if (settings == PlanSettings{.devices = {id}}) QCOMPARE(counters.waits - waits, 1);
            DRAY_VERIFY_BELOW(std::abs(static_cast<double>(counters.allocatedBytes - before) / planned - 1), 0.05);
        }
    }
};

QTEST_APPLESS_MAIN(OffloadTest)

}  // namespace offload_test

#include "offload_test.moc"
