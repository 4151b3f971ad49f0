#pragma once

#include <QtQml/qqmlregistration.h>

#include <QObject>
#include <functional>

namespace dray::ui {

// A button on a banner.
struct Offer {
    QString label;
    std::function<void()> action;
};

inline QStringList labelsOf(const QList<Offer>& offers) {
    QStringList labels;
    for (const Offer& offer : offers) labels << offer.label;
    return labels;
}

// By value, since an action may replace the offers.
inline void accept(Offer offer) {
    if (const auto action = std::move(offer.action)) action();
}

// A warning about the draft, and the ways to mend its cause.
class Advice : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has them")
    Q_PROPERTY(QString message READ message NOTIFY changed)  // empty if all is well
    Q_PROPERTY(QStringList offers READ offers NOTIFY changed)

public:
    QString message() const { return message_; }
    QStringList offers() const { return labelsOf(offers_); }
    Q_INVOKABLE void take(int offer) { accept(offers_.value(offer)); }

signals:
    void changed();

protected:
    void advise(const QString& message) {
        message_ = message;
        offers_.clear();
    }
    void offer(const QString& label, const std::function<void()>& action) { offers_ << Offer{label, action}; }

private:
    QString message_;
    QList<Offer> offers_;
};

}  // namespace dray::ui
