#include "ui/items/text_line.h"

#include <private/qtextengine_p.h>

#include <QFontMetricsF>
#include <QGlyphRun>
#include <algorithm>
#include <cmath>

namespace dray::ui {
namespace {

using markdown::Span;

constexpr QChar kInsetLetter = u'l';

QTextCharFormat formatOf(const Span& span, const TextStyle& style) {
    QTextCharFormat format;
    if ((span.style & (Span::Code | Span::Math)) != 0)
        format.setFont(style.codeFont, QTextCharFormat::FontPropertiesSpecifiedOnly);
    if ((span.style & Span::Bold) != 0) format.setFontWeight(QFont::DemiBold);
    if ((span.style & Span::Italic) != 0) format.setFontItalic(true);
    if ((span.style & Span::Struck) != 0) format.setFontStrikeOut(true);
    if (span.tone > 0) format.setForeground(style.tones.value(span.tone - 1, style.color));
    if (!span.link.isEmpty()) {
        format.setForeground(style.linkColor);
        format.setFontUnderline(true);
    }
    return format;
}

QTextCharFormat gapOf(double width, const QFont& font) {
    QTextCharFormat format;
    format.setForeground(Qt::transparent);
    format.setFontLetterSpacingType(QFont::AbsoluteSpacing);
    format.setFontLetterSpacing(width - QFontMetricsF(font).horizontalAdvance(kInsetLetter));
    return format;
}

}  // namespace

TextLine::TextLine(markdown::Spans spans, const TextStyle& style, const DrawnFormulas& formulas, double width)
    : spans_(std::move(spans)) {
    compose(style, formulas, width);
    wrap(style, width);
    releaseFontEngine();
}

// A layout holds on to the font engine that it used last. That belongs to one thread, and with a GPU, lines are painted
// on another than the one that lays them out. Qt has no public way to drop it and keep the lines.
void TextLine::releaseFontEngine() const { layout_->engine()->resetFontEngineCache(); }

void TextLine::compose(const TextStyle& style, const DrawnFormulas& formulas, double width) {
    QString text;
    QString words;  // without the formulas
    QList<QTextLayout::FormatRange> formats;
    for (const Span& span : std::as_const(spans_)) {
        const bool math = (span.style & Span::Math) != 0;
        const int position = static_cast<int>(text.size());
        const int length = static_cast<int>(span.text.size());
        if (const Formula formula = math ? formulas.value(span.text) : Formula(); !formula.image.isNull()) {
            const QSizeF size = formula.image.deviceIndependentSize();
            const double scale = std::min(1.0, width / size.width());
            insets_.push_back({length_, length, position, formula.image, {{0, -formula.ascent * scale}, size * scale}});
            formats.append({position, 1, gapOf(size.width() * scale, style.font)});
            text += kInsetLetter;
        } else {
            if (const auto format = formatOf(span, style); !format.isEmpty())
                formats.append({position, length, format});
            text += span.text;
        }
        if (!math) words += span.text;
        displayed_ |= (span.style & Span::Displayed) != 0;
        length_ += length;
    }
    displayed_ &= insets_.size() == 1 && words.trimmed().size() <= 1;  // a full stop may follow it
    mixed_ = std::any_of(text.cbegin(), text.cend(),
                         [](QChar c) { return c.direction() == QChar::DirR || c.direction() == QChar::DirAL; });

    QTextOption option(Qt::AlignLeft | Qt::AlignAbsolute);
    option.setTextDirection(!style.leftToRight && words.isRightToLeft() ? Qt::RightToLeft : Qt::LeftToRight);
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    option.setUseDesignMetrics(true);
    option.setTabStopDistance(4 * QFontMetricsF(style.codeFont).horizontalAdvance(' '));
    layout_->setTextOption(option);
    layout_->setFont(style.font);
    layout_->setText(text.replace('\r', ' ').replace('\n', QChar::LineSeparator));  // as a formula's source may have
    layout_->setFormats(formats);
    layout_->setCacheEnabled(true);
}

void TextLine::wrap(const TextStyle& style, double width) {
    const QFontMetricsF metrics(style.font);
    const double leastAbove = (style.lineHeight + metrics.ascent() - metrics.descent()) / 2;
    const double margin = displayed_ ? style.lineHeight / 4 : 1;
    auto inset = insets_.begin();
    edges_ = {0};
    layout_->beginLayout();
    for (QTextLine line = layout_->createLine(); line.isValid(); line = layout_->createLine()) {
        line.setLineWidth(width);
        double above = std::round(leastAbove);
        double below = style.lineHeight - above;
        for (; inset != insets_.end() && inset->position < line.textStart() + line.textLength(); ++inset) {
            above = std::max(above, std::ceil(margin - inset->area.top()));
            below = std::max(below, std::ceil(margin + inset->area.bottom()));
        }
        line.setPosition({0, edges_.back() + above - line.ascent()});
        edges_.push_back(edges_.back() + above + below);
        naturalWidth_ = std::max(naturalWidth_, line.naturalTextWidth());
    }
    layout_->endLayout();
}

void TextLine::align(Qt::Alignment alignment, double width) {
    double share = layout_->textOption().textDirection() == Qt::RightToLeft ? 1 : 0;
    if (alignment.testFlag(Qt::AlignRight)) share = 1;
    if (alignment.testFlag(Qt::AlignHCenter) || displayed_) share = 0.5;
    for (int i = 0; i < layout_->lineCount(); ++i) {
        QTextLine line = layout_->lineAt(i);
        line.setPosition({std::floor(share * (width - line.naturalTextWidth())), line.y()});
    }
}

int TextLine::positionOf(int place) const {
    int hidden = 0;
    for (const Inset& inset : insets_) hidden += std::clamp(place - inset.place - 1, 0, inset.length - 1);
    return place - hidden;
}

int TextLine::placeAt(QPointF point) const {
    const auto below = std::upper_bound(edges_.begin() + 1, edges_.end() - 1, point.y());
    const int position = layout_->lineAt(static_cast<int>(below - edges_.begin() - 1)).xToCursor(point.x());
    releaseFontEngine();
    int place = position;
    for (const Inset& inset : insets_) place += inset.position < position ? inset.length - 1 : 0;
    return place;
}

QString TextLine::linkAt(QPointF point) const {
    int place = 0;
    for (const Span& span : spans_) {
        const int from = std::exchange(place, place + static_cast<int>(span.text.size()));
        if (span.link.isEmpty()) continue;
        for (const QRectF& area : areasOf(from, place)) {
            if (area.contains(point)) return span.link;
        }
    }
    return {};
}

QList<QRectF> TextLine::areasOf(int from, int to) const {
    const int first = positionOf(from);
    const int last = positionOf(to);
    QList<QRectF> areas;
    for (int i = 0; i < layout_->lineCount(); ++i) {
        const QTextLine line = layout_->lineAt(i);
        const int start = std::max(first, line.textStart());
        const int end = std::min(last, line.textStart() + line.textLength());
        if (start >= end) continue;
        const auto add = [&](double left, double right) {
            areas.append({QPointF(left, edges_[i]), QPointF(right, edges_[i + 1])});
        };
        if (mixed_) {
            for (const QGlyphRun& run : line.glyphRuns(start, end - start))
                add(run.boundingRect().left(), run.boundingRect().right());
        } else {
            add(line.cursorToX(start), line.cursorToX(end));
        }
    }
    releaseFontEngine();
    return areas;
}

void TextLine::paintCodeBackgrounds(QPainter& painter, const QColor& color) const {
    const double size = layout_->font().pixelSize();
    int place = 0;
    for (const Span& span : spans_) {
        const int from = std::exchange(place, place + static_cast<int>(span.text.size()));
        if ((span.style & Span::Code) == 0) continue;
        for (const QRectF& area : areasOf(from, place)) {
            const auto index = std::lower_bound(edges_.begin(), edges_.end(), area.top()) - edges_.begin();
            const double top = baselineOf(layout_->lineAt(static_cast<int>(index))) - size + 1;
            painter.setPen(Qt::NoPen);
            painter.setBrush(color);
            painter.drawRoundedRect(QRectF(area.left() - 2, top, area.width() + 4, std::round(size * 1.25)), 4, 4);
        }
    }
}

void TextLine::paint(QPainter& painter, const QRectF& clip) const {
    layout_->draw(&painter, {}, {}, clip);
    for (const Inset& inset : insets_) {
        const QTextLine line = layout_->lineForTextPosition(inset.position);
        const double left =
            std::min(line.cursorToX(inset.position), line.cursorToX(inset.position, QTextLine::Trailing));
        // On whole pixels of the screen, so that it is not resampled.
        const QTransform toScreen = painter.deviceTransform();
        QRectF area = inset.area.translated(left, baselineOf(line));
        area.moveTopLeft(toScreen.inverted().map(QPointF(toScreen.map(area.topLeft()).toPoint())));
        painter.drawImage(area, inset.image);
    }
    releaseFontEngine();
}

}  // namespace dray::ui
