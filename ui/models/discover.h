#pragma once

#include <QTimer>

#include "app/library/hub_browser.h"
#include "app/planning/planning.h"
#include "ui/models/model_list.h"
#include "ui/models/row_list.h"

namespace dray::ui {

// The catalogue, and after it the Hub's answer to the latest query.
class Discover : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(QString text MEMBER text_ NOTIFY queryChanged)
    Q_PROPERTY(int order MEMBER order_ NOTIFY queryChanged)  // a SearchQuery::Order
    Q_PROPERTY(bool vision MEMBER vision_ NOTIFY queryChanged)
    Q_PROPERTY(bool fitting MEMBER fitting_ NOTIFY queryChanged)
    Q_PROPERTY(dray::ui::RowList* entries READ entries CONSTANT)  // of ModelEntry
    Q_PROPERTY(dray::ui::ModelEntry best MEMBER best_ NOTIFY changed)
    Q_PROPERTY(bool more READ more NOTIFY changed)  // a further page can be asked for
    Q_PROPERTY(QString status READ status NOTIFY changed)
    Q_PROPERTY(QString problem MEMBER problem_ NOTIFY changed)

public:
    Discover(const ModelList& models, app::Planning planning);
    ~Discover() override;

    // Nothing is asked of the Hub before this.
    Q_INVOKABLE void enter();
    // Searches at once, and emits `named` if the text names one model.
    Q_INVOKABLE void submit();
    // The next page, or the one that failed.
    Q_INVOKABLE void fetchMore();

    RowList* entries() { return &entries_; }
    bool more() const;
    QString status() const;

signals:
    void queryChanged();
    void changed();
    void named(const QString& name);

private:
    void survey();
    uint64_t budget() const { return surveyedBudget_.value_or(app::weightBudget(models_.totalRam())); }
    void restart();
    void accept(const app::SearchPage& page);
    void refresh();
    QList<ModelEntry> catalogue() const;
    static ModelEntry entryOf(const app::SearchHit& hit);

    const ModelList& models_;
    const app::Planning planning_;
    std::optional<uint64_t> surveyedBudget_;  // with the GPUs
    const std::vector<app::CatalogueModel> catalogue_ = app::wholeCatalogue();
    QString text_;
    int order_ = static_cast<int>(app::SearchQuery::Order::Downloads);
    bool vision_ = false;
    bool fitting_ = false;
    std::vector<app::SearchHit> hits_;
    std::string next_;
    int emptyPages_ = 0;  // in a row
    bool searching_ = false;
    QString problem_;
    ModelEntry best_;
    RowList entries_;
    QTimer typing_;
    std::stop_source request_;
    std::stop_source survey_;
    app::Worker worker_;
    app::Worker surveyor_;
};

}  // namespace dray::ui
