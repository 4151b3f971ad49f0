// Whole models, against the logits of transformers and, for files that it cannot read, of a NumPy reference.

#include "tests/inference/runtime/score.h"
#include "tests/support/real_model.h"
#include "tests/support/support.h"
#include "tests/support/tiny_checkpoints.h"

namespace logits_test {

using namespace dray;
using namespace dray::test;
namespace fs = std::filesystem;

namespace {

// The oracle keeps every fourth position.
Floats keptRows(const Floats& logits, size_t width) {
    Floats kept;
    for (size_t row = 3; row * width < logits.size(); row += 4) {
        kept.insert(kept.end(), &logits[row * width], &logits[row * width] + width);
    }
    return kept;
}

// "family/variant", and then "+key=value" for each key to override.
struct Trial {
    explicit Trial(const QString& name) {
        const QStringList parts = name.split('+');
        const std::string family = parts[0].section('/', 0, 0).toStdString();
        const std::string variant = parts[0].section('/', 1).toStdString();
        for (const QString& part : parts.mid(1)) {
            overrides.emplace_back(part.section('=', 0, 0).toStdString(), part.section('=', 1).toStdString());
        }
        path = tinyModelPath(family, variant, folder);
        auto tensors = readTensors(dataPath("models") / family / "expected.safetensors");
        tokens.assign(tensors["tokens"].begin(), tensors["tokens"].end());
        expected = tensors.at(name.section('/', 1).toStdString());
    }

    std::shared_ptr<const Model> load(const std::vector<std::string>& devices) const {
        return Model::load(path, {.plan = {.devices = devices, .threads = 2}, .overrides = overrides});
    }

    // Each kept position's largest error, in rising order.
    Floats errors(const std::shared_ptr<const Model>& model, size_t batch) const {
        const size_t width = model->vocabularySize();
        const Floats logits = keptRows(score(model, tokens, batch), width);
        Floats all;
        for (size_t at = 0; at < expected.size(); at += width) {
            all.push_back(static_cast<float>(
                largestDifference(std::span(logits).subspan(at, width), std::span(expected).subspan(at, width))));
        }
        std::ranges::sort(all);
        return all;
    }

    double referenceError() const { return errors(load({"reference"}), tokens.size()).back(); }

    Folder folder;
    fs::path path;
    decltype(LoadSettings::overrides) overrides;
    std::vector<Token> tokens;
    Floats expected;
};

constexpr double kExact = 1e-4;
constexpr double kClearMiss = 100 * kExact;

bool hasIntegerWeights(const QString& name) {
    return name == "deepseek2/quantised" || name == "kimi-k25/checkpoint" || name.startsWith("gpt-oss-mxfp4/");
}

// The mean KL divergence from the oracle, over its likeliest tokens and one bucket for the rest.
double divergence(const Floats& logits, size_t positions, const Floats& ids, const Floats& logProbabilities) {
    const size_t width = logits.size() / positions;
    const size_t kept = ids.size() / positions;
    double sum = 0;
    for (size_t row = 0; row < positions; ++row) {
        const float* values = &logits[row * width];
        double total = 0;
        for (size_t i = 0; i < width; ++i) total += std::exp(static_cast<double>(values[i]));
        double restOfTruth = 1;
        double restOfOurs = 1;
        for (size_t at = row * kept; at < (row + 1) * kept; ++at) {
            const double truth = std::exp(static_cast<double>(logProbabilities[at]));
            const double ours = std::exp(static_cast<double>(values[static_cast<size_t>(ids[at])])) / total;
            sum += truth * std::log(truth / ours);
            restOfTruth -= truth;
            restOfOurs -= ours;
        }
        if (restOfTruth > 1e-6) sum += restOfTruth * std::log(restOfTruth / restOfOurs);
    }
    return sum / static_cast<double>(positions);
}

}  // namespace

class LogitsTest : public QObject {
    Q_OBJECT

private slots:
    void tinyModels_data() {
        QTest::addColumn<QString>("name");
        for (const auto& family : fs::directory_iterator(dataPath("models"))) {
            if (!family.is_directory()) continue;
            for (const auto& [variant, logits] : readTensors(family.path() / "expected.safetensors")) {
                const std::string name = family.path().filename().string() + "/" + variant;
                if (variant != "tokens") QTest::newRow(name.c_str()) << name.c_str();
            }
        }
    }

