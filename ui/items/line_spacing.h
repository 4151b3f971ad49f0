#pragma once

#include <QObject>
#include <QQuickTextDocument>

namespace dray::ui {

// Gives a TextEdit's lines a height, for which it has no property.
class LineSpacing : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_SINGLETON

public:
    using QObject::QObject;

    Q_INVOKABLE void write(QQuickTextDocument* document, const QString& text, double lineHeight) const;
};

}  // namespace dray::ui
