#pragma once

#include <QPointer>
#include <QQuickPaintedItem>

#include "ui/items/selection_area.h"
#include "ui/items/text_line.h"

namespace dray::ui {

// The text of one row or cell: styled spans, formulas and highlighted code, with no markup in between. When the text
// changes, only the lines that differ are laid out again.
class Passage : public QQuickItem {
    Q_OBJECT
    QML_ELEMENT
    Q_PROPERTY(QVariant spans MEMBER spans_ NOTIFY spansChanged)  // markdown::Spans, or a markdown::Listing
    Q_PROPERTY(QString text READ text NOTIFY spansChanged)
    Q_PROPERTY(int alignment MEMBER alignment_ NOTIFY lookChanged)
    // If set, lines wrap at this, and the implicit width is the longest one's.
    Q_PROPERTY(double maximumWidth MEMBER maximumWidth_ NOTIFY lookChanged)
    Q_PROPERTY(QFont font MEMBER font_ NOTIFY lookChanged)
    Q_PROPERTY(QFont codeFont MEMBER codeFont_ NOTIFY lookChanged)
    Q_PROPERTY(double lineHeight MEMBER lineHeight_ NOTIFY lookChanged)
    Q_PROPERTY(QColor color MEMBER color_ NOTIFY lookChanged)
    Q_PROPERTY(QColor linkColor MEMBER linkColor_ NOTIFY lookChanged)
    Q_PROPERTY(QColor codeBackground MEMBER codeBackground_ NOTIFY lookChanged)
    Q_PROPERTY(QColor selectionColor MEMBER selectionColor_ NOTIFY lookChanged)
    Q_PROPERTY(QStringList tones MEMBER tones_ NOTIFY lookChanged)
    // Where it lies in a selection: its row of the model, and its first character's place in that row's text.
    Q_PROPERTY(dray::ui::SelectionArea* selection MEMBER selection_ NOTIFY placeChanged)
    Q_PROPERTY(int row MEMBER row_ NOTIFY placeChanged)
    Q_PROPERTY(int start MEMBER start_ NOTIFY placeChanged)

public:
    explicit Passage(QQuickItem* parent = nullptr);
    ~Passage() override;

    QString text() const;
    int row() const { return row_; }
    // Of the row's text.
    int placeAt(QPointF point) const;
    QString linkAt(QPointF point) const;
    void showSelection();
    // Of its formulas, how many are drawn and not shown as their source.
    int drawnFormulas() const;

signals:
    void spansChanged();
    void lookChanged();
    void placeChanged();

protected:
    void componentComplete() override;
    void geometryChange(const QRectF& now, const QRectF& before) override;
    void itemChange(ItemChange change, const ItemChangeData& data) override;
    void updatePolish() override;
    void hoverMoveEvent(QHoverEvent* event) override;
    void hoverLeaveEvent(QHoverEvent* event) override;

private:
    class Canvas;

    struct Line {
        TextLine text;
        int start = 0;
        double top = 0;
    };

    void takeSpans();
    void takeLook();
    void askForFormulas();
    void layOut();
    void placeCanvas();
    void paint(QPainter& painter, const QRectF& clip) const;
    const Line* lineAt(double y) const;

    QVariant spans_;
    int alignment_ = Qt::AlignLeft;
    double maximumWidth_ = 0;
    QFont font_;
    QFont codeFont_;
    double lineHeight_ = 0;
    QColor color_;
    QColor linkColor_;
    QColor codeBackground_;
    QColor selectionColor_;
    QStringList tones_;
    QPointer<SelectionArea> selection_;
    int row_ = -1;
    int start_ = 0;

    TextStyle style_;
    markdown::Spans shown_;
    std::vector<Line> lines_;
    std::pair<int, int> selected_;
    DrawnFormulas formulas_;
    QSet<QString> asked_;
    QSet<QString> arrived_;  // since the last layout
    std::stop_source drawing_;
    std::stop_source colouring_;
    QQuickPaintedItem* canvas_;
    QMetaObject::Connection watchingFrames_;
};

}  // namespace dray::ui
