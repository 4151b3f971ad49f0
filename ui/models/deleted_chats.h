#pragma once

#include "app/chat/conversation_store.h"
#include "ui/models/row_list.h"

namespace dray::ui {

// The chats that can still be brought back.
class DeletedChats : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("ConversationList has it")
    Q_PROPERTY(dray::ui::RowList* entries READ entries CONSTANT)  // each has conversation and title

public:
    explicit DeletedChats(app::ConversationStore& store);

    RowList* entries() { return &entries_; }

    // Empty if that chat is not among them.
    Q_INVOKABLE QString titleOf(const QString& conversation) const;
    Q_INVOKABLE void restore(const QString& conversation) { store_.restore(conversation.toStdString()); }
    Q_INVOKABLE void purge(const QString& conversation) { store_.purge(conversation.toStdString()); }

private:
    app::ConversationStore& store_;
    RowList entries_;
};

}  // namespace dray::ui
