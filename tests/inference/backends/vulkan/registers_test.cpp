// Has RADV compile the kernels of real models' layers for an AMD chip that need not be present, and prints a table of
// what they take. RADV_FORCE_FAMILY names the chip.

#include <set>

#include "inference/backends/vulkan/counters.h"
#include "inference/backends/vulkan/device.h"
#include "inference/backends/vulkan/lowering/lower.h"
#include "inference/runtime/survey/trial.h"
#include "tests/support/support.h"

namespace registers_test {

using namespace dray;
using namespace dray::vulkan;
using survey::Trial;

namespace {

constexpr int kTokens = 512;
constexpr int kWidth = 4096;

Value linear(Trial& trial, Value x, int width, Format format) {
    return trial.graph.add(op::Matmul{{trial.weight({x.width, width}, format)}}, {x}, width);
}

Value norm(Trial& trial, Value x) { return trial.graph.add(op::Norm{trial.vector(x.width), 1e-5F}, {x}, x.width); }

Value placeholder(Trial& trial, int width) { return trial.graph.addInput(width, {}); }

Value feedForward(Trial& trial, Value x, Format format) {
    constexpr int kHidden = 14336;
    const Value input = norm(trial, x);
    const std::vector both = {linear(trial, input, kHidden, format), linear(trial, input, kHidden, format)};
    const Value gated = trial.graph.add(op::Glu{Activation::Silu}, both, kHidden);
    return trial.graph.add(op::Add{}, {x, linear(trial, gated, kWidth, format)}, kWidth);
}

Value experts(Trial& trial, Value x, Format format) {
    constexpr int kExperts = 256;
    constexpr int kHidden = 2048;
    const Value input = norm(trial, x);
    const op::Route route{8, op::Route::Score::Sigmoid, 0, trial.vector(kExperts), 8, 4, true};
    const Value choices = trial.graph.add(route, {linear(trial, input, kExperts, Format::F32)}, 2 * route.used);
    const op::Experts mixture{{trial.weight({kWidth, kHidden, kExperts}, format)},
                              {trial.weight({kWidth, kHidden, kExperts}, format)},
                              {trial.weight({kHidden, kWidth, kExperts}, format)},
                              Activation::Silu};
    return trial.graph.add(op::Add{}, {x, trial.graph.add(mixture, {input, choices}, kWidth)}, kWidth);
}

// Its three products, of two formats, share a dispatch.
Value attention(Trial& trial, Value x, int heads, int shared, int width, float cap) {
    const Value input = norm(trial, x);
    const Value angles = placeholder(trial, width);
    const Value q = linear(trial, input, heads * width, Format::Q4_K);
    const Value k = linear(trial, input, shared * width, Format::Q4_K);
    const Value v = linear(trial, input, shared * width, Format::Q6_K);
    const Value turned = trial.graph.add(op::Rope{shared, Pairing::Half}, {k, angles}, k.width);
    const op::Attention operation{trial.cache(turned, shared), trial.cache(v, shared), heads, {0.1F, cap}};
    const Value queries = trial.graph.add(op::Rope{heads, Pairing::Half}, {q, angles}, q.width);
    return linear(trial, trial.graph.add(operation, {queries}, q.width), kWidth, Format::Q4_K);
}

Value headNorm(Trial& trial, Value x, int heads) {
    return trial.graph.add(op::Norm{.weight = trial.vector(x.width / heads), .epsilon = 1e-6F, .heads = heads}, {x},
                           x.width);
}

// With all that Qwen3.5, Gemma and gpt-oss add.
Value windowedAttention(Trial& trial, Value x, int heads, int shared, int width) {
    const Value angles = placeholder(trial, width / 4);
    const auto projected = [&](int count) {
        return headNorm(trial, linear(trial, x, count * width, Format::Q4_K), count);
    };
    const auto turned = [&](int count) {
        return trial.graph.add(op::Rope{count, Pairing::Half}, {projected(count), angles}, count * width);
    };
    const Scoring scoring{.scale = 1, .window = 1024, .seesAhead = true};
    const op::Attention operation{trial.cache(turned(shared), shared, scoring.window),
                                  trial.cache(projected(shared), shared, scoring.window), heads, scoring,
                                  trial.vector(heads)};
    const Value mixed = trial.graph.add(operation, {turned(heads)}, heads * width);
    const Value gated =
        trial.graph.add(op::Glu{Activation::Sigmoid}, {placeholder(trial, mixed.width), mixed}, mixed.width);
    const Value sum = trial.graph.add(op::Add{}, {x, norm(trial, linear(trial, gated, kWidth, Format::Q4_K))}, kWidth);
    return trial.graph.add(op::Adjust{trial.vector(1)}, {sum}, kWidth);
}

Value deltaNet(Trial& trial, Value x, int heads, int width) {
    constexpr int kKeyHeads = 16;
    const int channels = (2 * kKeyHeads + heads) * width;
    const op::Convolve convolve{trial.graph.addState(3, channels), trial.vector(4 * channels)};
    const op::DeltaRule rule{
        trial.graph.addState(heads, width * width), kKeyHeads, width, trial.vector(heads), trial.vector(heads), true};
    const std::vector inputs{trial.graph.add(convolve, {linear(trial, x, channels, Format::Q4_K)}, channels),
                             linear(trial, x, heads, Format::Q4_K), linear(trial, x, heads, Format::Q4_K)};
    const std::vector both{linear(trial, x, heads * width, Format::Q4_K),
                           headNorm(trial, trial.graph.add(rule, inputs, heads * width), heads)};
    return linear(trial, trial.graph.add(op::Glu{Activation::Silu}, both, heads * width), kWidth, Format::Q4_K);
}

// gpt-oss's, and then a gate of one number.
Value biasedExperts(Trial& trial, Value x) {
    constexpr int kExperts = 32;
    constexpr int kSide = 2880;
    const Value input = x.slice(0, kSide);
    const Value choices = trial.graph.add(op::Route{.used = 4}, {linear(trial, input, kExperts, Format::F32)}, 8);
    const auto matrices = [&] { return ScaledMatrix{trial.weight({kSide, kSide, kExperts}, Format::MXFP4)}; };
    const auto biases = [&] { return trial.vectors(kSide, kExperts); };
    const op::Experts mixture{matrices(), matrices(), matrices(), Activation::ClampedSwish,
                              biases(),   biases(),   biases()};
    const std::vector both{linear(trial, input, 1, Format::F32), trial.graph.add(mixture, {input, choices}, kSide)};
    return trial.graph.add(op::Glu{Activation::Sigmoid}, both, kSide);
}

Value latentAttention(Trial& trial, Value x, int heads) {
    const op::LatentAttention operation{
        .cache = trial.cache(linear(trial, x, 576, Format::Q4_K), 1),
        .keys = trial.weight({128, 512, heads}, Format::Q8_0, GraphWeight::Role::TwoWayMatrix),
        .keysTransposed = true,
        .values = trial.weight({512, 128, heads}, Format::Q4_K),
        .heads = heads,
        .scoring = {0.1F}};
    const Value mixed = trial.graph.add(operation, {linear(trial, x, heads * 192, Format::Q4_K)}, heads * 128);
    return linear(trial, mixed, kWidth, Format::Q4_K);
}

// Each kernel, with the first layer that needs it.
struct Kernels {
    const DeviceInfo& info;
    std::map<Kernel, std::string> found;

