#include "inference/models/blueprint.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "inference/core/error.h"
#include "inference/formats/weight_views.h"

namespace dray {
namespace {

using Role = GraphWeight::Role;

constexpr int64_t kMaxWidth = 1 << 24;

// Files differ in how they fold a stack of matrices, which changes no value's place.
bool isAlike(const Weight& weight, const std::vector<int64_t>& shape) {
    int64_t rows = weight.rows();
    for (size_t axis = 1; axis < shape.size(); ++axis) rows = rows % shape[axis] == 0 ? rows / shape[axis] : 0;
    const bool sameHeight = weight.shape.size() < 3 || shape.size() < 3 || weight.shape[1] == shape[1];
    return weight.columns() == shape[0] && rows == 1 && sameHeight;
}

}  // namespace

Blueprint::Blueprint(const ModelSource& source, std::string_view architecture, std::string_view layers)
    : source_(source), keys_(source.metadata, architecture), layers_(layers) {}

void Blueprint::beginLayer(int index) {
    graph_.beginLayer();
    nameLayer(index);
}

void Blueprint::nameLayer(std::optional<int> index) {
    layerPrefix_ = index ? fmt::format("{}.{}.", layers_, *index) : "";
    keys_.setLayer(index);
}

Value Blueprint::beginHead(Value hidden) {
    nameLayer(std::nullopt);
    return graph_.beginHead(hidden);
}

Graph Blueprint::finish(Value logits) {
    for (const auto& [name, weight] : source_.weights) {
        if (!used_.contains(name)) {
            fail(Fault::Unsupported, "The model has a tensor {} that Dray does not know in this architecture.", name);
        }
    }
    graph_.finish(logits);
    return std::move(graph_);
}

std::string Blueprint::fullName(std::string_view name, std::string_view suffix) const {
    return fmt::format("{}{}{}", layerPrefix_, name, suffix);
}

const Weight* Blueprint::find(const std::string& name) const {
    const auto found = source_.weights.find(name);
    return found == source_.weights.end() ? nullptr : &found->second;
}

const Weight& Blueprint::require(const std::string& name) const {
    const Weight* weight = find(name);
    if (weight == nullptr) fail(Fault::BadFile, "{} lacks the tensor {}.", source_.path.string(), name);
    return *weight;
}

Weight Blueprint::checked(const std::string& name, const std::vector<int64_t>& shape) {
    Weight weight = require(name);
    if (!isAlike(weight, shape)) {
        fail(Fault::BadFile, "Tensor {} has the shape {}, but the model's configuration implies {}.", weight.name,
             weight.shape, shape);
    }
    if (const FormatInfo& info = infoOf(weight.format); info.decodeBlock == nullptr) {
        fail(Fault::Unsupported,
             "Tensor {} has the weight type {}, which Dray does not run. Choose another quantisation, such as Q4_K_M.",
             weight.name, info.name);
    }
    used_.try_emplace(name);
    weight.shape = shape;
    return weight;
}

WeightId Blueprint::use(const std::string& name, const std::vector<int64_t>& shape, Role role) {
    const Weight weight = checked(name, shape);
    std::optional<WeightId>& id = used_[name];
    if (!id) id = graph_.addWeight(weight, role);
    return *id;
}

void Blueprint::expect(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) require(fullName(name, ""));
}

const std::vector<int64_t>& Blueprint::shapeOf(std::string_view name) const {
    const Weight& weight = require(fullName(name));
    if (std::ranges::any_of(weight.shape, [](int64_t size) { return size < 1 || size > kMaxWidth; })) {
        fail(Fault::BadFile, "Tensor {} claims the shape {}.", weight.name, weight.shape);
    }
    return weight.shape;
}

int Blueprint::heightOf(std::string_view name) const {
    const std::vector<int64_t>& shape = shapeOf(name);
    return shape.size() < 2 ? 1 : static_cast<int>(shape[1]);
}

void Blueprint::ignore(std::string_view prefix) {
    const std::string start = fullName(prefix, "");
    for (auto at = source_.weights.lower_bound(start); at != source_.weights.end() && at->first.starts_with(start);
         ++at) {
        used_.try_emplace(at->first);
    }
}

int Blueprint::countLayers() {
    constexpr std::string_view kLayer = "blk.";
    const int all = keys_.count("block_count");
    const int count = all - keys_.count("nextn_predict_layers", 0);
    if (count < 1) fail(Fault::BadFile, "The model claims {} layers.", count);
    for (const auto& [name, weight] : source_.weights) {
        int layer = -1;
        if (name.starts_with(kLayer)) std::from_chars(name.data() + kLayer.size(), name.data() + name.size(), layer);
        if (layer >= count && layer < all) used_.try_emplace(name);
    }
    return count;
}

int Blueprint::product(int a, int b) {
    if (int64_t{a} * b > kMaxWidth) fail(Fault::BadFile, "The model claims a width of {} times {}.", a, b);
    return a * b;
}

ScaledMatrix Blueprint::matrix(std::string_view name, const std::vector<int64_t>& shape) {
    return {use(fullName(name), shape, Role::Matrix), scaleOf(name, shape.size() > 2 ? shape[2] : 1)};
}

