#pragma once

#include <QtQml/qqmlregistration.h>

#include <QAbstractListModel>

#include "app/chat/chat_service.h"
#include "ui/models/chat_exchange.h"
#include "ui/models/chat_search.h"
#include "ui/models/deleted_chats.h"
#include "ui/models/preferences.h"

namespace dray::ui {

// The sidebar's rows: the pinned chats, each folder with its chats, and then the rest. Chats go most recent first.
class ConversationList : public QAbstractListModel {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(bool empty READ empty NOTIFY changed)  // of chats; false until that is known
    Q_PROPERTY(QStringList folders MEMBER folders_ NOTIFY foldersChanged)
    Q_PROPERTY(dray::ui::ChatSearch* search READ search CONSTANT)
    Q_PROPERTY(dray::ui::DeletedChats* deleted READ deleted CONSTANT)
    Q_PROPERTY(dray::ui::ChatExchange* exchange READ exchange CONSTANT)

public:
    ConversationList(app::ConversationStore& store, const app::ChatService& chat, Preferences& preferences);

    bool empty() const { return store_.listed() && store_.list().empty(); }
    ChatSearch* search() { return &search_; }
    DeletedChats* deleted() { return &deleted_; }
    ChatExchange* exchange() { return &exchange_; }

    // Whether any reply is under way.
    Q_INVOKABLE bool replying() const { return !chat_.idle(); }
    // A chat's row, after unfolding its folder, and a folder's. Both are -1 if there is none.
    Q_INVOKABLE int reveal(const QString& conversation);
    Q_INVOKABLE int rowOfFolder(const QString& folder) const;
    // The chat that is listed next (1) or before (-1), or else the first. Empty if there is none.
    Q_INVOKABLE QString neighbour(const QString& conversation, int step) const;

    Q_INVOKABLE void togglePin(const QString& conversation);
    // An empty name is no folder. The chat is unpinned, so that it shows there.
    Q_INVOKABLE void move(const QString& conversation, const QString& folder);
    // Puts the chat where that row is: among the pinned, in its folder, or in neither.
    Q_INVOKABLE void moveBeside(const QString& conversation, int row);
    // Returns the name that it is given.
    Q_INVOKABLE QString addFolder();
    Q_INVOKABLE void renameFolder(const QString& folder, const QString& name);
    Q_INVOKABLE void removeFolder(const QString& folder);
    Q_INVOKABLE void setFolded(const QString& folder, bool folds);

    int rowCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QHash<int, QByteArray> roleNames() const override;

signals:
    void changed();
    void foldersChanged();

private:
    enum Role { IdRole = Qt::UserRole, TitleRole, GroupRole, BusyRole, PinnedRole, FolderRole, FoldedRole };
    using Row = app::ConversationSummary;  // a folder's has no id

    std::vector<Row> arrange() const;
    void follow();
    void replace(std::vector<Row> fresh);
    void signalAll(const QList<int>& roles);
    const Row* summaryOf(const QString& conversation) const;
    bool folded(const std::string& folder) const;
    QString groupOf(const Row& row) const;

    app::ConversationStore& store_;
    const app::ChatService& chat_;
    Preferences& preferences_;
    std::vector<Row> rows_;
    QStringList folders_;
    ChatSearch search_;
    DeletedChats deleted_;
    ChatExchange exchange_;
};

}  // namespace dray::ui
