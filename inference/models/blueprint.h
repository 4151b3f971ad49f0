#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "inference/formats/model_source.h"
#include "inference/graph/graph.h"
#include "inference/models/hyperparameters.h"

namespace dray {

// The vocabulary in which an architecture states its forward pass. Weights are named as in GGUF, without
// ".weight" and, inside a layer, without "blk.N.". Each is checked against the shape that its use implies.
class Blueprint {
public:
    // One of several matrices that multiply the same value.
    struct Product {
        std::string_view name;
        int width;
    };
    // For each row that is wanted, the one that is stored.
    using RowOrder = std::function<int64_t(int64_t)>;

    Blueprint(const ModelSource& source, std::string_view architecture, std::string_view layers = "blk");

    const Hyperparameters& keys() const { return keys_; }
    Graph& graph() { return graph_; }

    void beginLayer(int index);
    // Says whose weights are meant, and begins no stage.
    void nameLayer(std::optional<int> index);
    Value beginHead(Value hidden);
    // Refuses a model with tensors that went unused: leaving them out would give noise.
    Graph finish(Value logits);

    bool has(std::string_view name) const { return find(fullName(name)) != nullptr; }
    // By their whole names, for tensors whose absence the forward pass would accept, such as biases.
    void expect(std::initializer_list<std::string_view> names) const;
    // For sizes that no key gives reliably.
    const std::vector<int64_t>& shapeOf(std::string_view name) const;
    int heightOf(std::string_view name) const;
    // For tensors that the model may hold and not need.
    void ignore(std::string_view prefix);
    // The layers that are run. Those after them are a draft model, which ordinary output never needs.
    int countLayers();
    // Of two counts from the model's keys, refused if it is too large to be a width.
    static int product(int a, int b);

    // A weight to read or to take views of. It is not yet in the graph.
    Weight weight(std::string_view name, const std::vector<int64_t>& shape) { return checked(fullName(name), shape); }
    Weight weight(std::string_view name, std::string_view suffix, const std::vector<int64_t>& shape) {
        return checked(fullName(name, suffix), shape);
    }
    ScaledMatrix matrix(std::string_view name, const std::vector<int64_t>& shape);
    std::optional<WeightId> scaleOf(std::string_view name, int64_t matrices);
    // By its whole name, as such weights have all sorts of endings.
    WeightId vector(std::string_view name, int width);
    std::optional<WeightId> bias(std::string_view name, int width, int64_t rows = 1);

    Value embed(std::string_view name, int width);
    Value linear(Value x, std::string_view name, int width);  // with its bias, if the model has one
    // The same for several, which a file may store as one matrix, `joined`. `order` is that of the first one's rows.
    std::vector<Value> linears(Value x, std::string_view joined, const std::vector<Product>& products,
                               const RowOrder& order = {});
    float epsilon() const;
    Value rmsNorm(Value x, std::string_view name, int heads = 1);
    // With a weight of the caller's making, which is as wide as a head.
    Value rmsNormBy(Value x, const Weight& weight, float epsilon);
    // With no weight.
    Value plainNorm(Value x, float epsilon, int heads = 1);
    Value layerNorm(Value x, std::string_view name, float epsilon);
    Value activate(Activation activation, Value x) { return graph_.add(op::Activate{activation}, {x}, x.width); }
    Value add(Value a, Value b) { return graph_.add(op::Add{}, {a, b}, a.width); }
    Value scale(Value x, float factor, float cap = 0) { return graph_.add(op::Scale{factor, cap}, {x}, x.width); }
    Value concat(Value a, Value b) { return graph_.add(op::Concat{}, {a, b}, a.width + b.width); }
    Value glu(Activation activation, Value gate, Value up) {
        return graph_.add(op::Glu{activation}, {gate, up}, up.width);
    }
    // Stores x, and names the cache that holds it.
    CacheId remember(Value x, int heads, int window = 0);
    // Through `output`, or the embedding table if the model ties them.
    Value logits(Value x);

private:
    std::string fullName(std::string_view name, std::string_view suffix = ".weight") const;
    const Weight* find(const std::string& name) const;
    const Weight& require(const std::string& name) const;
    Weight checked(const std::string& name, const std::vector<int64_t>& shape);
    WeightId use(const std::string& name, const std::vector<int64_t>& shape, GraphWeight::Role role);
    Value reorderedLinear(Value x, Product product, const RowOrder& order);

    const ModelSource& source_;
    Hyperparameters keys_;
    Graph graph_;
    std::string_view layers_;
    std::string layerPrefix_;
    std::map<std::string, std::optional<WeightId>> used_;
    int vocabularySize_ = 0;
};

}  // namespace dray
