#include "app/history/conversation.h"

#include <QDateTime>
#include <QTextBoundaryFinder>
#include <QUuid>
#include <algorithm>
#include <unordered_set>
#include <utility>

#include "app/history/spellings.h"

namespace dray::app {

Id newId() { return QUuid::createUuid().toString(QUuid::WithoutBraces).toStdString(); }

Time now() { return QDateTime::currentMSecsSinceEpoch(); }

std::string_view nameOf(Role role) { return spell(kRoles, role); }

std::string Message::text(Part::Kind kind) const {
    std::string joined;
    for (const Part& part : parts) {
        if (part.kind == kind) joined += part.text;
    }
    return joined;
}

std::vector<Attachment> Message::pictures() const {
    std::vector<Attachment> found;
    for (const Part& part : parts) {
        if (part.kind == Part::Kind::Picture) found.push_back(part.attachment);
    }
    return found;
}

void Message::append(Part::Kind kind, std::string_view more) {
    if (more.empty()) return;
    if (parts.empty() || parts.back().kind != kind) parts.push_back({kind, ""});
    parts.back().text += more;
}

const Message* Conversation::find(const Id& message) const {
    // From the end, where the reply that is streaming lies.
    const auto found = std::find_if(messages.rbegin(), messages.rend(), [&](const auto& m) { return m.id == message; });
    return found == messages.rend() ? nullptr : &*found;
}

Message* Conversation::find(const Id& message) { return const_cast<Message*>(std::as_const(*this).find(message)); }

std::vector<const Message*> Conversation::branchTo(const Id& last) const {
    std::vector<const Message*> branch;
    for (size_t i = messages.size(); i-- > 0;) {
        if (messages[i].id == (branch.empty() ? last : branch.back()->parent)) branch.push_back(&messages[i]);
    }
    std::reverse(branch.begin(), branch.end());
    return branch;
}

std::vector<const Message*> Conversation::childrenOf(const Id& parent) const {
    std::vector<const Message*> children;
    for (const Message& message : messages) {
        if (message.parent == parent) children.push_back(&message);
    }
    return children;
}

Id Conversation::newestUnder(const Id& message) const {
    std::unordered_set<std::string_view> below{message};
    std::string_view newest = message;
    for (const Message& candidate : messages) {
        if (!below.contains(candidate.parent)) continue;
        newest = candidate.id;
        below.insert(newest);
    }
    return Id(newest);
}

ConversationSummary summaryOf(const Conversation& conversation) {
    return {conversation.id,     conversation.title,  conversation.updatedAt, std::ssize(conversation.messages),
            conversation.pinned, conversation.folder, conversation.removedAt};
}

std::string titleFrom(std::string_view text) {
    constexpr qsizetype kLength = 60;
    const QString whole = QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size())).trimmed();
    const QString line = whole.left(4 * kLength).section('\n', 0, 0).simplified();
    if (line.size() <= kLength) return line.toStdString();
    QTextBoundaryFinder characters(QTextBoundaryFinder::Grapheme, line);
    characters.setPosition(kLength);
    const qsizetype space = line.lastIndexOf(' ', kLength);
    return line.left(space > kLength / 2 ? space : characters.toPreviousBoundary()).toStdString() + "…";
}

}  // namespace dray::app
