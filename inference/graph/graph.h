#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "inference/formats/weight.h"
#include "inference/graph/operations.h"

namespace dray {

// A run of columns in one of the graph's tensors.
struct Value {
    int tensor = -1;
    int offset = 0;
    int width = 0;

    Value slice(int first, int count) const { return {tensor, offset + first, count}; }
    bool operator==(const Value&) const = default;
};

struct Tensor {
    static constexpr int kHost = -1;
    static constexpr int kForever = std::numeric_limits<int>::max();

    int width = 0;
    int stage = 0;  // where it is made
    // Indices of nodes, known once the graph is finished. What the host reads is kept for ever.
    int maker = kHost;
    int lastReader = kForever;
};

struct Node {
    Operation operation;
    std::vector<Value> inputs;
    Value output;
    int stage = 0;
    // False if no cache depends on it, so that only the rows whose logits are wanted need computing.
    bool everyRow = true;
};

struct GraphWeight {
    // A backend keeps a matrix in whatever order suits it, and one that multiplies from either side perhaps in
    // two. A vector becomes plain floats.
    enum class Role { Matrix, TwoWayMatrix, Vector };
    Weight weight;
    Role role = Role::Matrix;
    bool queriesNeedTranspose = false;  // of a two-way matrix, for a backend that keeps only the way that queries go
};

// State that has a slot per token, or if it is recurrent, one for them all.
struct Cache {
    int heads = 0;
    int width = 0;  // of one head
    int stage = 0;
    int window = 0;  // how many of the latest slots are ever read; 0 is all
    bool recurrent = false;
};

// Where a token stands. In text, all three numbers are its position.
struct TokenPlace {
    int position = 0;
    int row = 0;
    int column = 0;
    const float* picture = nullptr;  // what the encoder gave for it, if it is a picture's
};

// What a language model makes of a picture's rows, besides taking the start of each for an embedding.
struct PictureUse {
    int extraWidth = 0;  // further values, which inputs may read
    // All have the position of the first, plus their row and column; the text goes on after the largest of those.
    bool onGrid = false;
};

// A tensor that the host fills from each token's place, so that no backend needs precise trigonometry.
struct PositionInput {
    using Fill = std::function<void(const TokenPlace& place, std::span<float> row)>;
    Value value;
    Fill fill;
};

// A model's forward pass, in order. Its stages are the embedding, each layer, and the head.
class Graph {
public:
    WeightId addWeight(const Weight& weight, GraphWeight::Role role);
    CacheId addCache(int heads, int width, int window = 0);
    CacheId addState(int heads, int width);
    Value addInput(int width, PositionInput::Fill fill);
    Value add(Operation operation, std::vector<Value> inputs, int width);

    void beginLayer() { ++stage_; }
    // The head sees a few rows of `hidden` at a time, because a row of logits is large.
    // With a `width`, it sees several rows as one, end to end.
    Value beginHead(Value hidden, std::optional<int> width = std::nullopt);
    void finish(Value logits);

    // For computing the same thing in other steps, once it is finished.
    Value addTensor(int width, int stage);
    void replaceNodes(std::vector<Node> nodes);

    const std::vector<Node>& nodes() const { return nodes_; }
    const std::vector<Tensor>& tensors() const { return tensors_; }
    const std::vector<GraphWeight>& weights() const { return *weights_; }
    const std::vector<Cache>& caches() const { return caches_; }
    const std::vector<PositionInput>& inputs() const { return inputs_; }

    PictureUse& pictureUse() { return pictureUse_; }
    const PictureUse& pictureUse() const { return pictureUse_; }
    // A picture's row takes the place of the embedding stage's last result.
    int pictureWidth() const { return nodesOf(0).back().output.width + pictureUse_.extraWidth; }
    // Whether a picture's rows see one another, and so must be one span.
    bool seesAhead() const;
    // Whether this stage or a later one reads an earlier one's cache, so that it must be on the device of the one
    // before.
    bool clingsToPrevious(int stage) const { return clings_[stage]; }

    bool isShared(WeightId weight) const { return shared_[weight]; }  // between stages

    int64_t weightBytes() const;  // in their files
    int stageCount() const { return stage_ + 1; }
    int headStage() const { return stage_; }
    std::span<const Node> nodesOf(int stage) const;
    Value trunkOutput() const { return trunkOutput_; }
    Value headInput() const { return headInput_; }
    Value logits() const { return logits_; }

private:
    std::vector<GraphWeight>& ownWeights();
    void traceTensors();

    std::vector<Node> nodes_;
    std::vector<Tensor> tensors_;
    // Copies share them, since a checkpoint's stacked experts are slow to copy.
    std::shared_ptr<std::vector<GraphWeight>> weights_ = std::make_shared<std::vector<GraphWeight>>();
    std::vector<Cache> caches_;
    std::vector<PositionInput> inputs_;
    PictureUse pictureUse_;
    std::vector<bool> clings_;
    std::vector<bool> shared_;
    int stage_ = 0;
    Value trunkOutput_;
    Value headInput_;
    Value logits_;
};

std::vector<WeightId> weightsOf(const Operation& operation);
// Those that it reads or writes.
std::vector<CacheId> cachesOf(const Operation& operation);
int expertCountOf(const Graph& graph, const op::Experts& experts);
// The number that a route holds. It may come from a faulty device, so it is checked.
int chosenExpert(float value, int count);

}  // namespace dray
