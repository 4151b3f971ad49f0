#include "inference/runtime/survey/trial.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "inference/formats/weight_views.h"
#include "inference/quant/random_block.h"

namespace dray::survey {
namespace {

constexpr uint64_t kDistinctBlocks = 61;

Executor executorFor(const Trial& trial, std::unique_ptr<Backend> backend, const std::stop_token& stop) {
    Backends backends;
    backends.push_back(std::move(backend));
    const Placement placement{.context = trial.tokens(),
                              .span = trial.tokens(),
                              .cacheType = trial.cacheType,
                              .deviceOfStage = std::vector(trial.graph.stageCount(), 0)};
    return {trial.graph, placement, std::move(backends), {stop}};
}

// Scatters neighbouring numbers, so that no two rows are alike.
uint64_t scrambled(uint64_t number) {
    number *= 0x9E3779B97F4A7C15;
    return (number ^ number >> 29) * 0xBF58476D1CE4E5B9 >> 32;
}

}  // namespace

WeightId Trial::weight(std::vector<int64_t> shape, Format format, GraphWeight::Role role) {
    const FormatInfo& info = infoOf(format);
    std::string pool;
    for (uint64_t block = 0; block < kDistinctBlocks; ++block) pool += randomBlock(info, 1, random_);
    Weight made{"trial", std::move(shape), format};
    made.assemble = [pool, size = size_t(info.blockBytes), blocksPerRow = made.columns() / info.blockValues](
                        int64_t firstRow, std::span<std::byte> bytes) {
        uint64_t block = firstRow * blocksPerRow;
        for (size_t at = 0; at < bytes.size(); at += size) {
            std::memcpy(&bytes[at], &pool[scrambled(block++) % kDistinctBlocks * size], size);
        }
    };
    return graph.addWeight(made, role);
}

WeightId Trial::constant(int width, float value) {
    return graph.addWeight(filled(width, value), GraphWeight::Role::Vector);
}

Value Trial::input(int width, float deviation, float outlying) {
    std::normal_distribution<float> normal(0, deviation);
    const auto values = std::make_shared<std::vector<float>>(static_cast<size_t>(tokens_) * width);
    for (size_t at = 0; at < values->size(); ++at)
        (*values)[at] = normal(random_) * (at / width % 3 == 0 ? outlying : 1);
    return graph.addInput(width, [values](const TokenPlace& place, std::span<float> row) {
        const int position = place.position;
        std::copy_n(&(*values)[position * row.size()], row.size(), row.begin());
    });
}

CacheId Trial::cache(Value x, int heads, int window) {
    const CacheId id = graph.addCache(heads, x.width / heads, window);
    graph.add(op::CacheWrite{id}, {x}, 0);
    return id;
}

TrialRun::TrialRun(const Trial& trial, std::unique_ptr<Backend> backend, const std::stop_token& stop)
    : executor_(executorFor(trial, std::move(backend), stop)),
      state_(executor_.newState()),
      stop_(stop),
      hasRing_(std::ranges::any_of(trial.graph.caches(), &Cache::window)) {}

std::vector<std::vector<float>> TrialRun::feed(int first, int count, int wanted) {
    if (constexpr int kMost = CacheLayout::kRingSlack; hasRing_ && count > kMost) {
        std::vector<std::vector<float>> rows = feed(first, kMost, std::max(0, wanted - (count - kMost)));
        std::ranges::move(feed(first + kMost, count - kMost, std::min(wanted, count - kMost)),
                          std::back_inserter(rows));
        return rows;
    }
    std::vector<Token> tokens(count);
    std::iota(tokens.begin(), tokens.end(), first);
    std::vector<std::vector<float>> rows;
    executor_.run(
        {tokens, first, wanted}, state_, stop_,
        [&](std::span<const float> row) { rows.emplace_back(row.begin(), row.end()); }, [](int /*stages*/) {});
    return rows;
}

}  // namespace dray::survey
