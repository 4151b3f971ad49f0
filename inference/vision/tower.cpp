#include "inference/vision/tower.h"

#include <cmath>

#include "inference/models/layers.h"

namespace dray {
namespace {

using Colour = std::array<double, 3>;

Colour colourOf(const Hyperparameters& keys, const Metadata& metadata, std::string_view key) {
    const std::span<const double> values = metadata.numbers(keys.fullName(key));
    if (values.size() != 3 || !std::isfinite(values[0] + values[1] + values[2])) {
        fail(Fault::BadFile, "The projector's {} should be three numbers.", keys.fullName(key));
    }
    return {values[0], values[1], values[2]};
}

// Channel, then row, then column, as a convolution's weights go; or else as a picture's bytes do.
PatchInput::Fill pixelsOfPatch(int side, const Colour& mean, const Colour& deviation, double darkest,
                               bool channelsLast) {
    if (std::ranges::min(deviation) <= 0) fail(Fault::BadFile, "The projector's image_std must be above 0.");
    std::array<std::array<float, 256>, 3> levels{};
    for (int channel = 0; channel < 3; ++channel) {
        for (int byte = 0; byte < 256; ++byte) {
            const double level = (byte / 255.0 - mean[channel]) / deviation[channel];
            levels[channel][byte] = static_cast<float>(darkest + (1 - darkest) * level);
        }
    }
    return [=](const Patch& patch, std::span<const float> /*table*/, std::span<float> row) {
        for (int channel = 0; channel < 3; ++channel) {
            for (int y = 0; y < side; ++y) {
                const uint8_t* pixels = patch.view.row(patch.row * side + y) + 3 * patch.column * side;
                for (int x = 0; x < side; ++x) {
                    const int at = channelsLast ? 3 * (y * side + x) + channel : (channel * side + y) * side + x;
                    row[at] = levels[channel][pixels[3 * x + channel]];
                }
            }
        }
    };
}

int countUpTo(const Hyperparameters& keys, std::string_view key, int most) {
    const int count = keys.count(key);
    if (count > most)
        fail(Fault::BadFile, "The projector's {} is {}; the limit is {}.", keys.fullName(key), count, most);
    return count;
}

}  // namespace

Tower::Tower(const ModelSource& projector)
    : model_(projector, "clip.vision", "v.blk"), projector_(projector), width_(keys().count("embedding_length")) {
    description_.patchSide = countUpTo(keys(), "patch_size", 256);
    description_.cellSide = countUpTo(keys(), "projector.scale_factor", 16);
    if (keys().count("block_count", 0) == 0) return;
    heads_ = keys().count("attention.head_count");
    if (width_ % heads_ != 0) fail(Fault::BadFile, "The projector claims {} heads in a width of {}.", heads_, width_);
    checkHeads(heads_, headWidth(), headWidth());
    for (auto& pair : caches_) {
        for (CacheId& cache : pair) cache = model_.graph().addCache(heads_, headWidth());
    }
}

int Tower::layerCount() const {
    if (!projector_.metadata.flag("clip.use_gelu").value_or(false)) {
        fail(Fault::Unsupported, "The projector's activation is not GELU, the only one that Dray runs in an encoder.");
    }
    return keys().count("block_count");
}

void Tower::seeWhole(const Cells& cells, int mostCells, Filter filter, const std::string& before,
                     const std::string& after) {
    description_.mostPatches = Blueprint::product(mostCells, description_.cellSide * description_.cellSide);
    description_.layout = [=, side = cellPixels()](Size picture, Detail detail) {
        const auto [columns, rows] = cells(picture, detail);
        return PictureLayout{{columns * side, rows * side}, {{before, columns * rows, columns}}, after};
    };
    description_.views = [filter, layout = description_.layout](const Picture& picture, Detail detail,
                                                                const Control& control) {
        return std::vector{resized(picture, layout(picture.size, detail).seen, filter, control)};
    };
}

Value Tower::input(int width, PatchInput::Fill fill, std::optional<Weight> table) {
    description_.inputs.push_back({model_.graph().addTensor(width, 0), std::move(fill), std::move(table)});
    return description_.inputs.back().value;
}

Value Tower::pixels(double darkest) {
    const int side = description_.patchSide;
    return input(3 * side * side, pixelsOfPatch(side, colourOf(keys(), projector_.metadata, "image_mean"),
                                                colourOf(keys(), projector_.metadata, "image_std"), darkest,
                                                keys().flag("channels_last", false)));
}

Value Tower::positions(Size tableGrid, TableFilter filter) {
    const auto place = [=](const Patch& patch, std::span<const float> table, std::span<float> row) {
        interpolateCell(table, tableGrid, patch.grid, patch.column, patch.row, row, filter);
    };
    return input(width_, place, model_.weight("v.position_embd", {width_, tableGrid.width, tableGrid.height}));
}

Value Tower::embedPatches(Size tableGrid) {
    model_.expect({"v.patch_embd.bias"});
    const Value patches = model_.linear(pixels(), "v.patch_embd", width_);
    return model_.add(patches, positions(tableGrid, TableFilter::Bicubic));
}

Tower::Turn Tower::rotation(const std::vector<Axis>& axes, double base, Pairing pairing, int offset) {
    if (headWidth() % 4 != 0) fail(Fault::BadFile, "The projector's heads must be a multiple of 4 wide.");
    std::vector<double> frequencies(headWidth() / 4);
    for (int pair = 0; pair < std::ssize(frequencies); ++pair)
        frequencies[pair] = std::pow(base, -4.0 * pair / headWidth());
    const auto fill = [axes, frequencies](const Patch& patch, std::span<const float> /*table*/, std::span<float> row) {
        size_t pair = 0;
        for (const Axis axis : axes) {
            for (const double frequency : frequencies) {
                const double angle = (axis == Axis::Column ? patch.column : patch.row) * frequency;
                row[pair] = static_cast<float>(std::cos(angle));
                row[row.size() / 2 + pair++] = static_cast<float>(std::sin(angle));
            }
        }
    };
    const Value angles = input(static_cast<int>(2 * axes.size() * frequencies.size()), fill);
    return [=, this](Value x) { return model_.graph().add(op::Rope{heads_, pairing, offset}, {x, angles}, width_); };
}

Value Tower::layerNorm(Value x, std::string_view name) {
    return model_.layerNorm(x, name, static_cast<float>(keys().positive("attention.layer_norm_epsilon")));
}

Value Tower::attend(Value q, Value k, Value v, float scale) {
    Graph& graph = model_.graph();
    const auto [keyCache, valueCache] = caches_[attentions_++ % 2];
    graph.add(op::CacheWrite{keyCache}, {k}, 0);
    graph.add(op::CacheWrite{valueCache}, {v}, 0);
    graph.beginLayer();  // no patch can attend until all have their keys
    return graph.add(op::Attention{keyCache, valueCache, heads_, {.scale = scale, .seesAhead = true}}, {q}, width_);
}

Value Tower::layer(Value x, int index, const Turn& turn) {
    model_.nameLayer(index);
    model_.expect({"attn_out.bias", "ffn_up.bias", "ffn_down.bias"});
    const Value normed = layerNorm(x, "ln1");
    std::array<Value, 3> parts;
    if (model_.has("attn_qkv")) {
        model_.expect({"attn_qkv.bias"});
        const Value all = model_.linear(normed, "attn_qkv", 3 * width_);
        parts = {all.slice(0, width_), all.slice(width_, width_), all.slice(2 * width_, width_)};
    } else {
        model_.expect({"attn_q.bias", "attn_k.bias", "attn_v.bias"});
        parts = {model_.linear(normed, "attn_q", width_), model_.linear(normed, "attn_k", width_),
                 model_.linear(normed, "attn_v", width_)};
    }
    auto [q, k, v] = parts;
    if (turn) {
        q = turn(q);
        k = turn(k);
    }
    x = model_.add(x,
                   model_.linear(attend(q, k, v, 1 / std::sqrt(static_cast<float>(headWidth()))), "attn_out", width_));
    const Value hidden = project(layerNorm(x, "ln2"), "ffn_up");
    x = model_.add(x, model_.linear(model_.activate(Activation::GeluTanh, hidden), "ffn_down", width_));
    model_.nameLayer(std::nullopt);
    return x;
}

Value Tower::layers(Value x, const Turn& turn) {
    for (int index = 0; index < layerCount(); ++index) x = layer(x, index, turn);
    return layerNorm(x, "v.post_ln");
}

Value Tower::merge(Value x) {
    const int patches = description_.cellSide * description_.cellSide;
    return model_.graph().beginHead(x, Blueprint::product(patches, x.width));
}

Value Tower::pool(Value x, float factor) {
    const Value cell = merge(x);
    Value sum = cell.slice(0, x.width);
    for (int at = x.width; at < cell.width; at += x.width) sum = model_.add(sum, cell.slice(at, x.width));
    return model_.scale(sum, factor / static_cast<float>(description_.cellSide * description_.cellSide));
}

Value Tower::project(Value x, std::string_view name) { return model_.linear(x, name, model_.heightOf(name)); }

EncoderDescription Tower::finish(Value tokens) {
    constexpr int kMostPatches = 1 << 18;
    if (description_.mostPatches > kMostPatches) {
        fail(Fault::BadFile, "The projector takes {} patches at once; the limit is {}.", description_.mostPatches,
             kMostPatches);
    }
    constexpr int64_t kMostPixels = 1 << 26;
    if (const int64_t side = description_.patchSide; description_.mostPatches * side * side > kMostPixels) {
        fail(Fault::BadFile, "The projector takes {} patches of {} pixels a side; the limit is {} pixels in all.",
             description_.mostPatches, side, kMostPixels);
    }
    description_.graph = model_.finish(tokens);
    return std::move(description_);
}

}  // namespace dray