std::optional<WeightId> Blueprint::scaleOf(std::string_view name, int64_t matrices) {
    used_.try_emplace(fullName(name, ".input_scale"));  // for engines that quantise activations with a fixed scale
    const std::string scale = fullName(name, ".scale");
    if (find(scale) == nullptr) return std::nullopt;
    if (find(scale)->columns() == matrices) return use(scale, {matrices}, Role::Vector);
    return graph_.addWeight(stacked(std::vector(matrices, checked(scale, {1}))), Role::Vector);
}

WeightId Blueprint::vector(std::string_view name, int width) { return use(fullName(name, ""), {width}, Role::Vector); }

std::optional<WeightId> Blueprint::bias(std::string_view name, int width, int64_t rows) {
    const std::string full = fullName(name, ".bias");
    if (find(full) == nullptr) return std::nullopt;
    return rows == 1 ? use(full, {width}, Role::Vector) : use(full, {width, rows}, Role::Vector);
}

Value Blueprint::embed(std::string_view name, int width) {
    const int64_t rows = require(fullName(name)).rows();
    if (rows < 1 || rows > kMaxWidth) fail(Fault::BadFile, "The model claims a vocabulary of {} tokens.", rows);
    vocabularySize_ = static_cast<int>(rows);
    return graph_.add(op::GatherRows{use(fullName(name), {width, rows}, Role::Matrix)}, {}, width);
}

Value Blueprint::linear(Value x, std::string_view name, int width) {
    return graph_.add(op::Matmul{matrix(name, {x.width, width}), bias(name, width)}, {x}, width);
}

Value Blueprint::reorderedLinear(Value x, Product product, const RowOrder& order) {
    const auto& [name, width] = product;
    if (!order) return linear(x, name, width);
    op::Matmul matmul{
        {graph_.addWeight(reordered(weight(name, {x.width, width}), order), Role::Matrix), scaleOf(name, 1)}};
    if (find(fullName(name, ".bias")) != nullptr) {
        matmul.bias = graph_.addWeight(reordered(weight(name, ".bias", {width}), order), Role::Vector);
    }
    return graph_.add(matmul, {x}, width);
}

std::vector<Value> Blueprint::linears(Value x, std::string_view joined, const std::vector<Product>& products,
                                      const RowOrder& order) {
    std::vector<Value> results;
    results.reserve(products.size());
    if (!has(joined)) {
        for (const Product& each : products)
            results.push_back(reorderedLinear(x, each, results.empty() ? order : nullptr));
        return results;
    }
    int total = 0;
    for (const Product& each : products) total += each.width;
    const RowOrder orderOfAll = [order, end = products[0].width](int64_t row) { return row < end ? order(row) : row; };
    const Value all = reorderedLinear(x, {joined, total}, order ? orderOfAll : nullptr);
    int first = 0;
    for (const auto& [name, width] : products) {
        Value part = all.slice(first, width);
        // Some files join the matrices and not their biases.
        if (find(fullName(joined, ".bias")) == nullptr && find(fullName(name, ".bias")) != nullptr) {
            const Weight own = weight(name, ".bias", {width});
            const WeightId id = graph_.addWeight(order && first == 0 ? reordered(own, order) : own, Role::Vector);
            part = graph_.add(op::Adjust{.bias = id}, {part}, width);
        }
        results.push_back(part);
        first += width;
    }
    return results;
}

float Blueprint::epsilon() const { return static_cast<float>(keys_.positive("attention.layer_norm_rms_epsilon")); }

Value Blueprint::rmsNorm(Value x, std::string_view name, int heads) {
    return graph_.add(
        op::Norm{.weight = use(fullName(name), {x.width / heads}, Role::Vector), .epsilon = epsilon(), .heads = heads},
        {x}, x.width);
}

Value Blueprint::rmsNormBy(Value x, const Weight& weight, float epsilon) {
    const op::Norm norm{.weight = graph_.addWeight(weight, Role::Vector),
                        .epsilon = epsilon,
                        .heads = static_cast<int>(x.width / weight.columns())};
    return graph_.add(norm, {x}, x.width);
}

Value Blueprint::plainNorm(Value x, float epsilon, int heads) {
    return rmsNormBy(x, filled(x.width / heads, 1), epsilon);
}

Value Blueprint::layerNorm(Value x, std::string_view name, float epsilon) {
    const op::Norm norm{use(fullName(name), {x.width}, Role::Vector), epsilon, true,
                        use(fullName(name, ".bias"), {x.width}, Role::Vector)};
    return graph_.add(norm, {x}, x.width);
}

CacheId Blueprint::remember(Value x, int heads, int window) {
    const CacheId cache = graph_.addCache(heads, x.width / heads, window);
    graph_.add(op::CacheWrite{cache}, {x}, 0);
    return cache;
}

Value Blueprint::logits(Value x) {
    const bool tied = !has("output") && keys_.flag("tie_word_embeddings", true);
    return linear(x, tied ? "token_embd" : "output", vocabularySize_);
}

}  // namespace dray
