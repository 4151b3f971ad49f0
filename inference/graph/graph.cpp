#include "inference/graph/graph.h"

#include <algorithm>
#include <ranges>

#include "inference/core/error.h"

namespace dray {
namespace {

struct WeightLister {
    std::vector<WeightId> ids;

    template <typename... Ids>
    void list(const Ids&... some) {
        for (const std::optional<WeightId>& id : {std::optional<WeightId>(some)...}) {
            if (id) ids.push_back(*id);
        }
    }
    void operator()(const op::GatherRows& gather) { list(gather.table); }
    void operator()(const op::Matmul& matmul) { list(matmul.matrix.weight, matmul.matrix.scale, matmul.bias); }
    void operator()(const op::Norm& norm) { list(norm.weight, norm.bias); }
    void operator()(const op::Adjust& adjust) { list(adjust.factor, adjust.bias, adjust.least, adjust.most); }
    void operator()(const op::Convolve& convolve) { list(convolve.taps); }
    void operator()(const op::DeltaRule& rule) { list(rule.rate, rule.timeBias); }
    void operator()(const op::Attention& attention) { list(attention.sinks); }
    void operator()(const op::LatentAttention& attention) { list(attention.keys, attention.values); }
    void operator()(const op::Route& route) { list(route.bias); }
    void operator()(const op::Experts& experts) {
        for (const ScaledMatrix& matrix : {experts.gate, experts.up, experts.down}) list(matrix.weight, matrix.scale);
        list(experts.gateBias, experts.upBias, experts.downBias);
    }
    void operator()(const auto& /*weightless*/) {}
};

struct CacheLister {
    using Ids = std::vector<CacheId>;

    Ids operator()(const op::CacheWrite& write) const { return {write.cache}; }
    Ids operator()(const op::Attention& attention) const { return {attention.keys, attention.values}; }
    Ids operator()(const op::LatentAttention& attention) const { return {attention.cache}; }
    Ids operator()(const op::Convolve& convolve) const { return {convolve.history}; }
    Ids operator()(const op::DeltaRule& rule) const { return {rule.state}; }
    Ids operator()(const auto& /*stateless*/) const { return {}; }
};

bool writesCache(const Operation& operation) {
    return std::holds_alternative<op::CacheWrite>(operation) || std::holds_alternative<op::Convolve>(operation) ||
           std::holds_alternative<op::DeltaRule>(operation);
}

}  // namespace

std::vector<CacheId> cachesOf(const Operation& operation) { return std::visit(CacheLister(), operation); }

std::vector<WeightId> weightsOf(const Operation& operation) {
    WeightLister lister;
    std::visit(lister, operation);
    return lister.ids;
}

int expertCountOf(const Graph& graph, const op::Experts& experts) {
    return static_cast<int>(graph.weights()[experts.up.weight].weight.shape[2]);
}

int chosenExpert(float value, int count) {
    if (value >= 0 && value < static_cast<float>(count)) return static_cast<int>(value);
    fail(Fault::Numerical, "A device chose expert {} of {}. Its driver may be at fault; try another device.", value,
         count);
}

std::vector<GraphWeight>& Graph::ownWeights() {
    if (weights_.use_count() > 1) weights_ = std::make_shared<std::vector<GraphWeight>>(*weights_);
    return *weights_;
}

WeightId Graph::addWeight(const Weight& weight, GraphWeight::Role role) {
    ownWeights().push_back({weight, role});
    return static_cast<WeightId>(weights_->size() - 1);
}

CacheId Graph::addCache(int heads, int width, int window) {
    caches_.push_back({heads, width, stage_, window});
    return static_cast<CacheId>(caches_.size() - 1);
}

CacheId Graph::addState(int heads, int width) {
    const CacheId state = addCache(heads, width);
    caches_[state].recurrent = true;
    return state;
}

bool Graph::seesAhead() const {
    return std::ranges::any_of(nodes_, [](const Node& node) {
        const auto* attention = std::get_if<op::Attention>(&node.operation);
        return attention != nullptr && attention->scoring.seesAhead;
    });
}

Value Graph::addTensor(int width, int stage) {
    tensors_.push_back({width, stage});
    return {static_cast<int>(tensors_.size() - 1), 0, width};
}

Value Graph::addInput(int width, PositionInput::Fill fill) {
    inputs_.push_back({addTensor(width, stage_), std::move(fill)});
    return inputs_.back().value;
}

Value Graph::add(Operation operation, std::vector<Value> inputs, int width) {
    if (const auto* attention = std::get_if<op::LatentAttention>(&operation)) {
        ownWeights()[attention->keys].queriesNeedTranspose = !attention->keysTransposed;
    }
    nodes_.push_back({operation, std::move(inputs), addTensor(width, stage_), stage_});
    return nodes_.back().output;
}

Value Graph::beginHead(Value hidden, std::optional<int> width) {
    ++stage_;
    trunkOutput_ = hidden;
    headInput_ = addTensor(width.value_or(hidden.width), stage_);
    return headInput_;
}

void Graph::finish(Value logits) {
    logits_ = logits;
    clings_.assign(stageCount(), false);
    shared_.assign(weights().size(), false);
    std::vector<int> lastUser(weights().size());
    std::vector<bool> feedsCache(tensors_.size());
    for (Node& node : std::views::reverse(nodes_)) {
        for (const WeightId id : weightsOf(node.operation)) {
            lastUser[id] = std::max(lastUser[id], node.stage);
            shared_[id] = lastUser[id] != node.stage;
        }
        for (const CacheId cache : cachesOf(node.operation)) {
            for (int stage = caches_[cache].stage + 1; stage <= node.stage; ++stage) clings_[stage] = true;
        }
        node.everyRow = writesCache(node.operation) || feedsCache[node.output.tensor];
        if (!node.everyRow) continue;
        for (const Value& input : node.inputs) feedsCache[input.tensor] = true;
    }
    traceTensors();
}

void Graph::replaceNodes(std::vector<Node> nodes) {
    nodes_ = std::move(nodes);
    traceTensors();
}

void Graph::traceTensors() {
    for (int index = 0; index < std::ssize(nodes_); ++index) {
        Tensor& output = tensors_[nodes_[index].output.tensor];
        output.maker = output.lastReader = index;
        for (const Value& input : nodes_[index].inputs) tensors_[input.tensor].lastReader = index;
    }
    for (const Value& kept : {trunkOutput_, logits_}) tensors_[kept.tensor].lastReader = Tensor::kForever;
}

int64_t Graph::weightBytes() const {
    int64_t bytes = 0;
    for (const GraphWeight& each : weights()) bytes += each.weight.bytes();
    return bytes;
}

std::span<const Node> Graph::nodesOf(int stage) const {
    const auto range = std::ranges::equal_range(nodes_, stage, {}, &Node::stage);
    return {range.begin(), range.end()};
}

}  // namespace dray
