#pragma once

#include <QtQml/qqmlregistration.h>

#include <QObject>

#include "ui/models/dial_scale.h"

namespace dray::ui {

// One setting on screen: a slider or a choice, and where its value comes from.
class Dial : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("SettingsForm has them")
    Q_PROPERTY(QString title READ title NOTIFY changed)
    Q_PROPERTY(QString value READ value NOTIFY changed)
    Q_PROPERTY(QString hint READ hint NOTIFY changed)
    Q_PROPERTY(QStringList labels READ labels NOTIFY changed)
    Q_PROPERTY(int steps READ steps NOTIFY changed)
    Q_PROPERTY(int position READ position NOTIFY changed)  // -1 in a choice that lacks the value
    Q_PROPERTY(bool shown READ shown NOTIFY changed)
    Q_PROPERTY(bool own READ own NOTIFY changed)                 // set here, and not inherited
    Q_PROPERTY(QString resetName READ resetName NOTIFY changed)  // empty if there is nothing to reset

public:
    void show(DialScale scale, std::optional<int64_t> own, int64_t inherited);

    Q_INVOKABLE void moveTo(int position);
    // From its own value to the inherited one, and from an inherited one to automatic.
    Q_INVOKABLE void reset();

    QString title() const { return scale_.title; }
    QString value() const;
    QString hint() const { return scale_.hint; }
    QStringList labels() const { return scale_.labels; }
    int steps() const { return static_cast<int>(scale_.steps.size()); }
    int position() const;
    bool shown() const { return scale_.shown; }
    bool own() const { return own_.has_value(); }
    QString resetName() const;

signals:
    void changed();
    void edited(std::optional<int64_t> own);

private:
    int64_t effective() const { return own_.value_or(inherited_); }

    DialScale scale_;
    std::optional<int64_t> own_;
    int64_t inherited_ = app::kAutomatic;
};

}  // namespace dray::ui