    template <typename Layer, typename... Arguments>
    void add(const std::string& name, Format cacheFormat, Layer layer, Arguments... arguments) {
        Trial trial(kTokens);
        const Value output = layer(trial, placeholder(trial, kWidth), arguments...);
        trial.finish(output);
        std::vector<CacheLayout> layouts;
        for (const Cache& cache : trial.graph.caches()) {
            layouts.emplace_back(cache.recurrent ? Format::F32 : cacheFormat, cache.heads, cache.width, cache.window,
                                 cache.recurrent);
        }
        const Segment segment{&trial.graph, trial.graph.nodesOf(0), kTokens};
        for (lowering::Pass pass : lowering::passesThatStandForAll(segment)) {
            pass.layouts = layouts;
            for (const Dispatch& dispatch : lowering::lower(info, segment, pass).dispatches) {
                found.emplace(dispatch.kernel, name);
            }
        }
    }
};

std::map<Kernel, std::string> kernelsFor(const DeviceInfo& info, bool everyType) {
    Kernels kernels{info};
    for (const FormatInfo& format : allFormats()) {
        const bool usual = std::set{Format::Q4_K, Format::Q6_K, Format::IQ1_M, Format::F16}.contains(format.format);
        if (format.decodeBlock == nullptr || !(everyType || usual)) continue;
        kernels.add(format.name, Format::F16, feedForward, format.format);
        kernels.add(std::string(format.name) + " experts", Format::F16, experts, format.format);
    }
    for (const Format cache : {Format::F16, Format::Q8_0}) {
        const std::string suffix = std::string(", cache ") + infoOf(cache).name;
        kernels.add("heads of 64" + suffix, cache, attention, 32, 8, 64, 0.0F);
        kernels.add("heads of 128" + suffix, cache, attention, 32, 8, 128, 0.0F);
        kernels.add("capped heads of 128" + suffix, cache, attention, 64, 8, 128, 30.0F);
        kernels.add("latent" + suffix, cache, latentAttention, 128);
        kernels.add("windowed heads of 64" + suffix, cache, windowedAttention, 64, 8, 64);
        kernels.add("windowed heads of 256" + suffix, cache, windowedAttention, 16, 4, 256);
        kernels.add("windowed heads of 512" + suffix, cache, windowedAttention, 32, 2, 512);
    }
    kernels.add("delta net", Format::F16, deltaNet, 48, 128);
    kernels.add("widest delta net", Format::F16, deltaNet, 32, op::DeltaRule::kWidestHead);
    kernels.add("biased experts", Format::F16, biasedExperts);
    return kernels.found;
}

// One shader's pipelines.
struct Row {
    std::vector<Statistics> all;