    // One token at a time is how replies are made; 48 at once is enough for latent attention to expand its cache.
    void tinyModels() {
        QFETCH(const QString, name);
        const Trial trial(name);
        const std::vector<std::vector<std::string>> setups = {
            {"reference"}, {"cpu"}, {"reference", "cpu"}, {"cpu", "reference"}};
        // The CPU backend keeps its cache in F16, which has 11 bits, and these logits reach about 6. For integer
        // weights it rounds each input to 8 bits, which can even change a position's experts: there the median counts.
        const bool inIntegers = hasIntegerWeights(name);
        for (const auto& devices : setups) {
            const auto model = trial.load(devices);
            for (const size_t batch : {1, 5, 48}) {
                const Floats errors = trial.errors(model, batch);
                if (devices == setups[0]) {
                    DRAY_VERIFY_BELOW(errors.back(), kExact);
                } else if (inIntegers) {
                    DRAY_VERIFY_BELOW(errors[errors.size() / 2], 0.2);
                } else {
                    DRAY_VERIFY_BELOW(errors.back(), 2e-2);
                }
            }
        }
    }

    void everyFeatureCounts_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("key");
        QTest::addColumn<QString>("value");
        const auto add = [](const char* name, std::initializer_list<std::pair<const char*, const char*>> changes) {
            for (const auto& [key, value] : changes) QTest::addRow("%s %s", name, key) << name << key << value;
        };
        add("llama/yarn", {{"rope.scaling.type", "none"}, {"rope.half_pairing", "false"}});
        add("llama/window", {{"attention.sliding_window", "0"}});
        add("mixtral/checkpoint", {{"expert_used_count", "1"}});
        add("granite/checkpoint",
            {{"embedding_scale", "1"}, {"residual_scale", "1"}, {"attention.scale", "0.5"}, {"logit_scale", "1"}});
        add("deepseek-v2/grouped", {{"expert_group_used_count", "4"},
                                    {"expert_weights_scale", "1"},
                                    {"expert_weights_norm", "true"},
                                    {"rope.scaling.yarn_log_multiplier", "0"}});
        add("deepseek-v2/greedy", {{"expert_group_count", "4"}});
        for (const char* name : {"deepseek-v3/published", "deepseek-v3/converted", "deepseek2/legacy"}) {
            add(name, {{"expert_group_used_count", "4"},
                       {"expert_gating_func", "1"},
                       {"expert_weights_norm", "false"},
                       {"expert_weights_scale", "1"},
                       {"rope.scaling.type", "none"},
                       {"rope.scaling.original_context_length", "4096"},
                       {"rope.scaling.yarn_log_multiplier", "0"},
                       {"rope.scaling.yarn_attn_factor", "1.1386"}});
        }
        add("deepseek-v3/half-pairs", {{"rope.half_pairing", "false"}, {"rope.scaling.yarn_attn_factor", "1"}});
        add("deepseek2/160-experts", {{"expert_group_used_count", "8"}});
        for (const char* name : {"deepseek2/split", "kimi-k25/checkpoint"})
            add(name, {{"rope.scaling.yarn_beta_fast", "32"}});
        for (const char* name : {"grok/grok2", "grok/checkpoint"}) {
            add(name, {{"attn_logit_softcapping", "0"},
                       {"router_logit_softcapping", "0"},
                       {"final_logit_softcapping", "0"},
                       {"attention.temperature_length", "0"},
                       {"attention.output_scale", "1"},
                       {"embedding_scale", "1"},
                       {"logit_scale", "1"},
                       {"rope.scaling.type", "yarn"}});
        }
        add("grok/grok1", {{"attn_logit_softcapping", "0"}, {"embedding_scale", "1"}, {"logit_scale", "1"}});
        add("qwen2/converted", {{"rope.scaling.type", "none"}});
        add("qwen3moe/converted", {{"expert_weights_norm", "false"}});
        add("qwen3moe/defaults", {{"expert_weights_norm", "true"}});
        add("qwen3vl/defaults", {{"rope.freq_base", "10000"}});
        add("qwen35/published", {{"ssm.keys_take_turns", "true"}, {"rope.dimension_count", "16"}});
        add("qwen35moe/converted", {{"ssm.keys_take_turns", "false"}, {"expert_used_count", "1"}});
        for (const char* name : {"gemma3/converted", "gemma3/new"}) {
            add(name, {{"attention.sliding_window", "10"},
                       {"attention.sliding_window_pattern", "3"},
                       {"attention.scale", "0.5"},
                       {"rope.scaling.type", "none"},
                       {"rope.freq_base_swa", "1000000"}});
        }
        add("gemma3-text/published", {{"final_logit_softcapping", "0"}});
        for (const char* name : {"gemma4-e/published", "gemma4-e/converted", "gemma4-unified/converted"}) {
            add(name, {{"attention.sliding_window", "10"},
                       {"rope.freq_base", "50"},
                       {"rope.freq_base_swa", "200"},
                       {"final_logit_softcapping", "0"}});
        }
        add("gemma4-e/converted", {{"attention.shared_kv_layers", "3"}});
        add("gemma4-moe/converted", {{"expert_used_count", "1"}});
        for (const char* name : {"gpt-oss/published", "gpt-oss/converted"}) {
            add(name, {{"attention.sliding_window", "10"},
                       {"attention.sliding_window_pattern", "3"},
                       {"rope.scaling.yarn_truncate", "true"},
                       {"rope.scaling.yarn_attn_factor", "1"}});
        }
        for (const char* name : {"mistral3/published", "mistral3/converted"}) {
            add(name, {{"attention.temperature_scale", "0"},
                       {"rope.scaling.yarn_attn_factor", "1.2773"},
                       {"rope.scaling.yarn_beta_slow", "1"}});
        }
        add("glm4moe/converted", {{"rope.dimension_count", "8"},
                                  {"expert_gating_func", "1"},
                                  {"expert_weights_norm", "false"},
                                  {"expert_weights_scale", "1"}});
        add("glm-flash/converted", {{"expert_gating_func", "1"}, {"expert_weights_scale", "1"}});
    }

