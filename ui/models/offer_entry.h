#pragma once

#include <QCoreApplication>

#include "app/library/hub_browser.h"
#include "ui/models/download_list.h"

namespace dray::ui {

// A quantisation's row on a model's page.
struct OfferEntry {
    Q_GADGET
    QML_VALUE_TYPE(offerEntry)
    Q_PROPERTY(QString name MEMBER name)
    Q_PROPERTY(QString label MEMBER label)
    Q_PROPERTY(QString size MEMBER size)
    Q_PROPERTY(QList<double> shares MEMBER shares)
    Q_PROPERTY(QString verdict MEMBER verdict)
    Q_PROPERTY(bool hopeless MEMBER hopeless)
    Q_PROPERTY(QString state MEMBER state)
    Q_PROPERTY(QString verb MEMBER verb)
    Q_PROPERTY(bool queued MEMBER queued)
    Q_PROPERTY(bool recommended MEMBER recommended)

public:
    enum class Action { None, Download, Pause, Use, ChooseDrive, ShowFailure };

    static OfferEntry of(const app::Offer& offer, const std::optional<app::Verdict>& judged,
                         const DownloadList& downloads);

    QString name;
    QString label;
    QString size;
    QList<double> shares;
    QString verdict;
    bool hopeless = false;
    QString state;  // of its files and its download
    Action action = Action::None;
    QString verb;
    bool queued = false;
    bool recommended = false;

    bool operator==(const OfferEntry&) const = default;

private:
    void describeVerdict(const app::Verdict& judged);
    void describeFiles(const app::Offer& offer, const DownloadList& downloads);
    void offerTo(Action next, const QString& button, const QString& why);

    Q_DECLARE_TR_FUNCTIONS(OfferEntry)
};

}  // namespace dray::ui
