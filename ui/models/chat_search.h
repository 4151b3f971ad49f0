#pragma once

#include "app/chat/conversation_store.h"
#include "ui/models/row_list.h"

namespace dray::ui {

// The search of all chats, as one types.
class ChatSearch : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("ConversationList has it")
    Q_PROPERTY(QString query READ query WRITE setQuery NOTIFY changed)
    Q_PROPERTY(bool active READ active NOTIFY changed)
    Q_PROPERTY(bool answered MEMBER answered_ NOTIFY changed)  // the hits are those of this query
    // Each has conversation, message, title, match, snippet, and `marked`, which is the snippet as escaped StyledText.
    Q_PROPERTY(dray::ui::RowList* hits READ hits CONSTANT)

public:
    explicit ChatSearch(app::ConversationStore& store);

    QString query() const { return query_; }
    void setQuery(const QString& query);
    bool active() const { return !query_.trimmed().isEmpty(); }
    RowList* hits() { return &hits_; }

signals:
    void changed();

private:
    void ask();

    app::ConversationStore& store_;
    QString query_;
    bool answered_ = true;
    RowList hits_;
};

}  // namespace dray::ui
