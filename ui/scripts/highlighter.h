#pragma once

#include <QCache>

#include "ui/markdown/listing.h"
#include "ui/markdown/markdown.h"
#include "ui/scripts/script.h"

namespace dray::ui {

// Gives code its tones with highlight.js, off the window's thread. A piece goes on from the state that the one before
// it left, so growing code costs only its last lines.
class Highlighter : public QObject {
public:
    // Answers before it returns, if it has coloured the same of late; and never after a stop.
    void colour(const markdown::Listing& piece, const std::stop_token& stop,
                const std::function<void(const markdown::Spans&)>& onColoured);

private:
    markdown::Spans spansOf(const markdown::Listing& piece, const std::stop_token& stop);
    QJSValue runsOf(const markdown::Listing& piece, size_t keyBefore);

    QCache<size_t, markdown::Spans> recent_{1 << 20};
    Script library_{"highlight.js", {"highlight.js"}};
};

}  // namespace dray::ui
