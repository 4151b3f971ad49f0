#include "inference/runtime/model.h"

#include <nlohmann/json.hpp>

#include "inference/runtime/generate.h"
#include "tests/inference/runtime/score.h"
#include "tests/support/property.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"

namespace model_test {

using namespace dray;
using namespace dray::test;

namespace {

std::vector<Token> someTokens(int count, int seed = 0) {
    std::vector<Token> tokens(count);
    for (int i = 0; i < count; ++i) tokens[i] = (seed + i * 31) % 256;
    return tokens;
}

Floats copyOf(std::span<const float> values) { return {values.begin(), values.end()}; }

Json chat(const std::vector<std::string>& turns) {
    Json messages = Json::array();
    for (const std::string& text : turns) {
        messages.push_back({{"role", messages.size() % 2 == 0 ? "user" : "assistant"}, {"content", text}});
    }
    return {{"messages", messages}, {"add_generation_prompt", true}};
}

}  // namespace

class ModelTest : public QObject {
    Q_OBJECT

    std::shared_ptr<const Model> load(const TinyModel& model, const LoadSettings& settings = {},
                                      const Control& control = {}) {
        return Model::load(model.write(folder_ / "m.gguf"), settings, control);
    }

    Folder folder_;
    const TinyModel tiny_ = tinyLlama();

private slots:
    void inspectsHeaders() {
        const ModelSummary summary = inspectModel(tinyLlama(Format::Q4_K).write(folder_ / "q.gguf"));
        QCOMPARE(summary.architecture, "llama");
        QCOMPARE(summary.quantisation, "Q4_K");
        QCOMPARE(summary.tensors, 21);
        QCOMPARE(summary.parameters, 2 * 260 * 256 + 2 * 6 * 256 * 256 + 5 * 256);
        QCOMPARE(summary.context, 512);
        QCOMPARE(summary.unsupported, "");
    }

    void namesWhatItCannotRun() {
        const std::vector<std::pair<std::function<void(TinyModel&)>, std::string>> cases = {
            {[](TinyModel& m) { m.keys.set("general.architecture", std::string("mamba")); }, "\"mamba\""},
            {[](TinyModel& m) { m.keys.set("general.architecture", std::string("clip")); }, "vision projector"},
            {[](TinyModel& m) { m.keys.set("general.type", std::string("adapter")); }, "adapter"},
            {[](TinyModel& m) { m.keys.set("llama.block_count", int64_t{1} << 40); }, "llama.block_count is"},
            {[](TinyModel& m) { m.keys.set("llama.block_count", int64_t{1} << 20); }, "lacks the tensor blk.2."},
            {[](TinyModel& m) { m.keys.set("llama.block_count", int64_t{1}); }, "has a tensor blk.1."},
            {[](TinyModel& m) { m.keys.set("llama.attention.head_count", int64_t{0}); }, "head_count is 0"},
            {[](TinyModel& m) { m.keys.set("llama.attention.head_count_kv", int64_t{3}); }, "evenly"},
            {[](TinyModel& m) { m.keys.set("llama.feed_forward_length", int64_t{64}); }, "implies [256, 64]"},
            {[](TinyModel& m) { m.keys.set("llama.rope.scaling.type", std::string("longrope")); }, "longrope"},
            {[](TinyModel& m) { m.keys.set("prism.hadamard.size", int64_t{1}); }, "Hadamard"},
            {[](TinyModel& m) { m.tensors[0].format = Format::TQ1_0; }, "weight type TQ1_0"},
            {[](TinyModel& m) { m.keys.set("tokenizer.ggml.model", std::string("rwkv")); }, "\"rwkv\""},
            {[](TinyModel& m) { m.keys.set("tokenizer.ggml.pre", std::string("novel")); }, "\"novel\""},
            {[](TinyModel& m) { m.tensors.clear(); }, "no weights"},
        };
        for (const auto& [spoil, cause] : cases) {
            TinyModel model = tiny_;
            spoil(model);
            DRAY_VERIFY_ERROR(load(model), cause);
            DRAY_VERIFY_CONTAINS(inspectModel(folder_ / "m.gguf").unsupported, cause);
        }
    }

    void anyHyperparametersRunOrAreRefused() {
        const auto path = tinyLlama(Format::Q8_0, 1).write(folder_ / "one.gguf");
        QVERIFY(holds([&] {
            const auto key = rc::gen::element<std::string>(
                "block_count", "embedding_length", "context_length", "attention.head_count", "attention.head_count_kv",
                "attention.key_length", "attention.value_length", "attention.sliding_window", "rope.dimension_count",
                "rope.freq_base", "rope.scaling.type", "rope.scaling.factor", "attention.layer_norm_rms_epsilon");
            const auto value = rc::gen::element<std::string>("0", "-1", "1", "2", "7", "64", "4096", "16777216",
                                                             "9223372036854775807", "1e300", "nan", "true", "yarn");
            LoadSettings settings{.plan = {.threads = 1}};
            settings.overrides = *rc::gen::container<decltype(settings.overrides)>(2, rc::gen::pair(key, value));
            try {
                RC_ASSERT(Sequence(Model::load(path, settings)).append(someTokens(3)).size() == 260U);
            } catch (const Error& error) {
                RC_ASSERT(error.fault() != Fault::Io);
            }
        }));
    }

