#include "inference/runtime/survey/cases.h"

#include <algorithm>
#include <cmath>

#include "inference/backends/backends.h"

namespace dray::survey {
namespace {

constexpr int kTokens = 50;
// A GPU may round what it multiplies, to 8 bits beside quantised weights and to 16 beside others. These are about four
// times the errors that result. A wrong kernel's are of the size of the values.
constexpr double kFloatShare = 0.004;
constexpr double kQuantisedShare = 0.04;
constexpr double kChainedShare = 0.08;
constexpr double kExactShare = 1e-4;

Case finished(std::string subject, Trial& trial, Value output, double share) {
    trial.finish(output);
    return {std::move(subject), std::move(trial), share};
}

Case product(Format format) {
    constexpr int kColumns = 768;
    constexpr int kRows = 139;
    Trial trial(kTokens);
    const Value x = trial.input(kColumns, 1, 1e6F);  // beyond F16, as in DeepSeek
    const op::Matmul matmul{{trial.weight({kColumns, kRows}, format)}, trial.vector(kRows)};
    const FormatInfo& info = infoOf(format);
    return finished(info.name, trial, trial.graph.add(matmul, {x}, kRows),
                    info.blockValues > 1 ? kQuantisedShare : kFloatShare);
}

// As in a layer, so that a backend's fused kernels run.
Case feedForward() {
    constexpr int kWidth = 256;
    constexpr int kHidden = 512;
    Trial trial(kTokens);
    Graph& graph = trial.graph;
    const auto linear = [&](Value x, int width) {
        return graph.add(op::Matmul{{trial.weight({x.width, width}, Format::Q4_K)}}, {x}, width);
    };
    const Value rows = graph.add(op::GatherRows{trial.weight({kWidth, kTokens}, Format::Q4_K)}, {}, kWidth);
    const Value x = graph.add(op::Scale{3000}, {rows}, kWidth);
    const Value norm = graph.add(op::Norm{trial.vector(kWidth), 1e-5F}, {x}, kWidth);
    const Value gated = graph.add(op::Glu{Activation::Silu}, {linear(norm, kHidden), linear(norm, kHidden)}, kHidden);
    return finished("feed-forward", trial, graph.add(op::Add{}, {x, linear(gated, kWidth)}, kWidth), kChainedShare);
}

// As in a vision encoder.
Case layerNorm() {
    constexpr int kWidth = 300;
    Trial trial(kTokens);
    const op::Norm norm{trial.vector(kWidth), 1e-5F, true, trial.vector(kWidth)};
    const op::Adjust adjust{trial.vector(kWidth), trial.vector(kWidth), trial.constant(1, -1), trial.constant(1, 2)};
    const Value y = trial.graph.add(adjust, {trial.graph.add(norm, {trial.input(kWidth)}, kWidth)}, kWidth);
    return finished("layer norm", trial, trial.graph.add(op::Activate{Activation::GeluTanh}, {y}, kWidth), kFloatShare);
}

Case attention(const std::string& subject, int width, CacheType cacheType, Scoring scoring) {
    constexpr int kHeads = 4;
    Trial trial(150);  // over two pages of the cache
    trial.cacheType = cacheType;
    const Value angles = trial.input(width, 0.7F);
    const auto turned = [&](int heads) {
        return trial.graph.add(op::Rope{heads, Pairing::Half}, {trial.input(heads * width), angles}, heads * width);
    };
    const op::Attention operation{trial.cache(turned(1), 1), trial.cache(trial.input(width), 1), kHeads, scoring};
    return finished(subject, trial, trial.graph.add(operation, {turned(kHeads)}, kHeads * width), kQuantisedShare);
}

// With all that the newer families add: norms of heads, a partial rotation, sinks, and a ring that wraps.
Case windowedAttention(int width) {
    constexpr int kHeads = 2;
    constexpr int kWindow = 20;
    Trial trial(CacheLayout::kRingSlack + 2 * CacheLayout::kPageSlots);
    Graph& graph = trial.graph;
    const Value angles = trial.input(width / 4, 0.7F);
    const auto normalised = [&](int heads) {
        const op::Norm norm{.weight = trial.vector(width), .epsilon = 1e-6F, .heads = heads};
        return graph.add(norm, {trial.input(heads * width, 5)}, heads * width);
    };
    const auto turned = [&](int heads) {
        return graph.add(op::Rope{heads, Pairing::Half}, {normalised(heads), angles}, heads * width);
    };
    const op::Attention operation{trial.cache(turned(1), 1, kWindow),
                                  trial.cache(normalised(1), 1, kWindow),
                                  kHeads,
                                  {.scale = 0.05F, .window = kWindow},
                                  trial.constant(kHeads, 3)};
    return finished(fmt::format("windowed attention, heads of {}", width), trial,
                    graph.add(operation, {turned(kHeads)}, kHeads * width), kQuantisedShare);
}

Case deltaNet() {
    constexpr int kKeyHeads = 2;
    constexpr int kHeads = 4;
    constexpr int kHeadWidth = 128;
    constexpr int kTaps = 4;
    constexpr int kChannels = (2 * kKeyHeads + kHeads) * kHeadWidth;
    constexpr int kWidth = kHeads * kHeadWidth;
    Trial trial(kTokens);
    Graph& graph = trial.graph;
    const op::Convolve convolve{graph.addState(kTaps - 1, kChannels), trial.vector(kTaps * kChannels)};
    const op::DeltaRule rule{graph.addState(kHeads, kHeadWidth * kHeadWidth),
                             kKeyHeads,
                             kHeadWidth,
                             trial.constant(kHeads, -0.1F),
                             trial.vector(kHeads),
                             true};
    const Value x = graph.add(convolve, {trial.input(kChannels)}, kChannels);
    const Value recalled = graph.add(rule, {x, trial.input(kHeads), trial.input(kHeads)}, kWidth);
    const op::Norm norm{.weight = trial.vector(kHeadWidth), .epsilon = 1e-6F, .heads = kHeads};
    const Value y =
        graph.add(op::Glu{Activation::Silu}, {trial.input(kWidth), graph.add(norm, {recalled}, kWidth)}, kWidth);
    return finished("delta net", trial, y, kFloatShare);
}

Case latentAttention(const std::string& subject, bool transposed, CacheType cacheType) {
    constexpr int kRank = 512;
    constexpr int kTurned = 64;
    constexpr int kPlain = 128;
    constexpr int kHeads = 2;
    Trial trial(kTokens);
    trial.cacheType = cacheType;
    const op::LatentAttention operation{
        .cache = trial.cache(trial.input(kRank + kTurned, 0.1F), 1),
        .keys = trial.weight({transposed ? kPlain : kRank, transposed ? kRank : kPlain, kHeads}, Format::Q8_0,
                             GraphWeight::Role::TwoWayMatrix),
        .keysTransposed = transposed,
        .values = trial.weight({kRank, kPlain, kHeads}, Format::Q4_K),
        .heads = kHeads,
        .scoring = {.scale = 0.05F}};
    const Value y = trial.graph.add(operation, {trial.input(kHeads * (kPlain + kTurned))}, kHeads * kPlain);
    return finished(subject, trial, y, kChainedShare);
}

Case routing() {
    constexpr int kExperts = 96;
    Trial trial(kTokens);
    const op::Route route{.used = 6,
                          .score = op::Route::Score::Sigmoid,
                          .bias = trial.vector(kExperts),
                          .groups = 8,
                          .groupsUsed = 3,
                          .renormalise = true,
                          .scale = 100};  // so that the weights count beside the experts' numbers
    return finished("routing", trial, trial.graph.add(route, {trial.input(kExperts)}, 2 * route.used), kExactShare);
}

Case experts(Format format, Activation activation = Activation::Silu) {
    constexpr int kExperts = 5;
    constexpr int kWidth = 256;
    Trial trial(kTokens);
    const Value choices = trial.graph.add(op::Route{.used = 2}, {trial.input(kExperts)}, 4);
    const auto matrices = [&] { return ScaledMatrix{trial.weight({kWidth, kWidth, kExperts}, format)}; };
    const auto biases = [&] { return trial.vectors(kWidth, kExperts); };
    const op::Experts operation{matrices(), matrices(), matrices(), activation, biases(), biases(), biases()};
    const Value mixed = trial.graph.add(operation, {trial.input(kWidth, 0.1F), choices}, kWidth);
    const Value y = trial.graph.add(op::Glu{Activation::Sigmoid}, {trial.input(1), mixed}, kWidth);
    return finished(fmt::format("{} experts", infoOf(format).name), trial, y, kChainedShare);
}

double largestOf(const std::vector<float>& row) {
    return std::abs(std::ranges::max(row, {}, [](float value) { return std::abs(value); }));
}

// Where a row's terms happen to cancel, its errors are still those of a usual row.
double usualLargestOf(const std::vector<std::vector<float>>& rows) {
    std::vector<double> sizes(rows.size());
    std::ranges::transform(rows, sizes.begin(), largestOf);
    std::ranges::sort(sizes);
    return sizes[sizes.size() / 2];
}

// Infinite if a value is not finite.
double relativeError(const std::vector<float>& actual, const std::vector<float>& expected, double usualLargest) {
    double error = 0;
    for (size_t at = 0; at < expected.size(); ++at) {
        if (!std::isfinite(actual[at])) return INFINITY;
        error = std::max(error, std::abs(double{actual[at]} - expected[at]));
    }
    return error / std::max(largestOf(expected), usualLargest);
}

}  // namespace

std::vector<KernelCheck> Case::check(std::unique_ptr<Backend> backend, int threads, const std::stop_token& stop) {
    const int tokens = trial_.tokens();
    if (expected_.empty()) {
        expected_ = TrialRun(trial_, makeBackend("reference", {}, threads), stop).feed(0, tokens, tokens);
    }

    TrialRun run(trial_, std::move(backend), stop);
    std::vector<KernelCheck> checks;
    const double usualLargest = usualLargestOf(expected_);
    int next = 0;
    const auto compare = [&](const char* how, std::initializer_list<int> batches) {
        KernelCheck& outcome = checks.emplace_back(KernelCheck{.subject = fmt::format("{}, {}", subject_, how)});
        for (const int batch : batches) {
            for (const std::vector<float>& row : run.feed(next, batch, batch)) {
                outcome.error = std::max(outcome.error, relativeError(row, expected_[next++], usualLargest) / share_);
            }
        }
        if (std::isinf(outcome.error)) {
            outcome.failure = "Its results are not finite.";
        } else if (outcome.error > 1) {
            outcome.failure = fmt::format("Its results are off by {:.3g}%.", 100 * outcome.error * share_);
        }
    };
    compare("many tokens", {tokens - 7 - 3 - 2});
    compare("a few tokens", {7, 3});
    compare("one token", {1, 1});
    return checks;
}

std::vector<Case> casesFor(Depth depth) {
    // One that has minimums, one with signed codes and two scales to a group, one with a code book, and floats.
    std::vector formats = {Format::Q4_K, Format::Q6_K, Format::IQ2_XXS, Format::F16};
    if (depth == Depth::EveryType) {
        formats.clear();
        for (const FormatInfo& info : allFormats()) {
            if (info.decodeBlock != nullptr) formats.push_back(info.format);
        }
    }
    std::vector<Case> cases;
    std::ranges::transform(formats, std::back_inserter(cases), product);
    cases.push_back(feedForward());
    cases.push_back(layerNorm());
    cases.push_back(attention("attention", 128, CacheType::F16, {.scale = 0.1F}));
    cases.push_back(windowedAttention(256));
    cases.push_back(deltaNet());
    cases.push_back(latentAttention("latent attention", true, CacheType::F16));
    cases.push_back(routing());
    cases.push_back(experts(Format::Q4_K));
    if (depth == Depth::EveryType) {
        cases.push_back(attention("capped attention, Q8_0 cache", 64, CacheType::Q8, {0.2F, 5, 70}));
        cases.push_back(latentAttention("latent attention, Q8_0 cache", false, CacheType::Q8));
        cases.push_back(windowedAttention(512));
        cases.push_back(experts(Format::MXFP4, Activation::ClampedSwish));
        cases.push_back(experts(Format::IQ1_M));
        cases.push_back(experts(Format::BF16));
    }
    return cases;
}

}  // namespace dray::survey
