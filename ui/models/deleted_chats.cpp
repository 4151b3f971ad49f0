#include "ui/models/deleted_chats.h"

namespace dray::ui {

DeletedChats::DeletedChats(app::ConversationStore& store) : store_(store) {
    connect(&store, &app::ConversationStore::listChanged, this, [this] {
        QVariantList entries;
        for (const app::ConversationSummary& chat : store_.removed()) {
            entries << QVariantMap{{"conversation", QString::fromStdString(chat.id)},
                                   {"title", QString::fromStdString(chat.title)}};
        }
        entries_.assign(entries);
    });
}

QString DeletedChats::titleOf(const QString& conversation) const {
    const auto found = std::ranges::find(store_.removed(), conversation.toStdString(), &app::ConversationSummary::id);
    return found == store_.removed().end() ? QString() : QString::fromStdString(found->title);
}

}  // namespace dray::ui