    void checksTheTemplateAndThePlanBeforeReadingWeights() {
        bool read = false;
        const Control control{.onProgress = [&](const Progress& /*progress*/) { read = true; }};
        DRAY_VERIFY_ERROR(load(tiny_, {.chatTemplate = "{% for %}"}, control), "line 1");
        DRAY_VERIFY_ERROR(load(tiny_, {.plan = {.memoryLimit = 1000}}, control), "memory limit");
        QVERIFY(!read);
    }

    void loadingReportsProgressAndStops() {
        Progress last;
        load(tiny_, {}, {.onProgress = [&](const Progress& progress) { last = progress; }});
        QVERIFY(last.total > 0);
        QCOMPARE(last.done, last.total);

        std::stop_source source;
        int reports = 0;
        const Control stopping{source.get_token(), [&](const Progress& /*progress*/) {
                                   ++reports;
                                   source.request_stop();
                               }};
        DRAY_VERIFY_ERROR(load(tiny_, {}, stopping), "Stopped");
        QCOMPARE(reports, 1);
    }

    void theLastRowAloneEqualsThatOfAllRows() {
        const auto model = load(tiny_);
        const std::vector<Token> tokens = someTokens(300);
        const Floats all = score(model, tokens, tokens.size());
        DRAY_VERIFY_BELOW(largestDifference(Sequence(model).append(tokens), std::span(all).last(260)), 1e-4);
    }

    void anEditedPromptGivesTheLogitsOfAFreshStart() {
        const auto model = load(tiny_, {.plan = {.devices = {"reference"}}});
        std::vector<Token> tokens = someTokens(20);
        Sequence sequence(model);
        sequence.append(tokens);
        QCOMPARE(sequence.keepPrefixOf(tokens), 19);
        tokens[12] = 200;
        QCOMPARE(sequence.keepPrefixOf(tokens), 12);
        const Floats edited = copyOf(sequence.append(std::span(tokens).subspan(12)));
        QCOMPARE(edited, copyOf(Sequence(model).append(tokens)));
    }

    void aStopKeepsTheFinishedSpans() {
        const auto model = load(tiny_);
        const std::vector<Token> tokens = someTokens(2 * model->plan().span);
        Sequence sequence(model);
        std::stop_source source;
        const Control control{source.get_token(), [&](const Progress& progress) {
                                  if (progress.done > progress.total / 2) source.request_stop();
                              }};
        DRAY_VERIFY_ERROR(sequence.append(tokens, control), "Stopped");
        QCOMPARE(sequence.keepPrefixOf(tokens), model->plan().span);
        const Floats resumed = copyOf(sequence.append(std::span(tokens).subspan(model->plan().span)));
        QCOMPARE(resumed, copyOf(Sequence(model).append(tokens)));
    }

    void refusesTokensThatItCannotTake() {
        Sequence sequence(load(tiny_, {.plan = {.context = 8}}));
        DRAY_VERIFY_ERROR(sequence.append(someTokens(9)), "9 tokens do not fit in the context of 8");
        DRAY_VERIFY_ERROR(sequence.append(std::vector{260}), "Token 260 is outside");
        DRAY_VERIFY_ERROR(sequence.append({}), "empty");
        QVERIFY(sequence.tokens().empty());
    }

    void nonFiniteWeightsStopTheReply() {
        TinyModel model = tiny_;
        std::ranges::fill(model.tensors[1].bytes, '\xFF');
        Sequence sequence(load(model));
        DRAY_VERIFY_ERROR(generateReply(sequence, chat({"Hi"}), {}, {}), "finite");
    }

    void aSecondTurnCostsOnlyItsNewTokens() {
        // With the head's other rows at zero, the reply is a's and b's, which read back as "ab" tokens.
        TinyModel model = tiny_;
        std::string& head = model.tensors.back().bytes;
        const std::string row = head.substr(0, 512);
        std::ranges::fill(head, '\0');
        head.replace('a' * 512, 512, row).replace('b' * 512, 512, row);

        Sequence sequence(load(model));
        const GenerationSettings settings{.sampling = {.temperature = 1, .topK = 2, .seed = 1}, .maxTokens = 40};
        const Generation first = generateReply(sequence, chat({"Hi"}), settings, {});
        DRAY_VERIFY_CONTAINS(first.text, "ab");
        const Generation second = generateReply(sequence, chat({"Hi", first.text, "More"}), settings, {});
        QVERIFY(second.reusedTokens >= first.promptTokens + 38);
    }
};

QTEST_APPLESS_MAIN(ModelTest)

}  // namespace model_test

#include "model_test.moc"
