#pragma once

#include <QObject>

#include "app/chat/model_slot.h"
#include "app/planning/planning.h"

namespace dray::app {

// Knows how the chosen model sees, from its headers until it is loaded.
class VisionCheck : public QObject {
    Q_OBJECT

public:
    VisionCheck(ModelSlot& slot, Planning planning);

    // Null while that is not known, as of a model that is not on this machine.
    const Vision* vision() const;
    // In tokens; zero while that is not known.
    int context() const;
    // For when projectors have come, or been chosen. A model that is loaded with another becomes outdated.
    void refresh();

signals:
    void changed();

private:
    bool loaded() const { return slot_.state() == ModelSlot::State::Ready && !slot_.outdated(); }
    void onSlotState();

    ModelSlot& slot_;
    Planning planning_;
    std::string model_;
    std::optional<Vision> expected_;
    std::stop_source check_;
    Worker worker_;
};

}  // namespace dray::app
