// SmolVLM and Idefics3: a SigLIP tower, on square tiles of the picture and on an overview of it.

#include "inference/core/units.h"
#include "inference/vision/encoder_kind.h"
#include "inference/vision/resize.h"

namespace dray {
namespace {

struct Tiling {
    int side;     // of a tile
    int longest;  // of a picture, at full detail
    int tokens;   // of a tile

    // The makers' arithmetic, in its order, since it truncates.
    static Size withLongerSide(Size size, int longer, int multiple) {
        const double aspect = static_cast<double>(size.width) / size.height;
        const auto raised = [&](double shorter) {
            return static_cast<int>(std::max<int64_t>(1, roundUp(static_cast<int>(shorter), multiple)));
        };
        return size.width >= size.height ? Size{longer, raised(longer / aspect)}
                                         : Size{raised(longer * aspect), longer};
    }
    Size scaled(Size picture, Detail detail) const {
        const int longer = detail == Detail::Full ? longest : detail == Detail::Medium ? longest / 2 : 0;
        return withLongerSide(picture, std::max(longer, std::min(side, longest)), 2);
    }
    Size stretched(Size size) const {
        const auto whole = [&](int length) { return static_cast<int>(roundUp(length, side)); };
        const Size tiled = withLongerSide(size, whole(std::max(size.width, size.height)), side);
        return {whole(tiled.width), whole(tiled.height)};
    }
    Size gridOf(Size seen) const {
        return seen == Size{side, side} ? Size{} : Size{seen.width / side, seen.height / side};
    }

    PictureLayout operator()(Size picture, Detail detail) const {
        const std::string fence = "<fake_token_around_image>";
        PictureLayout layout{.seen = stretched(scaled(picture, detail)), .after = fence};
        const Size grid = gridOf(layout.seen);
        for (int row = 0; row < grid.height; ++row) {
            for (int column = 0; column < grid.width; ++column) {
                const char* gap = row > 0 && column == 0 ? "\n" : "";
                layout.runs.push_back({fmt::format("{}{}<row_{}_col_{}>", gap, fence, row + 1, column + 1), tokens});
            }
        }
        layout.runs.push_back({(layout.runs.empty() ? "" : "\n\n") + fence + "<global-img>", tokens});
        return layout;
    }

    std::vector<Picture> operator()(const Picture& picture, Detail detail, const Control& control) const {
        const Picture first = resized(picture, scaled(picture.size, detail), Filter::Lanczos, control);
        const Picture whole = resized(first, stretched(first.size), Filter::Lanczos, control);
        const Size grid = gridOf(whole.size);
        std::vector<Picture> views;
        for (int row = 0; row < grid.height; ++row) {
            for (int column = 0; column < grid.width; ++column) {
                views.push_back(cropped(whole, column * side, row * side, {side, side}));
            }
        }
        views.push_back(resized(whole, {side, side}, Filter::Lanczos, control));
        return views;
    }
};

Value describeIdefics3(Tower& tower) {
    constexpr int kLongestSide = 4096;  // the makers' own limit
    constexpr int kMostTilesAcross = 32;
    EncoderDescription& encoder = tower.description();
    const int side = tower.keys().count("image_size");
    const int cell = encoder.patchSide * encoder.cellSide;
    if (side % cell != 0 || side > kLongestSide) {
        fail(Fault::BadFile, "The projector's tiles of {} pixels cannot be cut into cells of {}.", side, cell);
    }
    const int longest = tower.keys().flag("tiles", true) ? tower.keys().count("preproc_image_size", 4 * side) : side;
    const Tiling tiling{side, std::min({longest, kLongestSide, kMostTilesAcross * side}), side / cell * (side / cell)};
    const int across = side / encoder.patchSide;
    encoder.layout = tiling;
    encoder.views = tiling;
    encoder.marks = {"<image>"};
    encoder.mostPatches = across * across;

    return tower.project(tower.merge(tower.layers(tower.embedPatches({across, across}))), "mm.model.fc");
}

void adjustIdefics3(ModelSource& projector) {
    setVisionDefaults(projector, {{"embedding_length", 1152},
                                  {"feed_forward_length", 3072},
                                  {"block_count", 12},
                                  {"attention.head_count", 16},
                                  {"attention.layer_norm_epsilon", 1e-6},
                                  {"image_size", 224},
                                  {"patch_size", 32},
                                  {"projector.scale_factor", 2}});
}

}  // namespace

EncoderKind idefics3() {
    return {"idefics3", describeIdefics3,
            withSiglip({.modelTypes = {"idefics3", "smolvlm"},
                        .keys = {{"config.scale_factor", "projector.scale_factor"},
                                 {"preprocessor.size.longest_edge", "preproc_image_size"},
                                 {"preprocessor.do_image_splitting", "tiles"}},
                        .respellings = {{"model.vision_model.", "vision_tower."}},
                        .weights = {{"model.connector.modality_projection.proj", "mm.model.fc"}},
                        .adjust = adjustIdefics3}),
            nullptr, true};
}

}  // namespace dray
