#pragma once

#include <QPainter>
#include <QTextLayout>
#include <memory>
#include <vector>

#include "ui/scripts/typesetter.h"

namespace dray::ui {

struct TextStyle {
    QFont font;
    QFont codeFont;
    double lineHeight = 0;  // the least; a formula may need more
    QColor color;
    QColor linkColor;
    QColor codeBackground;
    QList<QColor> tones;
    bool leftToRight = false;  // whatever its first letter is

    bool operator==(const TextStyle&) const = default;
};

using DrawnFormulas = QHash<QString, Formula>;  // by their source

// Spans with no newline, wrapped to a width. Places count the spans' characters, a formula's source included.
class TextLine {
public:
    TextLine(markdown::Spans spans, const TextStyle& style, const DrawnFormulas& formulas, double width);

    // Left stands for the side that the text starts at. A displayed formula by itself is centred.
    void align(Qt::Alignment alignment, double width);

    const markdown::Spans& spans() const { return spans_; }
    int length() const { return length_; }
    double height() const { return edges_.back(); }
    double naturalWidth() const { return naturalWidth_; }
    double baseline() const { return baselineOf(layout_->lineAt(0)); }

    int placeAt(QPointF point) const;
    QString linkAt(QPointF point) const;
    // What the characters between two places cover.
    QList<QRectF> areasOf(int from, int to) const;

    void paintCodeBackgrounds(QPainter& painter, const QColor& color) const;
    void paint(QPainter& painter, const QRectF& clip) const;

private:
    // In the layout, a formula is one clear letter with its width.
    struct Inset {
        int place = 0;
        int length = 0;
        int position = 0;  // in the layout's text
        QImage image;
        QRectF area;  // from the letter's origin on the baseline
    };

    void compose(const TextStyle& style, const DrawnFormulas& formulas, double width);
    void wrap(const TextStyle& style, double width);
    void releaseFontEngine() const;
    int positionOf(int place) const;
    static double baselineOf(const QTextLine& line) { return line.y() + line.ascent(); }

    markdown::Spans spans_;
    int length_ = 0;
    bool displayed_ = false;
    bool mixed_ = false;  // has right-to-left letters
    std::unique_ptr<QTextLayout> layout_ = std::make_unique<QTextLayout>();
    std::vector<Inset> insets_;
    std::vector<double> edges_;  // the top of each wrapped line, and the bottom of the last
    double naturalWidth_ = 0;
};

}  // namespace dray::ui
