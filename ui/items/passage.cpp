#include "ui/items/passage.h"

#include <QCursor>
#include <QQuickWindow>
#include <algorithm>
#include <cmath>

#include "ui/scripts/highlighter.h"

namespace dray::ui {
namespace {

using markdown::Span;
using markdown::Spans;

bool isFormula(const Span& span) { return (span.style & Span::Math) != 0; }

QList<Spans> linesOf(const Spans& spans) {
    QList<Spans> lines(1);
    for (const Span& span : spans) {
        bool first = true;
        for (const QString& part : isFormula(span) ? QStringList(span.text) : span.text.split('\n')) {
            if (!std::exchange(first, false)) lines.append(Spans());
            if (!part.isEmpty()) lines.last().append({part, span.style, span.link, span.tone});
        }
    }
    return lines;
}

// Growing code keeps its colours while the new ones are on their way.
Spans lengthened(Spans coloured, const QString& text) {
    const QString before = markdown::plainText(coloured);
    if (!text.startsWith(before)) return {{text}};
    return coloured << Span{text.mid(before.size())};
}

void renew(std::stop_source& source) { std::exchange(source, {}).request_stop(); }

}  // namespace

// The pixels: all of a short passage, and of a tall one the part that is near the window.
class Passage::Canvas : public QQuickPaintedItem {
public:
    explicit Canvas(Passage* passage) : QQuickPaintedItem(passage) { setSmooth(false); }

