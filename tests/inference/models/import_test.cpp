// What importModel makes of damaged or unusual checkpoints, and of GGUF files that lack keys.

#include <fmt/core.h>
#include <sys/resource.h>

#include <QScopeGuard>
#include <cmath>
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

// A family's GGUF file as llama.cpp's converter writes it, with some of its architecture's keys changed.
ModelSource converted(const std::string& family,
                      const std::vector<std::pair<std::string, Metadata::Value>>& keys = {}) {
    ModelSource source = openModel(dataPath("models") / family / "converted.gguf");
    for (const auto& [key, value] : keys) source.metadata.set(architectureNameOf(source) + "." + key, value);
    return importModel(source);
}

template <typename Op>
std::vector<Op> operationsOf(const Graph& graph) {
    std::vector<Op> found;
    for (const Node& node : graph.nodes()) {
        if (const auto* operation = std::get_if<Op>(&node.operation)) found.push_back(*operation);
    }
    return found;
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

    void noTensorOfTheEverydayModelsCanGoUnnoticed() {
        for (const char* family :
             {"qwen2", "qwen35moe", "gemma3-text", "gemma4-moe", "gpt-oss", "gpt-oss-mxfp4", "glm4moe"}) {
            const Checkpoint checkpoint(family, "published");
            const ModelSource whole = openModel(checkpoint.path);
            for (const std::string& name : namesOf(whole)) {
                if (name.starts_with("mtp.") || name.starts_with("model.visual.") ||
                    name.starts_with("model.layers.2."))
                    continue;
                ModelSource source = whole;
                source.weights.erase(name);
                DRAY_VERIFY_ERROR(describeModel(importModel(source)), "lacks the tensor");
            }
        }
    }

    void namesWhatTheEverydayModelsCannotDo() {
        const auto describe = [](const char* family, const std::string& key, const json& value) {
            Checkpoint(family, "published").configure(key, value).describe();
        };
        DRAY_VERIFY_ERROR(describe("qwen2", "/use_sliding_window", true), "use_sliding_window");
        DRAY_VERIFY_ERROR(describe("qwen35", "/text_config/layer_types/1", "mamba"), "mamba");
        DRAY_VERIFY_ERROR(describe("qwen35", "/text_config/num_hidden_layers", 5), "4 layer_types");
        DRAY_VERIFY_ERROR(describe("qwen35", "/text_config/linear_conv_kernel_dim", 9), "9 taps");
        DRAY_VERIFY_ERROR(describe("qwen35", "/text_config/linear_num_key_heads", 3), "3 heads of keys");
        DRAY_VERIFY_ERROR(describe("gemma3-text", "/use_bidirectional_attention", true), "not a model to chat with");
        DRAY_VERIFY_ERROR(describe("gemma3-text", "/hidden_activation", "relu"), "relu");
        DRAY_VERIFY_ERROR(describe("gemma4-e", "/text_config/per_layer_config", {{"1", {{"sliding_window", 4}}}}),
                          "1.sliding_window");
        DRAY_VERIFY_ERROR(describe("gpt-oss", "/swiglu_limit", 10), "swiglu_limit");
        DRAY_VERIFY_ERROR(describe("mistral3", "/text_config/model_type", "mistral4"), "mistral4");

        using List = std::vector<int64_t>;
        DRAY_VERIFY_ERROR(describeModel(converted("gemma4-e", {{"attention.shared_kv_layers", 4}})), "without a cache");
        DRAY_VERIFY_ERROR(describeModel(converted("gemma4-e", {{"feed_forward_length", List{8}}})),
                          "no entry for layer 1");
        DRAY_VERIFY_ERROR(describeModel(converted("qwen3", {{"attention.key_length", List{8, 16}}})),
                          "differs between layers");
        DRAY_VERIFY_ERROR(describeModel(converted("qwen3", {{"pooling_type", 3}})), "not a model to chat with");
        DRAY_VERIFY_ERROR(describeModel(converted("qwen3vl", {{"rope.dimension_sections", List{4}}})), "three axes");
    }

    void readsCountsLayerByLayer() {
        const auto routes = operationsOf<op::Route>(
            describeModel(converted("qwen3moe", {{"expert_used_count", std::vector<int64_t>{3, 1}}})));
        QCOMPARE(routes.at(0).used, 3);
        QCOMPARE(routes.at(1).used, 1);
    }

    void addsSeparateBiasesToAJoinedMatrix() {
        ModelSource source = converted("qwen2");
        Weight joined = source.weights.extract("blk.0.attn_q.weight").mapped();
        for (const char* name : {"blk.0.attn_k.weight", "blk.0.attn_v.weight"}) {
            const Weight part = source.weights.extract(name).mapped();
            joined.shape[1] += part.shape[1];
            joined.extents.push_back(part.extents.at(0));
        }
        source.weights["blk.0.attn_qkv.weight"] = joined;
        const Graph graph = describeModel(source);
        std::string sums;
        for (const Node& node : graph.nodes()) {
            if (const auto* adjust = std::get_if<op::Adjust>(&node.operation)) {
                sums += fmt::format("{} at {}; ", graph.weights()[adjust->bias.value_or(0)].weight.name,
                                    node.inputs[0].offset);
            }
        }
        QCOMPARE(sums, "blk.0.attn_q.bias at 0; blk.0.attn_k.bias at 16; blk.0.attn_v.bias at 24; ");
    }

    // Large matrices are loaded in pieces, which the tiny ones never need.
    void rearrangedWeightsCanBeReadFromAnyRow() {
        for (const char* family : {"gpt-oss", "gpt-oss-mxfp4", "qwen3vlmoe", "qwen35"}) {
            const Checkpoint checkpoint(family, "published");
            const Graph graph = checkpoint.describe();
            for (const GraphWeight& used : graph.weights()) {
                const Weight& weight = used.weight;
                Floats pieces;
                for (int64_t row = 0; row < weight.rows(); row += 5) {
                    const Floats piece = weight.readFloats(row, std::min<int64_t>(5, weight.rows() - row));
                    pieces.insert(pieces.end(), piece.begin(), piece.end());
                }
                QVERIFY2(pieces == weight.readFloats(), weight.name.c_str());
            }
        }
    }

    void describesFromHeadersAlone() {
        for (const auto& family : fs::directory_iterator(dataPath("models"))) {
            if (!family.is_directory() || !fs::exists(family.path() / "converted.gguf")) continue;
            ModelSource source = openModel(family.path() / "converted.gguf");
            int reads = 0;
            for (auto& [name, weight] : source.weights)
                weight.assemble = [&reads](int64_t, std::span<std::byte>) { ++reads; };
            describeModel(importModel(source));
            QCOMPARE(reads, 0);
        }
    }

    void saysWhichLayersLetAPictureSeeItself() {
        for (const auto& [family, expected] : {std::pair{"gemma3", "111111"},
                                               {"gemma4-e", "00000"},
                                               {"gemma4-moe", "10"},
                                               {"gemma4-unified", "10"},
                                               {"qwen3vl", "00"}}) {
            for (const Graph& graph : {describeModel(converted(family)), Checkpoint(family, "published").describe()}) {
                std::string marks;
                for (const op::Attention& attention : operationsOf<op::Attention>(graph))
                    marks += attention.scoring.seesAhead ? '1' : '0';
                QCOMPARE(marks, expected);
            }
        }
    }

    void restoresGptOsssRampAndGemma3sScale() {
        TinyModel old = tinyLlama();
        old.keys.set("general.architecture", "gpt-oss");
        const Folder folder;
        QCOMPARE(importModel(old.write(folder / "m.gguf")).metadata.flag("gpt-oss.rope.scaling.yarn_truncate"), false);
        const ModelSource large =
            converted("gemma3", {{"block_count", 62}, {"embedding_length", 5376}, {"attention.head_count", 32}});
        QCOMPARE(large.metadata.number("gemma3.attention.scale").value_or(0), 1 / std::sqrt(168.0));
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
        DRAY_VERIFY_ERROR(fp8("weight_block_size", nullptr), "weight_scale_inv has the shape");
        DRAY_VERIFY_ERROR(fp8("weight_block_size", {0, 128}), "fp8 in blocks of [0, 128]");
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
            const Checkpoint checkpoint =
                *rc::gen::arbitrary<bool>()
                    ? Checkpoint(
                          *rc::gen::element<std::string>("deepseek-fp8", "kimi-k25", "grok", "granite", "mixtral"))
                    : Checkpoint(
                          *rc::gen::element<std::string>("qwen35moe", "qwen3vlmoe", "gemma3", "gemma4-e", "gemma4-moe",
                                                         "gpt-oss", "gpt-oss-mxfp4", "mistral3", "glm4moe"),
                          "published");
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
