#pragma once

#include <QCache>
#include <QImage>

#include "ui/markdown/markdown.h"
#include "ui/scripts/script.h"

namespace dray::ui {

struct Formula {
    QImage image;       // null if it could not be set
    double ascent = 0;  // from its top to its baseline
};

// Draws TeX with MathJax, off the window's thread.
class Typesetter : public QObject {
public:
    static constexpr qsizetype kLongestSource = 4096;

    struct Look {
        double pixelSize = 0;  // of the text around it
        double pixelRatio = 1;
        QRgb color = 0;

        bool operator==(const Look&) const = default;
    };

    // Answers before it returns, if it has drawn the same of late; and never after a stop, or for too long a source.
    void draw(const markdown::Span& formula, const Look& look, const std::stop_token& stop,
              const std::function<void(const Formula&)>& onDrawn);

private:
    QCache<QString, Formula> recent_{32 << 20};
    Script mathJax_{"mathjax", {"page.js", "typeset.js"}};
};

}  // namespace dray::ui
