// What importModel makes of damaged or unusual checkpoints, and of GGUF files that lack keys.

#include <fmt/core.h>
#include <sys/resource.h>

#include <QScopeGuard>
#include <nlohmann/json.hpp>

#include "inference/core/error.h"
#include "inference/models/architecture.h"
#include "tests/support/property.h"
#include "tests/support/tiny_checkpoints.h"
#include "tests/support/tiny_model.h"

namespace import_test {

using namespace dray;
using namespace dray::test;
using nlohmann::json;
namespace fs = std::filesystem;

namespace {

std::string safetensors(const json& header, std::string_view data) {
    const std::string text = header.dump();
    const uint64_t size = text.size();
    return std::string(reinterpret_cast<const char*>(&size), sizeof size).append(text).append(data);
}

// A copy of a tiny checkpoint, to spoil.
struct Checkpoint {
    explicit Checkpoint(const std::string& family, const std::string& variant = "checkpoint")
        : path(tinyModelPath(family, variant, folder)) {}

    const Checkpoint& configure(const std::string& pointer, const json& value) const {
        json config = json::parse(readFile(path / "config.json"));
        config[json::json_pointer(pointer)] = value;
        writeFile(path / "config.json", config.dump());
        return *this;
    }

    const Checkpoint& edit(const std::function<void(json& header)>& change,
                           const std::string& file = "model.safetensors") const {
        const std::string bytes = readFile(path / file);
        uint64_t size = 0;
        bytes.copy(reinterpret_cast<char*>(&size), sizeof size);
        json header = json::parse(bytes.substr(sizeof size, size));
        change(header);
        writeFile(path / file, safetensors(header, bytes.substr(sizeof size + size)));
        return *this;
    }

    const Checkpoint& without(const std::string& name) const {
        return edit([&](json& header) { header.erase(name); });
    }

    const Checkpoint& duplicate(const std::string& name, const std::string& as) const {
        return edit([&](json& header) { header[as] = header.at(name); });
    }

    Graph describe() const { return describeModel(importModel(path)); }

    Folder folder;
    fs::path path;
};

std::vector<std::string> namesOf(const ModelSource& source) {
    std::vector<std::string> names;
    names.reserve(source.weights.size());
    for (const auto& [name, weight] : source.weights) names.push_back(name);
    return names;
}

// The keys of a deepseek2 file, once it is repaired.
Metadata repaired(const std::vector<std::pair<std::string, Metadata::Value>>& keys) {
    TinyModel model = tinyLlama();
    model.keys.set("general.architecture", "deepseek2");
    for (const auto& [key, value] : keys)
        model.keys.set(key.starts_with("tokenizer.") ? key : "deepseek2." + key, value);
    const Folder folder;
    return importModel(model.write(folder / "m.gguf")).metadata;
}

std::string sliceFile(int number, int rank) {
    return fmt::format("pytorch_model-{:05}-TP-{:03}.safetensors", number, rank);
}

constexpr const char* kKimiExpert = "language_model.model.layers.1.mlp.experts.2.up_proj.";

}  // namespace

class ImportTest : public QObject {
    Q_OBJECT

private slots:
    void givesTheNamesOfTheGgufFile() {
        for (const auto& [family, file] : {std::pair{"grok", "grok2"}, {"mixtral", "converted"}}) {
            const ModelSource checkpoint = importModel(Checkpoint(family).path);
            const ModelSource gguf = importModel(dataPath(fmt::format("models/{}/{}.gguf", family, file)));
            QCOMPARE(namesOf(checkpoint), namesOf(gguf));
            for (const auto& [name, weight] : gguf.weights) QCOMPARE(checkpoint.weights.at(name).shape, weight.shape);
        }
    }

