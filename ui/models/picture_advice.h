#pragma once

#include "ui/models/current_model.h"
#include "ui/models/draft_pictures.h"

namespace dray::ui {

// Why the model will not see the draft's pictures, or the conversation's, and up to two ways to mend that.
class PictureAdvice : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(QString message MEMBER message_ NOTIFY changed)  // empty if all is well
    Q_PROPERTY(QString remedy READ remedy NOTIFY changed)
    Q_PROPERTY(QString alternative READ alternative NOTIFY changed)

public:
    PictureAdvice(DraftPictures& draft, const app::VisionCheck& check, CurrentModel& model, const ModelList& models,
                  Preferences& preferences);

    QString remedy() const { return offers_.value(0).label; }
    QString alternative() const { return offers_.value(1).label; }
    // 0 is the remedy, and 1 the alternative.
    Q_INVOKABLE void take(int offer);

signals:
    void changed();
    void settingsNeeded();
    void repositoryNeeded(const QString& name);

private:
    struct Offer {
        QString label;
        std::function<void()> action;
    };

    void refresh();
    void adviseOnBlindness(const app::Vision& vision);
    void adviseOnCost(const app::Vision& vision, int room);
    void offerModel();
    void offerProjector(const app::Vision& vision);

    DraftPictures& draft_;
    const app::VisionCheck& check_;
    CurrentModel& model_;
    const ModelList& models_;
    Preferences& preferences_;
    QString message_;
    QList<Offer> offers_;
};

}  // namespace dray::ui
