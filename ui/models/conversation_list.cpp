#include "ui/models/conversation_list.h"

#include <QDate>
#include <algorithm>
#include <map>
#include <span>

#include "ui/models/wording.h"

namespace dray::ui {
namespace {

// Whether two rows are the same chat or folder, in the same place.
bool samePlace(const app::ConversationSummary& a, const app::ConversationSummary& b) {
    return a.updatedAt == b.updatedAt && a.pinned == b.pinned && a.id == b.id && a.folder == b.folder;
}

}  // namespace

ConversationList::ConversationList(app::ConversationStore& store, const app::ChatService& chat,
                                   Preferences& preferences)
    : store_(store), chat_(chat), preferences_(preferences), search_(store), deleted_(store), exchange_(store) {
    connect(&store, &app::ConversationStore::listChanged, this, &ConversationList::follow);
    connect(&chat, &app::ChatService::turnsChanged, this, [this] { signalAll({BusyRole}); });
}

std::vector<ConversationList::Row> ConversationList::arrange() const {
    const std::vector<std::string> folders = store_.folders();
    std::map<std::string_view, std::vector<const Row*>> filed;
    std::vector<Row> rows;
    rows.reserve(store_.list().size() + folders.size());
    for (const Row& chat : store_.list()) {
        if (chat.pinned) {
            rows.push_back(chat);
        } else {
            filed[chat.folder].push_back(&chat);
        }
    }
    for (const std::string& folder : folders) {
        rows.push_back({.title = folder, .folder = folder});
        if (folded(folder)) continue;
        for (const Row* chat : filed[folder]) rows.push_back(*chat);
    }
    for (const Row* chat : filed[""]) rows.push_back(*chat);
    return rows;
}

void ConversationList::follow() {
    replace(arrange());
    signalAll({TitleRole, GroupRole, FoldedRole});
    QStringList folders;
    for (const std::string& folder : store_.folders()) folders << QString::fromStdString(folder);
    if (std::exchange(folders_, folders) != folders) emit foldersChanged();
    emit changed();
}

// Signals only the stretch in which the lists differ, or the one row that has moved across it. A reset would lose the
// view's place.
void ConversationList::replace(std::vector<Row> fresh) {
    const int head = std::ranges::mismatch(rows_, fresh, samePlace).in1 - rows_.begin();
    const int tail =
        std::mismatch(rows_.rbegin(), rows_.rend() - head, fresh.rbegin(), fresh.rend() - head, samePlace).first -
        rows_.rbegin();
    const std::span before(rows_.begin() + head, rows_.end() - tail);
    const std::span after(fresh.begin() + head, fresh.end() - tail);
    struct Stretch {
        int first, count;
    };
    Stretch gone{head, static_cast<int>(before.size())};
    Stretch added{head, static_cast<int>(after.size())};
    if (gone.count == added.count && gone.count > 1) {
        const int rest = gone.count - 1;
        if (std::ranges::equal(before.first(rest), after.last(rest), samePlace)) {
            gone = {head + rest, 1};
            added = {head, 1};
        } else if (std::ranges::equal(before.last(rest), after.first(rest), samePlace)) {
            gone = {head, 1};
            added = {head + rest, 1};
        }
    }
    if (gone.count > 0) {
        beginRemoveRows({}, gone.first, gone.first + gone.count - 1);
        rows_.erase(rows_.begin() + gone.first, rows_.begin() + gone.first + gone.count);
        endRemoveRows();
    }
    if (added.count > 0) beginInsertRows({}, added.first, added.first + added.count - 1);
    rows_ = std::move(fresh);
    if (added.count > 0) endInsertRows();
}

void ConversationList::signalAll(const QList<int>& roles) {
    if (!rows_.empty()) emit dataChanged(index(0), index(rowCount() - 1), roles);
}

const ConversationList::Row* ConversationList::summaryOf(const QString& conversation) const {
    const auto found = std::ranges::find(store_.list(), conversation.toStdString(), &Row::id);
    return found == store_.list().end() ? nullptr : &*found;
}

bool ConversationList::folded(const std::string& folder) const {
    return std::ranges::count(preferences_.settings().foldedFolders, folder) > 0;
}

int ConversationList::reveal(const QString& conversation) {
    const Row* chat = summaryOf(conversation);
    if (chat == nullptr) return -1;
    if (!chat->pinned) setFolded(QString::fromStdString(chat->folder), false);
    return std::ranges::find(rows_, chat->id, &Row::id) - rows_.begin();
}

int ConversationList::rowOfFolder(const QString& folder) const {
    const auto found = std::ranges::find_if(
        rows_, [name = folder.toStdString()](const Row& row) { return row.id.empty() && row.folder == name; });
    return found == rows_.end() ? -1 : found - rows_.begin();
}

QString ConversationList::neighbour(const QString& conversation, int step) const {
    int row = std::ranges::find(rows_, conversation.toStdString(), &Row::id) - rows_.begin();
    if (conversation.isEmpty() || row == rowCount()) {
        row = -1;
        step = 1;
    }
    for (row += step; row >= 0 && row < rowCount(); row += step) {
        if (!rows_[row].id.empty()) return QString::fromStdString(rows_[row].id);
    }
    return {};
}

void ConversationList::togglePin(const QString& conversation) {
    if (const Row* chat = summaryOf(conversation)) store_.setPinned(conversation.toStdString(), !chat->pinned);
}

void ConversationList::move(const QString& conversation, const QString& folder) {
    store_.moveToFolder(conversation.toStdString(), folder.toStdString());
    store_.setPinned(conversation.toStdString(), false);
}

void ConversationList::moveBeside(const QString& conversation, int row) {
    if (!hasIndex(row, 0)) return;
    if (rows_[row].pinned) {
        store_.setPinned(conversation.toStdString(), true);
    } else {
        move(conversation, QString::fromStdString(rows_[row].folder));
    }
}

QString ConversationList::addFolder() {
    QString name = tr("New folder");
    for (int number = 2; folders_.contains(name); ++number) name = tr("New folder %1").arg(number);
    store_.addFolder(name.toStdString());
    return name;
}

void ConversationList::renameFolder(const QString& folder, const QString& name) {
    if (name.trimmed().isEmpty() || name.simplified() == folder) return;
    const bool wasFolded = folded(folder.toStdString());
    store_.renameFolder(folder.toStdString(), name.simplified().toStdString());
    setFolded(folder, false);
    setFolded(name.simplified(), wasFolded);
}

void ConversationList::removeFolder(const QString& folder) {
    store_.removeFolder(folder.toStdString());
    setFolded(folder, false);
}

void ConversationList::setFolded(const QString& folder, bool folds) {
    if (folded(folder.toStdString()) == folds) return;
    preferences_.change([&](app::Settings& settings) {
        std::erase(settings.foldedFolders, folder.toStdString());
        if (folds) settings.foldedFolders.push_back(folder.toStdString());
    });
    follow();
}

QString ConversationList::groupOf(const Row& row) const {
    if (row.pinned) return tr("Pinned");
    return row.folder.empty() ? Wording::dateGroup(row.updatedAt, QDate::currentDate()) : tr("Folders");
}

int ConversationList::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

QVariant ConversationList::data(const QModelIndex& index, int role) const {
    if (!checkIndex(index, CheckIndexOption::IndexIsValid)) return {};
    const Row& row = rows_[index.row()];
    switch (role) {
        case IdRole: return QString::fromStdString(row.id);
        case TitleRole: return QString::fromStdString(row.title);
        case GroupRole: return groupOf(row);
        case BusyRole: return !row.id.empty() && chat_.busy(row.id);
        case PinnedRole: return row.pinned;
        case FolderRole: return QString::fromStdString(row.folder);
        case FoldedRole: return row.id.empty() && folded(row.folder);
        default: return {};
    }
}

QHash<int, QByteArray> ConversationList::roleNames() const {
    return {{IdRole, "conversation"}, {TitleRole, "title"},   {GroupRole, "group"},  {BusyRole, "busy"},
            {PinnedRole, "pinned"},   {FolderRole, "folder"}, {FoldedRole, "folded"}};
}

}  // namespace dray::ui