    void keepsQuantisedWeightsSmall() {
        const ModelSource fp8 = importModel(Checkpoint("deepseek-fp8").path);
        QCOMPARE(fp8.weights.at("blk.1.ffn_down_exps.weight").format, Format::F8_BLOCK);
        QCOMPARE(fp8.weights.at("blk.1.ffn_up_exps.weight").format, Format::F32);  // its rows are short
        const ModelSource int4 = importModel(Checkpoint("kimi-k25").path);
        QCOMPARE(int4.weights.at("blk.1.ffn_down_exps.weight").format, Format::Q4_0);
    }

    void readsKimiK2AndNewerKimiNames() {
        const auto typeOf = [](const Checkpoint& checkpoint) {
            return architectureNameOf(importModel(checkpoint.path));
        };
        QCOMPARE(typeOf(Checkpoint("deepseek-v3", "published").configure("/model_type", "kimi_k2")), "deepseek2");

        const Checkpoint kimi("kimi-k25");
        const auto names = namesOf(importModel(kimi.path));
        kimi.edit([](json& header) {
            json renamed;
            for (const auto& [name, record] : header.items()) {
                renamed[QString::fromStdString(name)
                            .replace("language_model.model.", "model.language_model.")
                            .toStdString()] = record;
            }
            header = renamed;
        });
        QCOMPARE(namesOf(importModel(kimi.path)), names);
    }

    void namesMissingTensors() {
        const std::string layer = "model.layers.1.";
        for (const auto& [name, named] : std::vector<std::pair<std::string, std::string>>{
                 {"mlp.experts.0.up_proj.weight", "model.layers.1.mlp.experts.0.up_proj.weight"},
                 {"mlp.experts.11.down_proj.weight", "model.layers.1.mlp.experts.11.down_proj.weight"},
                 {"mlp.gate.weight", "blk.1.ffn_gate_inp.weight"},
                 {"mlp.gate.e_score_correction_bias", "blk.1.exp_probs_b.bias"},
                 {"mlp.shared_experts.up_proj.weight", "blk.1.ffn_up_shexp.weight"},
                 {"self_attn.kv_b_proj.weight", "blk.1.attn_kv_b.weight"}}) {
            DRAY_VERIFY_ERROR(Checkpoint("deepseek-v3", "published").without(layer + name).describe(),
                              "lacks the tensor " + named);
        }
        const std::string scales = layer + "self_attn.o_proj.weight_scale_inv";
        DRAY_VERIFY_ERROR(Checkpoint("deepseek-fp8").without(scales).describe(), "lacks the tensor " + scales);
        const std::string expert = kKimiExpert;
        DRAY_VERIFY_ERROR(Checkpoint("kimi-k25").without(expert + "weight_scale").describe(),
                          "2.up_proj.weight_scale.");
        DRAY_VERIFY_ERROR(Checkpoint("kimi-k25").without(expert + "weight_packed").describe(), "2.up_proj.weight.");
    }

    void noTensorCanGoUnnoticed() {
        for (const char* family : {"deepseek-fp8", "granite", "mixtral"}) {
            for (const std::string& name : namesOf(openModel(Checkpoint(family).path))) {
                DRAY_VERIFY_ERROR(Checkpoint(family).without(name).describe(), "lacks the tensor");
            }
        }
    }

    void namesTensorsThatTheConfigurationDoesNotExplain() {
        const auto v3 = [](const std::string& key, const json& value) {
            Checkpoint("deepseek-v3", "published").configure(key, value).describe();
        };
        DRAY_VERIFY_ERROR(v3("/n_routed_experts", 8), "only 8 experts");
        DRAY_VERIFY_ERROR(v3("/n_routed_experts", 1 << 24), "experts.12.");
        DRAY_VERIFY_ERROR(v3("/num_nextn_predict_layers", 0), "layers.2.");
        DRAY_VERIFY_ERROR(v3("/n_group", 5), "of 5 groups");
        DRAY_VERIFY_ERROR(v3("/scoring_func", "sqrtsoftplus"), "sqrtsoftplus");
        DRAY_VERIFY_ERROR(v3("/hidden_act", "relu"), "relu");
        DRAY_VERIFY_ERROR(
            Checkpoint("kimi-k25").duplicate("language_model.lm_head.weight", "lm_head.weight").describe(), "twice");
    }

