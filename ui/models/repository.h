#pragma once

#include "app/chat/model_slot.h"
#include "app/planning/planning.h"
#include "ui/models/model_card.h"
#include "ui/models/offer_entry.h"

namespace dray::ui {

// The page of one model on the Hub. Its verdicts fill in as the headers arrive.
class Repository : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(QString name MEMBER name_ NOTIFY changed)  // as it was opened; empty if none is
    Q_PROPERTY(QString title READ title NOTIFY changed)
    Q_PROPERTY(QString facts READ facts NOTIFY changed)
    Q_PROPERTY(QString url READ url NOTIFY changed)
    Q_PROPERTY(bool gated READ gated NOTIFY changed)
    Q_PROPERTY(bool vision READ vision NOTIFY changed)
    Q_PROPERTY(QString problem MEMBER problem_ NOTIFY changed)
    Q_PROPERTY(dray::ui::RowList* offers READ offers CONSTANT)  // of OfferEntry
    Q_PROPERTY(int hiddenOffers READ hiddenOffers NOTIFY changed)
    Q_PROPERTY(dray::ui::ModelCard* card READ card CONSTANT)

public:
    Repository(DownloadList& downloads, const Preferences& preferences, const app::ModelSlot& slot,
               app::Planning planning);
    ~Repository() override;

    // A Hub name or a URL.
    Q_INVOKABLE void open(const QString& name);
    Q_INVOKABLE void reload();
    Q_INVOKABLE void showAll();
    // Does what an offer's button says.
    Q_INVOKABLE void act(const QString& offer);
    // Looks again at which files are on this machine.
    void checkHoldings();

    QString title() const;
    QString facts() const;
    QString url() const { return QString::fromStdString(page_.url); }
    bool gated() const { return page_.gated; }
    bool vision() const;
    RowList* offers() { return &offers_; }
    int hiddenOffers() const { return static_cast<int>(page_.offers.size() - shown_.size()); }
    ModelCard* card() { return &card_; }

signals:
    void changed();
    void opened();
    void useRequested(const QString& name);
    void downloadsNeeded();

private:
    struct Reading {
        app::RepositoryPage page;
        QVariantList card;
    };

    void accept(const Reading& reading);
    void chooseShown();
    void judgeAll();
    void acceptVerdict(size_t offer, const app::Verdict& verdict);
    void showProblem(const app::Failure& failure);
    void refresh();

    DownloadList& downloads_;
    const Preferences& preferences_;
    const app::ModelSlot& slot_;
    const app::Planning planning_;
    QString name_;
    QString problem_;
    app::RepositoryPage page_;
    std::vector<std::optional<app::Verdict>> verdicts_;
    std::optional<size_t> recommended_;
    std::vector<size_t> shown_;  // of the offers
    RowList offers_;
    ModelCard card_;
    std::stop_source visit_;
    app::Worker network_;
    app::Worker disk_;
};

}  // namespace dray::ui
