#include "ui/scripts/highlighter.h"

namespace dray::ui {

void Highlighter::colour(const markdown::Listing& piece, const std::stop_token& stop,
                         const std::function<void(const markdown::Spans&)>& onColoured) {
    if (piece.language.isEmpty()) return;
    if (const markdown::Spans* known = recent_.object(piece.key)) {
        onColoured(*known);
        return;
    }
    library_.worker().runUnless(
        stop, [this, piece, stop] { return spansOf(piece, stop); },
        [this, key = piece.key, length = piece.length, onColoured](const markdown::Spans& spans) {
            recent_.insert(key, new markdown::Spans(spans), length + 1);
            onColoured(spans);
        },
        [](const app::Failure&) {});
}

markdown::Spans Highlighter::spansOf(const markdown::Listing& piece, const std::stop_token& stop) {
    const auto pieces = markdown::Listing::cut(piece.language, piece.code.left(piece.start + piece.length));
    qsizetype next = pieces.size() - 1;
    while (next > 0 && !library_.memory().hasOwnProperty(QString::number(pieces[next - 1].key, 36))) --next;
    const auto keyBefore = [&] { return next == 0 ? 0 : pieces[next - 1].key; };
    for (; next < pieces.size() - 1 && !stop.stop_requested(); ++next) runsOf(pieces[next], keyBefore());
    const QJSValue runs = runsOf(pieces[next], keyBefore());

    // The text is always cut from the source, so no fault of the library's can alter it.
    const QString text = piece.text();
    markdown::Spans spans;
    qsizetype done = 0;
    for (quint32 i = 0; i < runs.property("length").toUInt() && done < text.size(); i += 2) {
        const int tone = runs.property(i + 1).toInt();
        const QString run = text.mid(done, runs.property(i).toUInt());
        if (spans.isEmpty() || spans.last().tone != tone) spans.append(markdown::Span{.tone = tone});
        spans.last().text += run;
        done += run.size();
    }
    if (done < text.size()) spans.append({text.mid(done)});
    return spans;
}

QJSValue Highlighter::runsOf(const markdown::Listing& piece, size_t keyBefore) {
    constexpr qsizetype kLongestPiece = 4096;  // the grammars' patterns take more than linear time
    const QJSValue before = library_.memory().property(QString::number(keyBefore, 36));
    const QJSValue result = piece.length > kLongestPiece
                                ? QJSValue()
                                : library_.run({piece.language.toLower(), piece.text() + '\n', before});
    library_.memory().setProperty(QString::number(piece.key, 36), result.property("state"));
    return result.property("runs");
}

}  // namespace dray::ui
