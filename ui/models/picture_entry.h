#pragma once

#include <QtQml/qqmlregistration.h>

#include <QString>

#include "app/history/conversation.h"

namespace dray::ui {

// A picture of a message or a draft.
struct PictureEntry {
    Q_GADGET
    QML_VALUE_TYPE(pictureEntry)
    Q_PROPERTY(QString hash MEMBER hash)
    Q_PROPERTY(QString name MEMBER name)
    Q_PROPERTY(int width MEMBER width)
    Q_PROPERTY(int height MEMBER height)
    Q_PROPERTY(QString detail MEMBER detail)
    Q_PROPERTY(double fraction MEMBER fraction)

public:
    QString hash;  // empty while it is being read
    QString name;
    int width = 0;
    int height = 0;
    QString detail;        // in a draft, the size that the model sees and its cost
    double fraction = -1;  // of its encoding, while that runs

    static PictureEntry of(const app::Attachment& picture) {
        return {QString::fromStdString(picture.hash), QString::fromStdString(picture.name), picture.size.width,
                picture.size.height};
    }

    bool operator==(const PictureEntry&) const = default;
};

}  // namespace dray::ui