    std::string rangeOf(const std::string& name) const {
        const auto [least, most] = std::ranges::minmax(all, {}, [&](const Statistics& one) { return one.at(name); });
        return least.at(name) == most.at(name) ? fmt::format("{}", most.at(name))
                                               : fmt::format("{} to {}", least.at(name), most.at(name));
    }
};

void printTable(const DeviceInfo& info, const std::map<Kernel, Statistics>& built) {
    std::map<std::string, Row> rows;
    for (const auto& [kernel, statistics] : built) rows[kernel.shader].all.push_back(statistics);
    fmt::print(
        "\n{}, {}\n| shader | pipelines | vector registers | shared bytes | subgroups per SIMD |\n"
        "| --- | --- | --- | --- | --- |\n",
        info.gpu.name, info.gpu.driver);
    for (const auto& [shader, row] : rows) {
        fmt::print("| `{}` | {} | {} | {} | {} |\n", shader, row.all.size(), row.rangeOf("VGPRs"),
                   row.rangeOf("LDS size"), row.rangeOf("Subgroups per SIMD"));
    }
}

}  // namespace

class RegistersTest : public QObject {
    Q_OBJECT

    std::optional<DeviceInfo> chip_;

private slots:
    void initTestCase() {
        if (qEnvironmentVariableIsEmpty("RADV_FORCE_FAMILY")) qputenv("RADV_FORCE_FAMILY", "navi21");
        qputenv("DRAY_VULKAN", "statistics");
        for (const DeviceInfo& info : listDevices()) {
            if (info.gpu.driver.starts_with("radv")) chip_ = info;
        }
        if (!chip_) QSKIP("Mesa's RADV is not installed, or does not know this chip.");
        QCOMPARE(chip_->gpu.problem, "");
    }

    // The plainer variants unpack weights as `dot` does, so a few types stand for all unless the test is told.
    void noKernelSpills() {
        const DeviceInfo& info = *chip_;
        std::map<Kernel, std::string> kernels;
        for (int rung = static_cast<int>(info.features.variant()); rung >= 0; --rung) {
            DeviceInfo variant = info;
            variant.features = Features::of(static_cast<Variant>(rung));
            kernels.merge(kernelsFor(variant, variant.features.integerDot || kernels.empty() ||
                                                  qEnvironmentVariableIsSet("DRAY_EVERY_TYPE")));
        }
        std::vector<Kernel> wanted;
        wanted.reserve(kernels.size());
        for (const auto& [kernel, layer] : kernels) wanted.push_back(kernel);
        Device::open(info)->prepare(wanted);
        const std::map<Kernel, Statistics> built = takeStatistics();
        QCOMPARE(built.size(), kernels.size());
        printTable(info, built);

        int faults = 0;
        for (const auto& [kernel, statistics] : built) {
            for (const auto& [name, most] :
                 {std::pair{"Spilled VGPRs", 0}, {"Spilled SGPRs", 0}, {"Scratch size", 0}, {"LDS size", 32 << 10}}) {
                if (statistics.at(name) <= most) continue;
                fmt::print("{} for {}: {} is {}\n", kernel.shader, kernels.at(kernel), name, statistics.at(name));
                ++faults;
            }
        }
        QCOMPARE(faults, 0);
    }
};

QTEST_APPLESS_MAIN(RegistersTest)

}  // namespace registers_test

#include "registers_test.moc"
