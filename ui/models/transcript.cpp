#include "ui/models/transcript.h"

#include <QElapsedTimer>
#include <algorithm>

namespace dray::ui {
namespace {

constexpr int kRefreshMilliseconds = 34;   // under 30 a second
constexpr int kSliceMilliseconds = 5;      // for older messages, at a time
constexpr ptrdiff_t kNewestMessages = 24;  // more than fill a window

}  // namespace

Transcript::Transcript(app::ConversationStore& store, const app::ChatService& chat, const app::ModelSlot& slot)
    : store_(store), chat_(chat) {
    pace_.setSingleShot(true);
    pace_.setTimerType(Qt::PreciseTimer);
    connect(&pace_, &QTimer::timeout, this, &Transcript::refreshStale);
    older_.setSingleShot(true);
    older_.setInterval(1);
    connect(&older_, &QTimer::timeout, this, &Transcript::addOlder);

    connect(&store, &app::ConversationStore::conversationChanged, this, [this](const app::Id& conversation) {
        if (conversation == conversation_) refreshBranch();
    });
    connect(&store, &app::ConversationStore::messageChanged, this,
            [this](const app::Id&, const app::Id& message) { refreshSoon(message); });
    connect(&chat, &app::ChatService::turnProgressed, this, &Transcript::refreshSoon);
    const auto refreshWaits = [this] {
        for (const TranscriptRow& row : std::as_const(rows_)) {
            if (row.kind == Waiting) refreshSoon(row.message.toStdString());
        }
    };
    connect(&slot, &app::ModelSlot::stateChanged, this, refreshWaits);
    connect(&slot, &app::ModelSlot::progressed, this, refreshWaits);
}

void Transcript::show(const app::Id& conversation) {
    setEditing({});
    sought_.clear();
    beginResetModel();
    conversation_ = conversation;
    rows_.clear();
    endResetModel();
    if (!conversation.empty()) store_.open(conversation);
    refreshBranch();
}

const app::Message* Transcript::find(const QString& message) const {
    const app::Conversation* tree = store_.find(conversation_);
    return tree == nullptr ? nullptr : tree->find(message.toStdString());
}

QString Transcript::lastFailure() const {
    const app::Message* last = find(lastMessage());
    return last == nullptr ? QString() : QString::fromStdString(last->failure.message);
}

bool Transcript::complete() const {
    const app::Message* first = rows_.isEmpty() ? nullptr : find(rows_.first().message);
    return first == nullptr ? conversation_.empty() || store_.find(conversation_) != nullptr : first->parent.empty();
}

int Transcript::unseenRows() const {
    if (horizon_.empty()) return 0;
    const auto horizon =
        std::find_if(rows_.rbegin(), rows_.rend(), [](const auto& row) { return row.kind == Horizon; });
    return std::max(0, static_cast<int>(rows_.rend() - horizon) - 1);
}

void Transcript::setEditing(const QString& message) {
    const QString before = std::exchange(editing_, message);
    if (before == message) return;
    emit editingChanged();
    refreshMessage(before.toStdString());
    refreshMessage(message.toStdString());
}

QString Transcript::textOf(const QString& message) const {
    const app::Message* found = find(message);
    return found == nullptr ? QString() : QString::fromStdString(found->text());
}

void Transcript::toggleReasoning(const QString& message) {
    const app::Id id = message.toStdString();
    if (unfolded_.erase(id) == 0) unfolded_.insert(id);
    refreshMessage(id);
}

void Transcript::showVersion(const QString& message, int step) {
    const app::Message* shown = find(message);
    if (shown == nullptr) return;
    const auto versions = store_.find(conversation_)->childrenOf(shown->parent);
    const auto wanted = std::find(versions.begin(), versions.end(), shown) - versions.begin() + step;
    if (wanted >= 0 && wanted < std::ssize(versions)) store_.showBranch(conversation_, versions[wanted]->id);
}

int Transcript::rowCount(const QModelIndex& parent) const { return parent.isValid() ? 0 : rows_.size(); }

QVariant Transcript::data(const QModelIndex& index, int) const { return QVariant::fromValue(rows_.value(index.row())); }

QHash<int, QByteArray> Transcript::roleNames() const { return {{Qt::UserRole, "entry"}}; }

Transcript::Branch Transcript::branch() const {
    const app::Conversation* tree = store_.find(conversation_);
    return tree == nullptr ? Branch() : tree->branchTo(tree->leaf);
}

Transcript::Branch::const_iterator Transcript::firstShownOf(const Branch& branch) const {
    return std::ranges::find(branch, rows_.value(0).message.toStdString(), &app::Message::id);
}

std::pair<qsizetype, qsizetype> Transcript::rangeOf(const QString& message) const {
    qsizetype end = rows_.size();
    while (end > 0 && rows_[end - 1].message != message) --end;
    qsizetype start = end;
    while (start > 0 && rows_[start - 1].message == message) --start;
    return {start, end};
}

void Transcript::refreshBranch() {
    const Branch messages = branch();
    refreshHorizon(messages);
    auto next = firstShownOf(messages);
    if (next == messages.end()) next -= std::min(kNewestMessages, std::ssize(messages));
    qsizetype kept = 0;
    Rows fresh;
    for (; next != messages.end(); ++next) {
        const QString id = QString::fromStdString((*next)->id);
        const qsizetype start = kept;
        while (kept < rows_.size() && rows_.at(kept).message == id) ++kept;
        if (kept == start) fresh += rowsOf(**next);
    }
    replace(kept, rows_.size() - kept, fresh);
    if (!complete()) older_.start();
    tryToReveal();
}

void Transcript::addOlder() {
    QElapsedTimer clock;
    clock.start();
    const Branch messages = branch();
    Rows older;
    for (auto next = firstShownOf(messages); next != messages.begin() && !clock.hasExpired(kSliceMilliseconds);) {
        const Rows rows = rowsOf(**--next);
        std::copy(rows.rbegin(), rows.rend(), std::front_inserter(older));
    }
    replace(0, 0, older);
    if (!complete() && !older.isEmpty()) older_.start();
    tryToReveal();
}

void Transcript::refreshSoon(const app::Id& message) {
    stale_.insert(message);
    if (!pace_.isActive()) pace_.start(kRefreshMilliseconds);
}

void Transcript::refreshStale() {
    refreshHorizon(branch());
    for (const app::Id& message : std::exchange(stale_, {})) refreshMessage(message);
}

void Transcript::refreshMessage(const app::Id& id) {
    const QString message = QString::fromStdString(id);
    const app::Message* found = id.empty() ? nullptr : find(message);
    if (found == nullptr) return;
    if (const auto [start, end] = rangeOf(message); start < end) replace(start, end - start, rowsOf(*found));
    emit messageRefreshed(message);
}

void Transcript::refreshHorizon(const Branch& branch) {
    // A reply with nothing written may not have been put to the model yet.
    const auto latest = std::find_if(branch.rbegin(), branch.rend(), [](const app::Message* message) {
        const bool asked = !message->parts.empty() || !message->firstSeen.empty();
        return message->role == app::Role::Assistant && asked;
    });
    const app::Id before = std::exchange(horizon_, latest == branch.rend() ? app::Id() : (*latest)->firstSeen);
    if (before == horizon_) return;
    refreshMessage(before);
    refreshMessage(horizon_);
}

void Transcript::replace(qsizetype first, qsizetype count, const Rows& rows) {
    // Rows come or go above those at the end that stay the same, as when a fold opens.
    const qsizetype shared = std::min(count, rows.size());
    qsizetype above = shared;
    while (above > 0 && rows_.at(first + count - 1 - (shared - above)) == rows[rows.size() - 1 - (shared - above)])
        --above;
    if (count > shared) {
        beginRemoveRows({}, first + above, first + above + count - shared - 1);
        rows_.remove(first + above, count - shared);
        endRemoveRows();
    } else if (const qsizetype added = rows.size() - shared; added > 0) {
        beginInsertRows({}, first + above, first + above + added - 1);
        rows_.insert(first + above, added, {});
        std::copy_n(rows.begin() + above, added, rows_.begin() + first + above);
        endInsertRows();
    }
    // Equal rows are taken too, as a piece of code refers to all of its block.
    for (qsizetype i = 0; i < rows.size(); ++i) {
        if (std::exchange(rows_[first + i], rows[i]) != rows[i]) emit dataChanged(index(first + i), index(first + i));
    }
    emit refreshed();
}

void Transcript::reveal(const QString& message, const QString& match) {
    sought_ = message;
    soughtText_ = match;
    tryToReveal();
}

void Transcript::tryToReveal() {
    const app::Message* message = sought_.isEmpty() ? nullptr : find(sought_);
    if (message == nullptr) return;
    if (const Branch shown = branch(); std::ranges::find(shown, message) == shown.end()) {
        store_.showBranch(conversation_, message->id);  // which leads back here
        return;
    }
    const auto holdsMatch = [this](const QString& text) { return text.contains(soughtText_, Qt::CaseInsensitive); };
    const bool onlyThought = !holdsMatch(QString::fromStdString(message->text())) &&
                             holdsMatch(QString::fromStdString(message->text(app::Part::Kind::Reasoning)));
    if (onlyThought && unfolded_.insert(message->id).second) refreshMessage(message->id);
    const auto [start, end] = rangeOf(sought_);
    if (start == end) return;
    qsizetype row = start;
    while (row < end && !holdsMatch(rows_.at(row).text())) ++row;
    sought_.clear();
    emit revealed(static_cast<int>(row < end ? row : start));
}

}  // namespace dray::ui
