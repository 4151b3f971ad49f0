#pragma once

#include <memory>
#include <random>
#include <vector>

#include "inference/runtime/executor.h"

namespace dray::survey {

// A graph over random weights and inputs, the same every time. Its weights lie in no file.
class Trial {
public:
    explicit Trial(int tokens) : tokens_(tokens) {}

    Graph graph;
    CacheType cacheType = CacheType::F16;

    int tokens() const { return tokens_; }
    // Its values are of about size 1.
    WeightId weight(std::vector<int64_t> shape, Format format, GraphWeight::Role role = GraphWeight::Role::Matrix);
    WeightId vector(int width) { return weight({width}, Format::F32, GraphWeight::Role::Vector); }
    WeightId vectors(int width, int count) { return weight({width, count}, Format::F32, GraphWeight::Role::Vector); }
    WeightId constant(int width, float value);
    // Normally distributed. The rows of every third token are `outlying` times as large.
    Value input(int width, float deviation = 1, float outlying = 1);
    CacheId cache(Value x, int heads, int window = 0);
    void finish(Value output) { graph.finish(graph.beginHead(output)); }

private:
    int tokens_;
    std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): the same case every time
};

// A finished trial, loaded on one device.
class TrialRun {
public:
    TrialRun(const Trial& trial, std::unique_ptr<Backend> backend, const std::stop_token& stop);

    // Feeds these tokens together, as far as a ring allows, and returns the output's rows for the last `wanted`.
    std::vector<std::vector<float>> feed(int first, int count, int wanted);

private:
    Executor executor_;
    SequenceState state_;
    std::stop_token stop_;
    bool hasRing_;
};

}  // namespace dray::survey
