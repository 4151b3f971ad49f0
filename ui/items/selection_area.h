#pragma once

#include <QQuickItem>
#include <QTimer>

#include "ui/models/text_selection.h"

namespace dray::ui {

class Passage;

// Lies beneath the rows of a model, and takes the mouse and the keys for their passages: it selects across them,
// copies, and opens links. It holds the mouse itself, so the row in which a drag began may be destroyed.
class SelectionArea : public QQuickItem {
    Q_OBJECT
    QML_ELEMENT
    Q_PROPERTY(QAbstractItemModel* model READ model WRITE setModel NOTIFY modelChanged)
    Q_PROPERTY(QQuickItem* viewport MEMBER viewport_ NOTIFY viewportChanged)  // a drag past its edges scrolls
    Q_PROPERTY(QString hoveredLink MEMBER hoveredLink_ NOTIFY hovered)
    Q_PROPERTY(QPointF hoveredAt MEMBER hoveredAt_ NOTIFY hovered)
    Q_PROPERTY(bool visualFocus MEMBER visualFocus_ NOTIFY visualFocusChanged)

public:
    explicit SelectionArea(QQuickItem* parent = nullptr);

    QAbstractItemModel* model() const { return selection_.model(); }
    void setModel(QAbstractItemModel* model);

    void enlist(Passage* passage);
    std::pair<int, int> rangeIn(int row) const { return selection_.rangeIn(row); }
    void hover(const QString& link, QPointF inScene);

    // All of the block that the row is a piece of.
    Q_INVOKABLE void copyCode(int row) const;

signals:
    void modelChanged();
    void viewportChanged();
    void hovered();
    void visualFocusChanged();
    void changed();
    void dragged();
    void scrollRequested(double pixels);

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseUngrabEvent() override;
    void keyPressEvent(QKeyEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    Passage* nearest(QPointF inScene) const;
    std::optional<TextSelection::Place> placeAt(QPointF inScene) const;
    double overshoot() const;
    void extend();

    TextSelection selection_;
    QQuickItem* viewport_ = nullptr;
    QSet<Passage*> passages_;
    QString hoveredLink_;
    QPointF hoveredAt_;
    bool visualFocus_ = false;
    QPointF pressedAt_;  // these two in the scene
    QPointF pointer_;
    bool dragging_ = false;
    quint64 tripleClickUntil_ = 0;
    QTimer scrolling_;
};

}  // namespace dray::ui