    // The oracles' models would be worthless if they passed with a feature left out.
    void everyFeatureCounts() {
        QFETCH(const QString, name);
        QFETCH(const QString, key);
        QFETCH(const QString, value);
        Trial trial(name);
        trial.overrides.emplace_back(key.toStdString(), value.toStdString());
        DRAY_VERIFY_BELOW(kClearMiss, trial.referenceError());
    }

    void everyUnusualTensorCounts_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("tensor");
        const auto add = [](const char* name, const QString& prefix, const QStringList& tensors) {
            for (const QString& tensor : tensors)
                QTest::addRow("%s %s", name, qPrintable(tensor)) << name << prefix + tensor;
        };
        for (const char* name : {"deepseek-v3/published", "glm4moe/published", "glm-flash/published"}) {
            add(name, "model.layers.1.", {"mlp.gate.e_score_correction_bias"});
        }
        add("qwen2/published", "model.layers.0.self_attn.", {"q_proj.bias", "k_proj.bias", "v_proj.bias"});
        add("gpt-oss/published", "model.layers.0.",
            {"self_attn.sinks", "mlp.router.bias", "mlp.experts.gate_up_proj_bias", "mlp.experts.down_proj_bias"});
        add("qwen35moe/published", "model.language_model.layers.0.",
            {"linear_attn.A_log", "linear_attn.dt_bias", "linear_attn.in_proj_b.weight",
             "mlp.shared_expert_gate.weight"});
        add("gemma4-e/published", "model.language_model.",
            {"embed_tokens_per_layer.weight", "per_layer_model_projection.weight"});
        add("gemma4-moe/published", "model.language_model.layers.0.router.", {"scale", "per_expert_scale"});
    }

    void everyUnusualTensorCounts() {
        QFETCH(const QString, name);
        QFETCH(const QString, tensor);
        const Trial trial(name);
        zeroTensor(trial.path / "model.safetensors", tensor.toStdString());
        DRAY_VERIFY_BELOW(kClearMiss, trial.referenceError());
    }

    void anEditedTurnIsAFreshStart_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<bool>("forgets");
        for (const char* family :
             {"qwen2", "qwen3", "qwen3moe", "qwen3vl", "qwen3vlmoe", "mistral3", "glm4moe", "glm-flash"}) {
            QTest::newRow(family) << QString(family) + "/converted" << false;
        }
        for (const char* family :
             {"qwen35", "qwen35moe", "gemma3", "gemma4-e", "gemma4-moe", "gemma4-unified", "gpt-oss"}) {
            QTest::newRow(family) << QString(family) + "/converted" << true;
        }
    }

    // The oracle's tokens are the edit of a conversation that went on otherwise: where the model forgets, for so long
    // that its windows' rings have come round.
    void anEditedTurnIsAFreshStart() {
        QFETCH(const QString, name);
        QFETCH(const bool, forgets);
        constexpr size_t kTurn = 30;
        constexpr size_t kEdit = 36;
        const Trial trial(name);
        std::vector<Token> original(trial.tokens.begin(), trial.tokens.begin() + kEdit);
        while (original.size() < (forgets ? 620 : 60))
            original.push_back(static_cast<Token>(original.size() * 11 % 256));
        for (const auto& [device, bound] : {std::pair{"reference", kExact}, {"cpu", 2e-2}}) {
            const auto model = Model::load(trial.path, {.plan = {.devices = {device}, .context = 640, .threads = 1}});
            const auto fresh = std::span(trial.expected).last(model->vocabularySize());
            for (const bool saves : {false, true}) {
                Sequence sequence(model);
                sequence.append(std::span(original).first(kTurn));
                if (saves) sequence.keepCheckpoint();
                sequence.append(std::span(original).subspan(kTurn));
                const size_t kept = sequence.keepPrefixOf(trial.tokens);
                QCOMPARE(kept, !forgets ? kEdit : saves ? kTurn : 0);
                DRAY_VERIFY_BELOW(largestDifference(sequence.append(std::span(trial.tokens).subspan(kept)), fresh),
                                  bound);
            }
        }
    }

    void realModel_data() {
        QTest::addColumn<std::vector<std::string>>("devices");
        QTest::addColumn<int>("batch");
        QTest::newRow("whole prompt") << std::vector<std::string>{"cpu"} << 1000;
        QTest::newRow("token by token") << std::vector<std::string>{"cpu"} << 1;
        QTest::newRow("split") << std::vector<std::string>{"reference", "cpu"} << 1000;
    }

    void realModel() {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
        QSKIP("Takes minutes under a sanitizer; the tiny models run the same code.");
#endif
        const auto path = realModelPath();
        if (!path) QSKIP("SmolLM2-135M-Instruct is not downloaded.");
        QFETCH(const std::vector<std::string>, devices);
        QFETCH(const int, batch);
        auto expected = readTensors(dataPath("real_logits.safetensors"));
        const std::vector<Token> tokens(expected["tokens"].begin(), expected["tokens"].end());
        const Floats logits = score(Model::load(*path, {.plan = {.devices = devices}}), tokens, batch);
        DRAY_VERIFY_BELOW(std::abs(divergence(logits, tokens.size(), expected["ids"], expected["log_probabilities"])),
                          1e-5);
    }
};

QTEST_APPLESS_MAIN(LogitsTest)

}  // namespace logits_test

#include "logits_test.moc"
