#include "app/planning/vision_check.h"

#include "app/library/resolve.h"

namespace dray::app {

VisionCheck::VisionCheck(ModelSlot& slot, Planning planning) : slot_(slot), planning_(std::move(planning)) {
    connect(&slot, &ModelSlot::stateChanged, this, &VisionCheck::onSlotState);
    connect(&slot, &ModelSlot::settingsChanged, this, &VisionCheck::changed);
    onSlotState();
}

const Vision* VisionCheck::vision() const {
    if (loaded()) return &slot_.model().vision;
    return expected_ && model_ == slot_.name() ? &*expected_ : nullptr;
}

int VisionCheck::context() const {
    return loaded() ? slot_.model().plan.context
                    : static_cast<int>(std::max<int64_t>(0, slot_.settings()[Knob::Context]));
}

void VisionCheck::onSlotState() {
    if (model_ != slot_.name()) expected_.reset();
    if (!expected_) refresh();
    emit changed();
}

void VisionCheck::refresh() {
    std::exchange(check_, {}).request_stop();
    model_ = slot_.name();
    if (model_.empty()) return;
    worker_.runUnless(
        check_.get_token(),
        [this, model = model_] {
            const auto path = findModel(model);
            return path ? std::optional(planning_.vision(*path)) : std::nullopt;
        },
        [this](const std::optional<Vision>& vision) {
            expected_ = vision;
            if (vision && loaded() && vision->projector != slot_.model().vision.projector) slot_.markOutdated();
            emit changed();
        },
        [](const Failure&) {});  // loading will explain
}

}  // namespace dray::app
