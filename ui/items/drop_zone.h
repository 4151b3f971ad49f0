#pragma once

#include <QQuickItem>

#include "ui/models/draft_attachments.h"

namespace dray::ui {

// Takes drops. Unlike DropArea, it can read a picture that is no file.
class DropZone : public QQuickItem {
    Q_OBJECT
    QML_ELEMENT
    Q_PROPERTY(dray::ui::DraftAttachments* draft MEMBER draft_ REQUIRED)
    Q_PROPERTY(bool collects MEMBER collects_ NOTIFY changed)  // all that does not seem a picture goes to `collected`
    Q_PROPERTY(bool hovered MEMBER hovered_ NOTIFY changed)
    Q_PROPERTY(bool picture MEMBER picture_ NOTIFY changed)  // is what hovers, by the look of it

public:
    explicit DropZone(QQuickItem* parent = nullptr) : QQuickItem(parent) { setFlag(ItemAcceptsDrops); }

signals:
    void changed();
    void collected(const QVariantList& urls);
    void drafted();

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dragMoveEvent(QDragMoveEvent* event) override;
    void dragLeaveEvent(QDragLeaveEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    DraftAttachments* draft_ = nullptr;
    bool collects_ = false;
    bool hovered_ = false;
    bool picture_ = false;
};

}  // namespace dray::ui
