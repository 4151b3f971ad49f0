#include "inference/runtime/encoder.h"

#include <algorithm>
#include <cmath>

#include "inference/memory/encoder_room.h"
#include "inference/runtime/loading.h"
#include "inference/runtime/model.h"
#include "inference/runtime/sweep.h"
#include "inference/vision/description.h"

namespace dray {
namespace {

// Attention does not care for the order of its rows, so they go cell after cell, as the head joins them.
Patch patchAt(const Picture& view, const EncoderDescription& encoder, int index) {
    const int side = encoder.cellSide;
    const Size grid{view.size.width / encoder.patchSide, view.size.height / encoder.patchSide};
    const int cell = index / (side * side);
    const int across = grid.width / side;
    return {view, grid, cell % across * side + index % side, cell / across * side + index / side % side};
}

}  // namespace

std::unique_ptr<Encoder> Encoder::load(const std::filesystem::path& path, const LoadSettings& settings,
                                       const Control& control) {
    const Sight sight = Sight::open(path);
    Devices devices(surveyHardware(settings, control), settings.plan);
    const EncoderRoom room({sight.description().graph, sight.description().mostPatches}, devices, settings.plan, 1);
    if (!room.fits()) fail(Fault::OutOfMemory, "The vision encoder needs more RAM than can be had.");
    return std::make_unique<Encoder>(sight, std::move(devices.all[room.device()].backend), control);
}

Encoder::Encoder(Sight sight, std::unique_ptr<Backend> backend, const Control& control) : sight_(std::move(sight)) {
    const EncoderDescription& encoder = sight_.description();
    for (const PatchInput& input : encoder.inputs) {
        tables_.push_back(input.table ? input.table->readFloats() : std::vector<float>());
    }
    sweep_ = std::make_unique<Sweep>(encoder.graph, encoder.mostPatches, std::move(backend), control);
}

Encoder::~Encoder() = default;

EncodedPicture Encoder::encode(const Picture& picture, Detail detail, const Control& control) const {
    const EncoderDescription& encoder = sight_.description();
    EncodedPicture encoded{sight_.layout(picture.size, detail)};
    const int cell = encoder.cellSide * encoder.cellSide;
    Progress progress{Progress::Phase::Encoding, 0, int64_t{encoded.layout.rows()} * cell * encoder.graph.headStage()};
    control.report(progress);
    const std::vector<Picture> views = encoder.views(picture, detail, control);
    encoded.rows.reserve(static_cast<size_t>(encoded.layout.rows()) * sight_.width());
    for (size_t view = 0; view < views.size(); ++view) {
        const auto fill = [&](Value value, int row, std::span<float> values) {
            const auto input = std::ranges::find(encoder.inputs, value, &PatchInput::value);
            input->fill(patchAt(views[view], encoder, row), tables_[input - encoder.inputs.begin()], values);
        };
        sweep_->run(encoded.layout.runs[view].rows * cell, fill, encoded.rows, control.stop, [&](int rows) {
            progress.done += rows;
            control.report(progress);
        });
    }
    if (!std::ranges::all_of(encoded.rows, [](float value) { return std::isfinite(value); })) {
        fail(Fault::Numerical,
             "The vision encoder's output is not finite. Its file may be damaged: download it again.");
    }
    return encoded;
}

}  // namespace dray
