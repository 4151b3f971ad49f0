#include "ui/models/chat_search.h"

#include <QRegularExpression>

namespace dray::ui {
namespace {

constexpr qsizetype kLeadLength = 22;  // before a match, which must show within two short lines

QString onOneLine(const std::string& text) {
    static const QRegularExpression spaces(R"(\s+)");
    return QString::fromStdString(text).replace(spaces, " ");
}

QString leadOf(const QString& before) {
    if (before.size() <= kLeadLength) return before;
    const QString end = before.right(kLeadLength);
    const qsizetype space = end.indexOf(' ');
    return "…" + end.mid(space >= 0 ? space + 1 : static_cast<qsizetype>(end.front().isLowSurrogate()));
}

QVariantMap entryOfHit(const app::ChatHit& hit) {
    const QString before = leadOf(onOneLine(hit.before));
    const QString match = onOneLine(hit.match);
    const QString after = onOneLine(hit.after);
    return {{"conversation", QString::fromStdString(hit.conversation)},
            {"message", QString::fromStdString(hit.message)},
            {"title", QString::fromStdString(hit.title)},
            {"match", QString::fromStdString(hit.match)},
            {"snippet", before + match + after},
            {"marked", before.toHtmlEscaped() + "<b><u>" + match.toHtmlEscaped() + "</u></b>" + after.toHtmlEscaped()}};
}

}  // namespace

ChatSearch::ChatSearch(app::ConversationStore& store) : store_(store) {
    connect(&store, &app::ConversationStore::listChanged, this, [this] {
        if (active()) ask();
    });
}

void ChatSearch::setQuery(const QString& query) {
    if (std::exchange(query_, query) == query) return;
    answered_ = !active();
    if (active()) {
        ask();
    } else {
        hits_.assign({});
    }
    emit changed();
}

void ChatSearch::ask() {
    store_.search(query_.toStdString(), [this, query = query_](const std::vector<app::ChatHit>& hits) {
        if (query != query_) return;
        QVariantList entries;
        for (const app::ChatHit& hit : hits) entries << entryOfHit(hit);
        hits_.assign(entries);
        answered_ = true;
        emit changed();
    });
}

}  // namespace dray::ui
