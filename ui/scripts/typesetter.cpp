#include "ui/scripts/typesetter.h"

#include <QPainter>
#include <QSvgRenderer>
#include <cmath>

#include "ui/markdown/formulas.h"

namespace dray::ui {
namespace {

Formula rasterise(QString svg, const Typesetter::Look& look) {
    constexpr double kEnlargement = 1.16;     // TeX's letters are smaller than Inter's
    constexpr double kLongestSide = 150'000;  // in thousandths of an em
    constexpr double kMostPixels = 4 << 20;
    QSvgRenderer drawing(svg.replace("currentColor", QColor(look.color).name()).toUtf8());
    const QRectF box = drawing.viewBoxF();
    const double scale = look.pixelSize * look.pixelRatio * kEnlargement / 1000;
    const QSizeF size = box.size() * scale;
    const bool fits =
        box.width() <= kLongestSide && box.height() <= kLongestSide && std::abs(box.top()) <= kLongestSide;
    if (!drawing.isValid() || box.isEmpty() || !fits || size.width() * size.height() > kMostPixels) return {};

    const double ascent = std::ceil(-box.top() * scale) + 1;  // whole pixels, so that the baseline is sharp
    QImage image(size.toSize() + QSize(2, 3), QImage::Format_ARGB32_Premultiplied);
    image.fill(Qt::transparent);
    QPainter painter(&image);
    drawing.render(&painter, QRectF({1, ascent + box.top() * scale}, size));
    painter.end();
    image.setDevicePixelRatio(look.pixelRatio);
    return {image, ascent / look.pixelRatio};
}

}  // namespace

void Typesetter::draw(const markdown::Span& formula, const Look& look, const std::stop_token& stop,
                      const std::function<void(const Formula&)>& onDrawn) {
    if (formula.text.size() > kLongestSource) return;
    const QString key = QString("%1 %2 %3 ").arg(look.pixelSize).arg(look.pixelRatio).arg(look.color) + formula.text;
    if (const Formula* known = recent_.object(key)) {
        onDrawn(*known);
        return;
    }
    mathJax_.worker().runUnless(
        stop,
        [this, formula, look] {
            const bool displayed = (formula.style & markdown::Span::Displayed) != 0;
            const QJSValue svg = mathJax_.run({markdown::texOf(formula.text), displayed}).property("svg");
            return svg.isString() ? rasterise(svg.toString(), look) : Formula();
        },
        [this, key, onDrawn](const Formula& drawn) {
            recent_.insert(key, new Formula(drawn), drawn.image.sizeInBytes() + key.size());
            onDrawn(drawn);
        },
        [](const app::Failure&) {});
}

}  // namespace dray::ui
