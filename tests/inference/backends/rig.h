#pragma once

#include <numeric>
#include <random>

#include "inference/backends/backends.h"
#include "inference/formats/container_file.h"
#include "inference/quant/half.h"
#include "inference/runtime/executor.h"
#include "tests/support/numbers.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"

namespace dray::test {

struct Device {
    std::string name;
    InstructionSet instructionSet = InstructionSet::Portable;
    int threads = 1;
    std::function<std::unique_ptr<Backend>()> make;  // in place of the backend of that name
    int mostRows = std::numeric_limits<int>::max();  // larger batches are cut, so that their kernels are not built
};

// Tokens that are fed together.
struct Feed {
    int first = 0;
    int count = 0;
    int wanted = count;  // of the last
    bool isPicture = false;
};

// Builds a small graph over random inputs and weights, and runs all of it on any one device.
class Rig {
public:
    explicit Rig(int tokens) : tokens_(tokens) {}

    Graph graph;
    CacheType cacheType = CacheType::F16;

    int tokens() const { return tokens_; }
    WeightId weight(const TinyTensor& tensor, GraphWeight::Role role = GraphWeight::Role::Matrix) {
        const auto path = TinyModel{{}, {tensor}}.write(folder_ / std::to_string(graph.weights().size()));
        return graph.addWeight(readGguf(path).weights[0], tensor.shape.size() == 1 ? GraphWeight::Role::Vector : role);
    }
    WeightId weight(const std::vector<int64_t>& shape, Format format = Format::F32,
                    GraphWeight::Role role = GraphWeight::Role::Matrix) {
        return weight(randomTensor("w", shape, format, 1, random_), role);
    }
    WeightId vector(const Floats& values) {
        const std::string bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
        return weight({"v", {std::ssize(values)}, Format::F32, bytes});
    }
    Floats valuesOf(WeightId id) const { return graph.weights()[id].weight.readFloats(); }

    Floats normal(int width, float deviation = 1) {
        Floats values(static_cast<size_t>(tokens_) * width);
        for (float& value : values) value = std::normal_distribution<float>(0, deviation)(random_);
        return values;
    }
    // `values` has a row for each token.
    Value input(const Floats& values) {
        const int width = static_cast<int>(values.size()) / tokens_;
        return graph.addInput(width, [=](const TokenPlace& place, std::span<float> row) {
            const int position = place.position;
            std::copy_n(&values[static_cast<size_t>(position) * width], width, row.begin());
        });
    }
    CacheId cache(Value x, int heads, int window = 0) {
        const CacheId id = graph.addCache(heads, x.width / heads, window);
        graph.add(op::CacheWrite{id}, {x}, 0);
        return id;
    }

    // The value's rows for the tokens 0, 1, 2..., fed `batch` at a time.
    // The first `hurried` of them go in batches of 256.
    Floats run(Value output, const Device& device, int batch, int hurried = 0) const {
        std::vector<Feed> feeds;
        for (int first = 0; first < tokens_; first += feeds.back().count) {
            const int count = first < hurried ? std::min(256, hurried - first) : batch;
            feeds.push_back({first, std::min({count, device.mostRows, tokens_ - first})});
        }
        return follow(output, device, feeds);
    }
    // The rows that these want, all from one sequence's state.
    Floats follow(Value output, const Device& device, const std::vector<Feed>& feeds) const {
        const int batch = std::ranges::max(feeds, {}, &Feed::count).count;
        Graph whole = graph;
        whole.finish(whole.beginHead(output));
        Backends backends;
        backends.push_back(device.make
                               ? device.make()
                               : makeBackend(device.name, {.instructionSet = device.instructionSet}, device.threads));
        const Placement placement{.context = tokens_,
                                  .span = std::min({tokens_, std::max(batch, 256), device.mostRows}),
                                  .cacheType = cacheType,
                                  .deviceOfStage = std::vector(whole.stageCount(), 0)};
        Executor executor(whole, placement, std::move(backends), {});
        SequenceState state = executor.newState();

        Floats result;
        for (const Feed& feed : feeds) {
            std::vector<Token> tokens(feed.count);
            std::iota(tokens.begin(), tokens.end(), feed.first);
            executor.run(
                {.tokens = tokens, .firstSlot = feed.first, .wanted = feed.wanted, .isPicture = feed.isPicture}, state,
                {}, [&](std::span<const float> row) { result.insert(result.end(), row.begin(), row.end()); },
                [](int /*stages*/) {});
        }
        return result;
    }
    Floats reference(Value output) const { return run(output, {"reference", InstructionSet::Portable, 2}, 64); }
    Floats reference(Value output, const std::vector<Feed>& feeds) const {
        return follow(output, {"reference"}, feeds);
    }

private:
    int tokens_;
    Folder folder_;
    std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): the same case every time
};

// Such values pass through a cache unchanged.
inline Floats roundedToHalves(Floats values) {
    for (float& value : values) value = halfToFloat(floatToHalf(value));
    return values;
}

}  // namespace dray::test