    void namesQuantisationsThatItCannotRead() {
        const auto fp8 = [](const std::string& key, const json& value) {
            Checkpoint("deepseek-fp8").configure("/quantization_config/" + key, value).describe();
        };
        DRAY_VERIFY_ERROR(fp8("quant_method", "awq"), "quantised with awq");
        DRAY_VERIFY_ERROR(fp8("weight_block_size", nullptr), "fp8 without block scales");
        DRAY_VERIFY_ERROR(fp8("weight_block_size", {0, 128}), "fp8 without block scales");
        DRAY_VERIFY_ERROR(fp8("weight_block_size", {64, 64}), "weight_scale_inv has the shape");

        const auto int4 = [](const std::string& key, const json& value) {
            Checkpoint("kimi-k25").configure("/text_config/quantization_config/" + key, value).describe();
        };
        const std::string scheme = "config_groups/group_0/weights/";
        DRAY_VERIFY_ERROR(int4("format", "nvfp4-pack-quantized"), "nvfp4-pack-quantized");
        DRAY_VERIFY_ERROR(int4(scheme + "num_bits", 8), "to 8 bits");
        DRAY_VERIFY_ERROR(int4(scheme + "symmetric", false), "zero points");
        DRAY_VERIFY_ERROR(int4(scheme + "group_size", 16), "groups of 16");
        DRAY_VERIFY_ERROR(int4(scheme + "group_size", 64), "weight_scale has the shape");
        const std::string expert = kKimiExpert;
        for (const std::string& name : {expert + "weight_zero_point", expert + "weight_g_idx"}) {
            DRAY_VERIFY_ERROR(Checkpoint("kimi-k25").duplicate(expert + "weight_shape", name).describe(), name);
        }
    }

    void namesMissingSlices() {
        for (const int rank : {0, 3, 7}) {
            const Checkpoint grok("grok");
            fs::remove(grok.path / sliceFile(7, rank));
            DRAY_VERIFY_ERROR(grok.describe(), sliceFile(7, rank));
            for (const int number : {6, 8}) fs::remove(grok.path / sliceFile(number, rank));
            DRAY_VERIFY_ERROR(grok.describe(), fmt::format("TP-{:03}", rank));
        }
        const Checkpoint grok("grok");
        for (int rank = 0; rank < 8; ++rank) fs::remove(grok.path / sliceFile(8, rank));
        DRAY_VERIFY_ERROR(grok.describe(), "lacks the tensor blk.0.ffn_up_exps.weight");
    }

    void doesNotTakeGrok2WithoutItsDenseNetworksForGrok1() {
        const auto dropDense = [](json& header) {
            for (const int layer : {0, 1}) {
                for (const char* part : {"gate", "up", "down"}) {
                    header.erase(fmt::format("model.layers.{}.mlp.{}_proj.weight", layer, part));
                }
            }
        };
        DRAY_VERIFY_ERROR(Checkpoint("grok").edit(dropDense, "pytorch_model-00000-TP-common.safetensors").describe(),
                          "lacks the tensor blk.0.ffn_gate.weight");
    }

    void opensMoreShardsThanTheSoftLimitOnFiles() {
        constexpr int kShards = 300;
        const Folder folder;
        writeFile(folder / "config.json", "{}");
        for (int shard = 0; shard < kShards; ++shard) {
            const json record = {{"dtype", "F32"}, {"shape", {1}}, {"data_offsets", {0, 4}}};
            writeFile(folder / fmt::format("{}.safetensors", shard),
                      safetensors({{std::to_string(shard), record}}, "1234"));
        }
        rlimit before{};
        QCOMPARE(getrlimit(RLIMIT_NOFILE, &before), 0);
        const auto restore = qScopeGuard([&] { setrlimit(RLIMIT_NOFILE, &before); });
        const rlimit low{64, before.rlim_max};
        QCOMPARE(setrlimit(RLIMIT_NOFILE, &low), 0);
        QCOMPARE(importModel(folder.path()).shards, kShards);
    }

