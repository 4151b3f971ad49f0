#include "ui/items/selection_area.h"

#include <QClipboard>
#include <QDesktopServices>
#include <QGuiApplication>
#include <QStyleHints>
#include <algorithm>

#include "ui/items/passage.h"

namespace dray::ui {
namespace {

double distanceOutside(double value, double low, double high) {
    return value - std::clamp(value, low, std::max(low, high));
}

bool areApart(QPointF a, QPointF b) { return (a - b).manhattanLength() > 3; }

}  // namespace

SelectionArea::SelectionArea(QQuickItem* parent) : QQuickItem(parent) {
    setAcceptedMouseButtons(Qt::LeftButton);
    scrolling_.setInterval(16);
    connect(&scrolling_, &QTimer::timeout, this, [this] {
        emit scrollRequested(overshoot() / 2);
        extend();
    });
}

void SelectionArea::setModel(QAbstractItemModel* model) {
    selection_.setModel(model);
    if (model != nullptr)
        connect(model, &QAbstractItemModel::rowsRemoved, this, &SelectionArea::changed, Qt::QueuedConnection);
    emit modelChanged();
}

void SelectionArea::enlist(Passage* passage) {
    passages_ << passage;
    connect(this, &SelectionArea::changed, passage, &Passage::showSelection);
    connect(passage, &QObject::destroyed, this, [this, passage] { passages_.remove(passage); });
}

void SelectionArea::hover(const QString& link, QPointF inScene) {
    if (std::exchange(hoveredLink_, link) == link) return;
    hoveredAt_ = mapFromScene(inScene);
    emit hovered();
}

void SelectionArea::copyCode(int row) const {
    QGuiApplication::clipboard()->setText(selection_.rowAt(row).listing.code);
}

Passage* SelectionArea::nearest(QPointF inScene) const {
    Passage* best = nullptr;
    std::pair<double, double> least;
    for (Passage* passage : passages_) {
        if (passage->row() < 0 || passage->window() == nullptr || !passage->isVisible()) continue;
        const QPointF point = passage->mapFromScene(inScene);
        const std::pair distance(
            std::abs(distanceOutside(point.y(), 0, passage->parentItem()->height() - passage->y())),
            std::abs(distanceOutside(point.x(), 0, passage->width())));
        if (best != nullptr && distance >= least) continue;
        best = passage;
        least = distance;
    }
    return best;
}

std::optional<TextSelection::Place> SelectionArea::placeAt(QPointF inScene) const {
    const Passage* passage = nearest(inScene);
    if (passage == nullptr) return std::nullopt;
    return TextSelection::Place{passage->row(), passage->placeAt(passage->mapFromScene(inScene))};
}

double SelectionArea::overshoot() const {
    constexpr double kEdge = 8;  // in a maximised window there may be no room beyond it
    if (viewport_ == nullptr) return 0;
    return distanceOutside(viewport_->mapFromScene(pointer_).y(), kEdge, viewport_->height() - kEdge);
}

void SelectionArea::extend() {
    if (const auto place = placeAt(pointer_ - QPointF(0, overshoot()))) selection_.extendTo(*place);
    if (!selection_.empty()) forceActiveFocus(Qt::MouseFocusReason);
    emit changed();
}

void SelectionArea::mousePressEvent(QMouseEvent* event) {
    const bool third = event->timestamp() < tripleClickUntil_ && !areApart(pressedAt_, event->scenePosition());
    pressedAt_ = pointer_ = event->scenePosition();
    dragging_ = false;
    setKeepMouseGrab(event->deviceType() != QInputDevice::DeviceType::TouchScreen);  // a finger scrolls
    const Passage* passage = nearest(pointer_);
    if (passage == nullptr) return;
    if (passage->contains(passage->mapFromScene(pointer_))) forceActiveFocus(Qt::MouseFocusReason);
    if (third) {
        selection_.selectLine(*placeAt(pointer_));
        emit changed();
        return;
    }
    if (!event->modifiers().testFlag(Qt::ShiftModifier)) selection_.clear();
    extend();
}

void SelectionArea::mouseDoubleClickEvent(QMouseEvent* event) {
    tripleClickUntil_ = event->timestamp() + QGuiApplication::styleHints()->mouseDoubleClickInterval();
    if (const auto place = placeAt(pointer_); place && hasActiveFocus()) selection_.selectWord(*place);
    emit changed();
}

void SelectionArea::mouseMoveEvent(QMouseEvent* event) {
    pointer_ = event->scenePosition();
    if (!keepMouseGrab() || (!dragging_ && !areApart(pressedAt_, pointer_))) return;
    if (!std::exchange(dragging_, true)) emit dragged();
    extend();
    if (overshoot() == 0) {
        scrolling_.stop();
    } else if (!scrolling_.isActive()) {
        scrolling_.start();
    }
}

void SelectionArea::mouseReleaseEvent(QMouseEvent*) {
    scrolling_.stop();
    QClipboard* clipboard = QGuiApplication::clipboard();
    if (!selection_.empty()) {
        if (clipboard->supportsSelection()) clipboard->setText(selection_.text(), QClipboard::Selection);
    } else if (const Passage* passage = dragging_ ? nullptr : nearest(pointer_)) {
        if (const QString link = passage->linkAt(passage->mapFromScene(pointer_)); !link.isEmpty())
            QDesktopServices::openUrl(link);
    }
}

void SelectionArea::mouseUngrabEvent() { scrolling_.stop(); }

void SelectionArea::keyPressEvent(QKeyEvent* event) {
    if (event->matches(QKeySequence::SelectAll)) {
        selection_.selectAll();
        emit changed();
    } else if (event->matches(QKeySequence::Copy) && !selection_.empty()) {
        QGuiApplication::clipboard()->setText(selection_.text());
    } else {
        event->ignore();
    }
}

void SelectionArea::focusInEvent(QFocusEvent* event) {
    QQuickItem::focusInEvent(event);
    visualFocus_ = event->reason() == Qt::TabFocusReason || event->reason() == Qt::BacktabFocusReason;
    emit visualFocusChanged();
}

void SelectionArea::focusOutEvent(QFocusEvent* event) {
    QQuickItem::focusOutEvent(event);
    visualFocus_ = false;
    emit visualFocusChanged();
    if (event->reason() == Qt::ActiveWindowFocusReason || event->reason() == Qt::PopupFocusReason) return;
    selection_.clear();
    emit changed();
}

}  // namespace dray::ui
