#include "inference/runtime/survey/timing.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "inference/backends/backends.h"
#include "inference/core/units.h"
#include "inference/runtime/survey/trial.h"

namespace dray::survey {
namespace {

constexpr Format kFormat = Format::Q4_K;
constexpr int kBlock = 256;
// An idle GPU takes some tens of milliseconds to raise its clocks.
constexpr double kCpuSeconds = 0.02;
constexpr double kGpuSeconds = 0.1;

double bytesPerWeight() { return static_cast<double>(bytesOf(kFormat, kBlock)) / kBlock; }

struct Workload {
    int width = 0;
    int hidden = 0;
    int layers = 1;
    int tokens = 1;
    int rounds = 1;  // through the same layers, so that starting and waiting count for little

    double weightsPerLayer() const { return 3.0 * width * hidden; }
    double macs() const { return weightsPerLayer() * layers * rounds * tokens; }
};

Workload readingOf(uint64_t bytes, int rounds) {
    constexpr int kWidth = 4096;
    constexpr int kMostHidden = 8192;
    const double hidden = static_cast<double>(bytes) / bytesPerWeight() / 3 / kWidth;
    const int layers = static_cast<int>(hidden / kMostHidden) + 1;
    return {kWidth, std::max(kBlock, static_cast<int>(hidden) / layers / kBlock * kBlock), layers, 1, rounds};
}

Trial trialOf(const Workload& work) {
    Trial trial(work.tokens);
    Graph& graph = trial.graph;
    std::vector<std::array<WeightId, 3>> layers(work.layers);
    for (auto& [gate, up, down] : layers) {
        gate = trial.weight({work.width, work.hidden}, kFormat);
        up = trial.weight({work.width, work.hidden}, kFormat);
        down = trial.weight({work.hidden, work.width}, kFormat);
    }
    const op::Norm norm{trial.vector(work.width), 1e-5F};
    Value x = graph.add(op::GatherRows{trial.weight({work.width, work.tokens}, kFormat)}, {}, work.width);
    graph.beginLayer();
    for (int step = 0; step < work.layers * work.rounds; ++step) {
        const auto [gate, up, down] = layers[step % work.layers];
        const Value input = graph.add(norm, {x}, work.width);
        const Value gates = graph.add(op::Matmul{{gate}}, {input}, work.hidden);
        const Value ups = graph.add(op::Matmul{{up}}, {input}, work.hidden);
        const Value gated = graph.add(op::Glu{Activation::Silu}, {gates, ups}, work.hidden);
        x = graph.add(op::Add{}, {x, graph.add(op::Matmul{{down}}, {gated}, work.width)}, work.width);
    }
    trial.cache(x.slice(0, 32), 1);  // or else only the last token would be computed
    trial.finish(x);
    return trial;
}

// The best of as many runs as fit in the time, and of at least two, since the first warms up.
template <typename Action>
double shortestOf(double seconds, const Action& action) {
    double shortest = INFINITY;
    for (int runs = 0; runs < 2 || seconds > 0; ++runs) {
        const auto start = std::chrono::steady_clock::now();
        action();
        const double taken = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        shortest = std::min(shortest, taken);
        if (runs > 0) seconds -= taken;
    }
    return shortest;
}

Rates timeBoth(const Workload& reading, const Workload& multiplying, const BackendMaker& make, double seconds,
               const std::stop_token& stop) {
    const auto macsPerSecond = [&](const Workload& work) {
        TrialRun run(trialOf(work), make(), stop);
        return work.macs() / shortestOf(seconds, [&] { run.feed(0, work.tokens, 1); });
    };
    return {.bytesPerSecond = macsPerSecond(reading) * bytesPerWeight(),
            .macsPerSecond = macsPerSecond(multiplying),
            .measured = true};
}

double timeLink(Backend& backend, uint64_t most) {
    const std::vector bytes(std::min({32 * kMiB, most, backend.largestBuffer()}), std::byte{1});
    const auto buffer = backend.allocate(bytes.size());
    return static_cast<double>(bytes.size()) / shortestOf(kCpuSeconds, [&] { buffer->write(0, bytes); });
}

}  // namespace

Rates timeCpu(const Machine& machine, const std::stop_token& stop) {
    // Caches grow with the cores, and so does the speed at which the weights are laid out.
    const uint64_t bytes = std::clamp<uint64_t>(machine.cores * 24 * kMiB, 96 * kMiB, 384 * kMiB);
    const Workload multiplying{2048, kBlock * std::min(machine.cores, 32), 1, 64};
    const auto make = [&] { return makeBackend("cpu", machine, machine.cores); };
    return timeBoth(readingOf(std::min(bytes, machine.availableRam / 4), 1), multiplying, make, kCpuSeconds, stop);
}

Rates timeGpu(const Gpu& gpu, const BackendMaker& make, const std::stop_token& stop) {
    const uint64_t room = gpu.freeBytes / 4;
    Rates rates;
    if (gpu.kind == Gpu::Kind::Discrete && room >= 64 * kMiB) {
        rates = timeBoth(readingOf(std::min(256 * kMiB, room), 4), {4096, 8192, 1, 256, 2}, make, kGpuSeconds, stop);
    } else if (gpu.kind != Gpu::Kind::Software) {
        rates = timeBoth(readingOf(std::min(96 * kMiB, room), 2), {2048, 4096, 1, 128}, make, kGpuSeconds, stop);
    } else {
        rates =
            timeBoth({1024, 1024}, {512, 512, 1, 64}, make, kCpuSeconds, stop);  // far too slow for memory to matter
    }
    rates.linkBytesPerSecond = timeLink(*make(), room);
    return rates;
}

}  // namespace dray::survey