    void paint(QPainter* painter) override {
        painter->translate(-position());
        static_cast<const Passage*>(parentItem())->paint(*painter, {position(), size()});
    }
};

Passage::Passage(QQuickItem* parent) : QQuickItem(parent), canvas_(new Canvas(this)) {
    setAcceptHoverEvents(true);
    setCursor(Qt::IBeamCursor);
}

Passage::~Passage() {
    drawing_.request_stop();
    colouring_.request_stop();
}

void Passage::componentComplete() {
    QQuickItem::componentComplete();
    connect(this, &Passage::spansChanged, this, &Passage::takeSpans);
    connect(this, &Passage::lookChanged, this, &Passage::takeLook);
    connect(this, &Passage::placeChanged, this, &Passage::showSelection);
    if (selection_ != nullptr) selection_->enlist(this);
    takeLook();
}

QString Passage::text() const {
    if (spans_.canConvert<markdown::Listing>()) return spans_.value<markdown::Listing>().text();
    return markdown::plainText(spans_.value<Spans>());
}

int Passage::drawnFormulas() const {
    return static_cast<int>(std::count_if(shown_.begin(), shown_.end(), [this](const Span& span) {
        return isFormula(span) && !formulas_.value(span.text).image.isNull();
    }));
}

void Passage::takeLook() {
    style_ = {font_, codeFont_, lineHeight_, color_, linkColor_, codeBackground_};
    for (const QString& tone : std::as_const(tones_)) style_.tones << QColor(tone);
    for (QFont* font : {&style_.font, &style_.codeFont}) font->setHintingPreference(QFont::PreferVerticalHinting);
    lines_.clear();
    asked_.clear();
    renew(drawing_);
    takeSpans();
}

void Passage::takeSpans() {
    renew(colouring_);
    style_.leftToRight = spans_.canConvert<markdown::Listing>();
    if (style_.leftToRight) {
        const auto listing = spans_.value<markdown::Listing>();
        shown_ = lengthened(shown_, listing.text());
        serviceFor<Highlighter>(this).colour(listing, colouring_.get_token(), [this](const Spans& coloured) {
            shown_ = coloured;
            polish();
        });
    } else {
        shown_ = spans_.value<Spans>();
        askForFormulas();
    }
    layOut();
}

void Passage::askForFormulas() {
    const Typesetter::Look look{static_cast<double>(font_.pixelSize()),
                                window() != nullptr ? window()->effectiveDevicePixelRatio() : 1, color_.rgb()};
    for (const Span& span : std::as_const(shown_)) {
        if (!isFormula(span) || asked_.contains(span.text)) continue;
        asked_ << span.text;
        serviceFor<Typesetter>(this).draw(span, look, drawing_.get_token(), [this, span](const Formula& formula) {
            formulas_[span.text] = formula;
            arrived_ << span.text;
            polish();
        });
    }
}

void Passage::layOut() {
    const double room = maximumWidth_ > 0 ? maximumWidth_ : width();
    if (room <= 0) return;
    const auto hasArrived = [this](const Span& span) { return isFormula(span) && arrived_.contains(span.text); };
    std::vector<Line> before = std::exchange(lines_, {});
    int start = 0;
    double top = 0;
    double widest = 0;
    for (const Spans& spans : linesOf(shown_)) {
        const size_t i = lines_.size();
        const bool kept =
            i < before.size() && before[i].text.spans() == spans && std::ranges::none_of(spans, hasArrived);
        lines_.push_back({kept ? std::move(before[i].text) : TextLine(spans, style_, formulas_, room), start, top});
        start += lines_.back().text.length() + 1;
        top += lines_.back().text.height();
        widest = std::max(widest, std::ceil(lines_.back().text.naturalWidth()));
    }
    arrived_.clear();
    for (Line& line : lines_) line.text.align(Qt::Alignment::fromInt(alignment_), maximumWidth_ > 0 ? widest : room);
    setBaselineOffset(lines_.front().text.baseline());
    setImplicitSize(widest, top);
    placeCanvas();
    showSelection();
    canvas_->update();
}

void Passage::placeCanvas() {
    constexpr double kBand = 256;
    constexpr double kBleed = 4;  // for overhanging letters. Sizes in such steps are whole pixels at usual ratios
    const auto roundedUp = [](double length, double step) { return std::ceil(length / step) * step; };
    double top = 0;
    double bottom = roundedUp(implicitHeight(), kBleed);
    if (bottom > 4 * kBand && window() != nullptr) {
        const QRectF seen = mapRectFromScene({{}, window()->size()});
        top = std::clamp(roundedUp(seen.top(), kBand) - kBand, 0.0, bottom);
        bottom = std::clamp(roundedUp(seen.bottom(), kBand), top, bottom);
        if (!watchingFrames_)
            watchingFrames_ = connect(window(), &QQuickWindow::afterAnimating, this, &Passage::placeCanvas);
    }
    const QRectF wanted(-kBleed, top, roundedUp(width(), kBleed) + 2 * kBleed, bottom - top);
    if (wanted == QRectF(canvas_->position(), canvas_->size())) return;
    canvas_->setPosition(wanted.topLeft());
    canvas_->setSize(wanted.size());
    canvas_->update();
}

void Passage::paint(QPainter& painter, const QRectF& clip) const {
    painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
    for (const Line& line : lines_) {
        if (line.top > clip.bottom() || line.top + line.text.height() < clip.top()) continue;
        painter.translate(0, line.top);
        line.text.paintCodeBackgrounds(painter, style_.codeBackground);
        for (const QRectF& area : line.text.areasOf(selected_.first - line.start, selected_.second - line.start))
            painter.fillRect(area.toAlignedRect(), selectionColor_);
        painter.setPen(style_.color);
        line.text.paint(painter, clip.translated(0, -line.top));
        painter.translate(0, -line.top);
    }
}

void Passage::showSelection() {
    const int length = lines_.empty() ? 0 : lines_.back().start + lines_.back().text.length();
    const auto [from, to] = selection_ != nullptr ? selection_->rangeIn(row_) : std::pair(0, 0);
    const std::pair selected(std::clamp(from - start_, 0, length), std::clamp(to - start_, 0, length));
    if (std::exchange(selected_, selected) != selected) canvas_->update();
}

const Passage::Line* Passage::lineAt(double y) const {
    const auto below = std::ranges::upper_bound(lines_, y, {}, &Line::top);
    return below == lines_.begin() || y >= height() ? nullptr : &*(below - 1);
}

int Passage::placeAt(QPointF point) const {
    if (const Line* line = lineAt(point.y()))
        return start_ + line->start + line->text.placeAt(point - QPointF(0, line->top));
    return start_ + (point.y() < 0 ? 0 : static_cast<int>(text().size()));
}

QString Passage::linkAt(QPointF point) const {
    const Line* line = lineAt(point.y());
    return line == nullptr ? QString() : line->text.linkAt(point - QPointF(0, line->top));
}

void Passage::geometryChange(const QRectF& now, const QRectF& before) {
    QQuickItem::geometryChange(now, before);
    if (!isComponentComplete() || now.width() == before.width() || maximumWidth_ > 0) return;
    lines_.clear();
    layOut();
}

void Passage::itemChange(ItemChange change, const ItemChangeData& data) {
    QQuickItem::itemChange(change, data);
    const bool shown = change == ItemSceneChange && data.window != nullptr;
    if (isComponentComplete() && (shown || change == ItemDevicePixelRatioHasChanged)) takeLook();
}

void Passage::updatePolish() { layOut(); }

void Passage::hoverMoveEvent(QHoverEvent* event) {
    const QString link = linkAt(event->position());
    setCursor(link.isEmpty() ? Qt::IBeamCursor : Qt::PointingHandCursor);
    if (selection_ != nullptr) selection_->hover(link, event->scenePosition());
    event->ignore();
}

void Passage::hoverLeaveEvent(QHoverEvent* event) {
    if (selection_ != nullptr) selection_->hover({}, {});
    event->ignore();
}

}  // namespace dray::ui
