#include "ui/models/transcript.h"

#include <algorithm>

#include "ui/models/picture_entry.h"
#include "ui/models/wording.h"

namespace dray::ui {
namespace {

using markdown::Block;

constexpr int kRefreshMilliseconds = 34;  // under 30 a second

Transcript::Kind kindOf(const Block& block) {
    switch (block.kind) {
        case Block::Kind::Heading: return Transcript::Heading;
        case Block::Kind::Code: return Transcript::Code;
        case Block::Kind::TableHead: return Transcript::TableHead;
        case Block::Kind::TableRow: return Transcript::TableRow;
        case Block::Kind::Rule: return Transcript::Rule;
        default: return Transcript::Paragraph;
    }
}

Block plainBlock(const QString& text) { return {.spans = {{text}}}; }

}  // namespace

Transcript::Transcript(app::ConversationStore& store, const app::ChatService& chat, const app::ModelSlot& slot)
    : store_(store), chat_(chat), slot_(slot) {
    pace_.setSingleShot(true);
    pace_.setTimerType(Qt::PreciseTimer);
    connect(&pace_, &QTimer::timeout, this, &Transcript::refreshStale);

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

void Transcript::refreshBranch() {
    const app::Conversation* tree = store_.find(conversation_);
    qsizetype kept = 0;
    Rows fresh;
    for (const app::Message* message : tree ? tree->branchTo(tree->leaf) : std::vector<const app::Message*>()) {
        const QString id = QString::fromStdString(message->id);
        const qsizetype start = kept;
        while (kept < rows_.size() && rows_[kept].message == id) ++kept;
        if (kept == start) fresh += rowsOf(*message);
    }
    replace(kept, rows_.size() - kept, fresh);
}

void Transcript::refreshSoon(const app::Id& message) {
    stale_.insert(message);
    if (!pace_.isActive()) pace_.start(kRefreshMilliseconds);
}

void Transcript::refreshStale() {
    for (const app::Id& message : std::exchange(stale_, {})) refreshMessage(message);
}

void Transcript::refreshMessage(const app::Id& id) {
    const QString message = QString::fromStdString(id);
    qsizetype end = rows_.size();
    while (end > 0 && rows_[end - 1].message != message) --end;
    qsizetype start = end;
    while (start > 0 && rows_[start - 1].message == message) --start;
    if (const app::Message* found = find(message); found != nullptr && start < end) {
        replace(start, end - start, rowsOf(*found));
    }
}

void Transcript::replace(qsizetype first, qsizetype count, const Rows& rows) {
    const qsizetype shared = std::min(count, rows.size());
    for (qsizetype i = 0; i < shared; ++i) {
        if (rows_[first + i] == rows[i]) continue;
        rows_[first + i] = rows[i];
        emit dataChanged(index(first + i), index(first + i));
    }
    if (count > shared) {
        beginRemoveRows({}, first + shared, first + count - 1);
        rows_.remove(first + shared, count - shared);
        endRemoveRows();
    } else if (rows.size() > shared) {
        beginInsertRows({}, first + shared, first + rows.size() - 1);
        for (qsizetype i = shared; i < rows.size(); ++i) rows_.insert(first + i, rows[i]);
        endInsertRows();
    }
    emit refreshed();
}

Transcript::Rows Transcript::rowsOf(const app::Message& message) const {
    Rows rows = message.role == app::Role::Assistant ? replyRowsOf(message) : questionRowsOf(message);
    const QString id = QString::fromStdString(message.id);
    for (TranscriptRow& row : rows) row.message = id;
    rows.first().first = true;
    return rows;
}

Transcript::Rows Transcript::questionRowsOf(const app::Message& question) {
    QVariantList pictures;
    for (const app::Attachment& picture : question.pictures())
        pictures << QVariant::fromValue(PictureEntry::of(picture));
    const QString text = QString::fromStdString(question.text());
    Rows rows;
    if (!pictures.isEmpty()) rows << TranscriptRow{.kind = Pictures, .pictures = pictures};
    if (rows.isEmpty() || !text.isEmpty()) rows << TranscriptRow{.kind = User, .block = plainBlock(text)};
    return rows;
}

Transcript::Rows Transcript::rowsOfMarkdown(std::string_view text) {
    Rows rows;
    for (const Block& block : markdown::parse(text)) {
        const int quotesAbove = rows.isEmpty() ? 0 : rows.last().block.quoteDepth;
        rows.append(
            TranscriptRow{.kind = kindOf(block), .block = block, .quotesAbove = quotesAbove, .title = block.language});
    }
    return rows;
}

Transcript::Rows Transcript::replyRowsOf(const app::Message& reply) const {
    const app::Turn* turn = chat_.turnFor(reply.id);
    Rows rows;
    const auto isReasoning = [](const app::Part& part) { return part.kind == app::Part::Kind::Reasoning; };
    if (std::any_of(reply.parts.begin(), reply.parts.end(), isReasoning)) {
        rows.append(reasoningRowOf(reply, turn != nullptr && turn->phase == app::Turn::Phase::Thinking));
    }
    rows += rowsOfMarkdown(reply.text());
    if (turn != nullptr) {
        const bool begun = turn->phase == app::Turn::Phase::Thinking || turn->phase == app::Turn::Phase::Writing;
        if (begun && !rows.isEmpty()) return rows;
        const Wait wait = Wording::waitForTurn(*turn, slot_);
        return rows << TranscriptRow{.kind = Waiting,
                                     .title = wait.title,
                                     .detail = wait.detail,
                                     .aside = wait.timeLeft,
                                     .fraction = wait.fraction};
    }
    if (reply.status == app::Status::Failed) {
        rows.append(TranscriptRow{.kind = Failure,
                                  .title = QString::fromStdString(reply.failure.message),
                                  .detail = Wording::remedy(reply.failure.remedy)});
    }
    rows.append(footerOf(reply));
    return rows;
}

TranscriptRow Transcript::reasoningRowOf(const app::Message& reply, bool thinking) const {
    TranscriptRow row{.kind = Reasoning, .expanded = unfolded_.contains(reply.id)};
    const QString time = Wording::duration(reply.statistics.reasoningSeconds);
    row.title = thinking ? tr("Thinking for %1").arg(time) : tr("Thought for %1").arg(time);
    if (row.expanded) row.block = plainBlock(QString::fromStdString(reply.text(app::Part::Kind::Reasoning)).trimmed());
    return row;
}

TranscriptRow Transcript::footerOf(const app::Message& reply) const {
    const auto versions = store_.find(conversation_)->childrenOf(reply.parent);
    return {.kind = Footer,
            .title = QString::fromStdString(reply.model),
            .detail = Wording::statistics(reply),
            .version = static_cast<int>(std::find(versions.begin(), versions.end(), &reply) - versions.begin() + 1),
            .versions = static_cast<int>(versions.size())};
}

}  // namespace dray::ui
