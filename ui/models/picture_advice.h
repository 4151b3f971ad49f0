#pragma once

#include "ui/models/advice.h"
#include "ui/models/current_model.h"
#include "ui/models/draft_attachments.h"

namespace dray::ui {

// Why the model will not see the draft's pictures, or the conversation's, and up to two ways to mend that.
class PictureAdvice : public Advice {
    Q_OBJECT

public:
    PictureAdvice(DraftAttachments& draft, const app::VisionCheck& check, CurrentModel& model, const ModelList& models,
                  Preferences& preferences);

signals:
    void settingsNeeded();
    void repositoryNeeded(const QString& name);

private:
    void refresh();
    void adviseOnBlindness(const app::Vision& vision);
    void adviseOnCost(const app::Vision& vision, int room);
    void offerModel();
    void offerProjector(const app::Vision& vision);

    DraftAttachments& draft_;
    const app::VisionCheck& check_;
    CurrentModel& model_;
    const ModelList& models_;
    Preferences& preferences_;
};

}  // namespace dray::ui