    void anyConfigurationIsReadOrRefused() {
        const std::vector<json> values = {0,         -1,    1,   2,    7,      64,      4096,         1 << 24,
                                          INT64_MAX, 1e300, 0.5, true, "yarn", nullptr, json::array()};
        QVERIFY(holds([&] {
            const Checkpoint checkpoint(
                *rc::gen::element<std::string>("deepseek-fp8", "kimi-k25", "grok", "granite", "mixtral"));
            const json flat = json::parse(readFile(checkpoint.path / "config.json")).flatten();
            for (int change = 0; change < 2; ++change) {
                const auto at = *rc::gen::resize(100, rc::gen::inRange<std::ptrdiff_t>(0, std::ssize(flat)));
                checkpoint.configure(std::next(flat.begin(), at).key(),
                                     values[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, values.size()))]);
            }
            try {
                const Graph graph = checkpoint.describe();
                for (const GraphWeight& used : graph.weights()) RC_ASSERT(!used.weight.readFloats().empty());
            } catch (const Error& error) {
                RC_ASSERT(error.fault() == Fault::BadFile || error.fault() == Fault::Unsupported);
            }
        }));
    }

    void restoresGroups() {
        const auto groupsOf = [](int experts, int used, int gating, int width) {
            const Metadata keys = repaired({{"expert_count", experts},
                                            {"expert_used_count", used},
                                            {"expert_gating_func", gating},
                                            {"embedding_length", width}});
            return fmt::format("{} of {}", keys.integer("deepseek2.expert_group_used_count").value_or(1),
                               keys.integer("deepseek2.expert_group_count").value_or(1));
        };
        QCOMPARE(groupsOf(160, 6, 1, 5120), "3 of 8");
        QCOMPARE(groupsOf(256, 8, 2, 7168), "4 of 8");
        QCOMPARE(groupsOf(64, 6, 1, 2048), "1 of 1");
        QCOMPARE(groupsOf(384, 8, 2, 7168), "1 of 1");
        const Metadata stated = repaired({{"expert_count", 160}, {"expert_used_count", 6}, {"expert_group_count", 1}});
        QCOMPARE(stated.integer("deepseek2.expert_group_count"), 1);
        QCOMPARE(stated.integer("deepseek2.expert_group_used_count").value_or(1), 1);
    }

    void restoresKimiK2sYarn() {
        const std::string beta = "rope.scaling.yarn_beta_fast";
        QCOMPARE(repaired({{"expert_count", 384}, {"tokenizer.ggml.pre", "kimi-k2"}}).number("deepseek2." + beta), 1);
        QCOMPARE(repaired({{"expert_count", 384}, {"tokenizer.ggml.pre", "kimi-k2"}, {beta, 32.0}})
                     .number("deepseek2." + beta),
                 32);
        QVERIFY(!repaired({{"expert_count", 256}, {"tokenizer.ggml.pre", "deepseek-v3"}}).has("deepseek2." + beta));
    }

    void restoresGlmFlashsSigmoid() {
        const std::string gating = "deepseek2.expert_gating_func";
        QCOMPARE(repaired({{"block_count", 47}, {"vocab_size", 154880}}).integer(gating), 2);
        QCOMPARE(repaired({{"block_count", 47}, {"vocab_size", 154880}, {"expert_gating_func", 1}}).integer(gating), 1);
        QVERIFY(!repaired({{"block_count", 27}, {"vocab_size", 102400}}).has(gating));
    }
};

QTEST_APPLESS_MAIN(ImportTest)

}  // namespace import_test

#include "import_test.moc"
