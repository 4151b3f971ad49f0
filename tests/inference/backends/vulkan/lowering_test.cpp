// What the Vulkan backend makes of whole models. None of it needs a device.

#include <numeric>
#include <set>

#include "inference/backends/vulkan/lowering/lower.h"
#include "inference/backends/vulkan/pruning.h"
#include "inference/backends/vulkan/shaders.h"
#include "inference/core/error.h"
#include "inference/models/architecture.h"
#include "tests/support/numbers.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace lowering_test {

using namespace dray;
using namespace dray::vulkan;
using namespace dray::vulkan::lowering;

namespace {

DeviceInfo deviceWith(Variant variant) { return {.features = Features::of(variant)}; }

// A model of three layers with a real one's shapes, whose matrices take these formats in turn. It has no contents.
class Shapes {
public:
    Shapes(const std::string& architecture, int width, std::vector<Format> formats)
        : architecture_(architecture), width_(width), formats_(std::move(formats)) {
        source_.metadata.setFromText("general.architecture", architecture);
        set({{"block_count", "3"},
             {"embedding_length", std::to_string(width)},
             {"attention.layer_norm_rms_epsilon", "1e-6"}});
        add("token_embd", {width, 129280});
        add("output_norm", {width});
    }

    void set(const std::map<std::string, std::string>& keys) {
        for (const auto& [key, value] : keys) source_.metadata.setFromText(architecture_ + "." + key, value);
    }
    void addToLayers(std::map<std::string, std::vector<int64_t>> tensors) {
        tensors.insert({{"attn_norm", {width_}}, {"ffn_norm", {width_}}});
        for (int layer = 0; layer < 3; ++layer) {
            for (const auto& [name, shape] : tensors) add(fmt::format("blk.{}.{}", layer, name), shape);
        }
    }
    Graph graph() const { return describeModel(source_); }

private:
    void add(const std::string& name, const std::vector<int64_t>& shape) {
        Format format = formats_[source_.weights.size() % formats_.size()];
        if (shape[0] % infoOf(format).blockValues != 0) format = Format::Q8_0;
        if (shape.size() == 1 || name.ends_with("gate_inp")) format = Format::F32;
        source_.weights[name + ".weight"] = {.name = name + ".weight", .shape = shape, .format = format};
    }

    std::string architecture_;
    int64_t width_;
    std::vector<Format> formats_;
    ModelSource source_;
};

Graph llama3() {
    Shapes model("llama", 4096, {Format::Q4_K, Format::Q6_K, Format::IQ2_S, Format::Q5_K});
    model.set({{"attention.head_count", "32"}, {"attention.head_count_kv", "8"}, {"feed_forward_length", "14336"}});
    model.addToLayers({{"attn_q", {4096, 4096}},
                       {"attn_k", {4096, 1024}},
                       {"attn_v", {4096, 1024}},
                       {"attn_output", {4096, 4096}},
                       {"ffn_gate", {4096, 14336}},
                       {"ffn_up", {4096, 14336}},
                       {"ffn_down", {14336, 4096}}});
    return model.graph();
}

Graph deepSeekV3() {
    Shapes model("deepseek2", 7168, {Format::Q4_K, Format::Q6_K, Format::IQ1_M});
    model.set({{"attention.head_count", "128"},
               {"attention.kv_lora_rank", "512"},
               {"attention.q_lora_rank", "1536"},
               {"attention.key_length", "192"},
               {"attention.value_length", "128"},
               {"rope.dimension_count", "64"},
               {"expert_count", "256"},
               {"expert_used_count", "8"},
               {"expert_shared_count", "1"},
               {"expert_feed_forward_length", "2048"}});
    model.addToLayers({{"attn_q_a", {7168, 1536}},
                       {"attn_q_a_norm", {1536}},
                       {"attn_q_b", {1536, 24576}},
                       {"attn_kv_a_mqa", {7168, 576}},
                       {"attn_kv_a_norm", {512}},
                       {"attn_kv_b", {512, 32768}},
                       {"attn_output", {16384, 7168}},
                       {"ffn_gate_inp", {7168, 256}},
                       {"ffn_gate_exps", {7168, 2048, 256}},
                       {"ffn_up_exps", {7168, 2048, 256}},
                       {"ffn_down_exps", {2048, 7168, 256}},
                       {"ffn_gate_shexp", {7168, 2048}},
                       {"ffn_up_shexp", {7168, 2048}},
                       {"ffn_down_shexp", {2048, 7168}}});
    return model.graph();
}

Graph tiny(const std::string& family) {
    return describeModel(importModel(test::dataPath("models") / family / "converted.gguf"));
}

}  // namespace

