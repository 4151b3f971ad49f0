#include "ui/items/drop_zone.h"

#include <QMimeData>

namespace dray::ui {
namespace {

// Never as a move, after which a file manager would delete the original.
void acceptAsCopy(QDropEvent& event) {
    event.setDropAction(Qt::CopyAction);
    event.accept();
}

}  // namespace

void DropZone::dragEnterEvent(QDragEnterEvent* event) {
    hovered_ = Offering::hasAny(*event->mimeData());
    picture_ = Offering::seemsPicture(*event->mimeData());
    dragMoveEvent(event);
    emit changed();
}

void DropZone::dragMoveEvent(QDragMoveEvent* event) {
    if (hovered_) {
        acceptAsCopy(*event);
    } else {
        event->ignore();
    }
}

void DropZone::dragLeaveEvent(QDragLeaveEvent*) {
    hovered_ = false;
    emit changed();
}

void DropZone::dropEvent(QDropEvent* event) {
    dragLeaveEvent(nullptr);
    acceptAsCopy(*event);
    if (collects_ && !picture_) {
        const QList<QUrl> urls = event->mimeData()->urls();
        emit collected({urls.begin(), urls.end()});
        return;
    }
    draft_->add(Offering::of(*event->mimeData()));
    emit drafted();
}

}  // namespace dray::ui
