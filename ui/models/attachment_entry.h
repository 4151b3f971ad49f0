#pragma once

#include <QtQml/qqmlregistration.h>

#include "ui/models/wording.h"

namespace dray::ui {

// A picture or a document, of a message or a draft.
struct AttachmentEntry {
    Q_GADGET
    QML_VALUE_TYPE(attachmentEntry)
    Q_PROPERTY(QString hash MEMBER hash)
    Q_PROPERTY(QString name MEMBER name)
    Q_PROPERTY(bool picture MEMBER picture)
    Q_PROPERTY(int width MEMBER width)
    Q_PROPERTY(int height MEMBER height)
    Q_PROPERTY(QString detail MEMBER detail)
    Q_PROPERTY(double fraction MEMBER fraction)

public:
    QString hash;  // empty while it is being read
    QString name;
    bool picture = false;
    int width = 0;
    int height = 0;
    QString detail;        // its size or its cost
    double fraction = -1;  // of a picture's encoding, while that runs

    static AttachmentEntry of(const app::Part& part, const app::Vision* vision = nullptr) {
        const app::Attachment& file = part.attachment;
        const bool picture = part.kind == app::Part::Kind::Picture;
        return {.hash = QString::fromStdString(file.hash),
                .name = QString::fromStdString(file.name),
                .picture = picture,
                .width = file.size.width,
                .height = file.size.height,
                .detail = picture ? Wording::pictureCost(file, vision) : Wording::documentSize(part)};
    }

    bool operator==(const AttachmentEntry&) const = default;
};

}  // namespace dray::ui