class LoweringTest : public QObject {
    Q_OBJECT

private slots:
    // The figures of docs/vulkan.md. The first layer of Gemma 4 also makes the embeddings of all.
    void aTokenTakesFewDispatches() {
        struct Limits {
            Graph graph;
            size_t dispatches;
            size_t barriers;
            int firstStage = 1;
        };
        for (const auto& [graph, mostDispatches, mostBarriers, firstStage] : {Limits{llama3(), 9, 9},
                                                                              {deepSeekV3(), 18, 17},
                                                                              {tiny("qwen3"), 9, 9},
                                                                              {tiny("qwen35moe"), 15, 13},
                                                                              {tiny("gemma4-e"), 16, 16, 2},
                                                                              {tiny("gpt-oss"), 11, 11}}) {
            for (const Variant variant : {Variant::Plain, Variant::Dot, Variant::Cooperative}) {
                for (int stage = firstStage; stage < graph.headStage(); ++stage) {
                    const Lowered layer = lower(deviceWith(variant), {&graph, graph.nodesOf(stage), 512}, {});
                    DRAY_VERIFY_BELOW(static_cast<double>(layer.dispatches.size()), mostDispatches + 1);
                    DRAY_VERIFY_BELOW(static_cast<double>(wavesOf(layer.dispatches).size()), mostBarriers + 1);
                }
            }
        }
    }

    void somePassesStandForAll() {
        const std::array graphs{llama3(),         deepSeekV3(),       tiny("qwen35moe"),
                                tiny("gemma4-e"), tiny("gemma4-moe"), tiny("gpt-oss")};
        QVERIFY(test::holds([&] {
            const Graph& graph = graphs[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, graphs.size()))];
            const DeviceInfo device = deviceWith(*rc::gen::element(Variant::Plain, Variant::Dot, Variant::Cooperative));
            const int span = *rc::gen::element(1, 2, 4, 5, 33, 512, 2048);
            const Segment segment{&graph, graph.nodesOf(*rc::gen::inRange(0, graph.stageCount())), span};
            uint64_t planned = 0;
            std::set<Kernel> built;
            for (const Pass& pass : passesThatStandForAll(segment)) {
                const Lowered lowered = lower(device, segment, pass);
                planned = std::max(planned, lowered.workspaceBytes);
                for (const Dispatch& dispatch : lowered.dispatches) built.insert(dispatch.kernel);
            }

            const int rows = *rc::gen::resize(100, rc::gen::inRange(1, span + 1));
            const int wanted = std::min(rows, *rc::gen::element(0, 1, 3, 4, rows - 1, rows));
            const Lowered lowered = lower(device, segment, {rows, rows - wanted, *rc::gen::element(0, 1000, 150000)});
            RC_ASSERT(lowered.workspaceBytes <= planned);
            for (const Dispatch& dispatch : lowered.dispatches) {
                RC_ASSERT(built.contains(dispatch.kernel));
                RC_ASSERT(dispatch.arguments.size() <= size_t{Dispatch::kMostArguments});
            }
        }));
    }

    void pruningDropsNothingButOtherCases() {
        QVERIFY(test::holds([] {
            const Shader shader = shaders()[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, shaders().size()))];
            const auto some = *rc::gen::nonEmpty(rc::gen::container<std::vector<uint32_t>>(rc::gen::inRange(0U, 44U)));
            std::vector<uint32_t> all(256);
            std::iota(all.begin(), all.end(), 0);
            RC_ASSERT(std::ranges::equal(withOnlyCases(shader.code, all), shader.code));
            const std::vector<uint32_t> pruned = withOnlyCases(shader.code, some);
            RC_ASSERT(withOnlyCases(pruned, {}) == pruned);
            RC_ASSERT(withOnlyCases(pruned, std::span(some).first(1)) ==
                      withOnlyCases(shader.code, std::span(some).first(1)));
        }));
        QVERIFY(withOnlyCases(findShader("gather")->code, std::array{0U}).size() < findShader("gather")->code.size());
    }
};

QTEST_APPLESS_MAIN(LoweringTest)

}  // namespace lowering_test

#include "lowering_test.moc"
