#pragma once

#include <QAbstractListModel>
#include <QTimer>
#include <set>

#include "app/chat/chat_service.h"
#include "ui/models/transcript_row.h"

namespace dray::ui {

// The shown branch of one conversation, as rows. Only rows that differ are ever signalled, so finished blocks stay as
// they are while a reply streams.
class Transcript : public QAbstractListModel {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(QString lastMessage READ lastMessage NOTIFY refreshed)
    Q_PROPERTY(QString lastFailure READ lastFailure NOTIFY refreshed)

public:
    enum Kind {
        User,
        Pictures,
        Reasoning,
        Paragraph,
        Heading,
        Code,
        TableHead,
        TableRow,
        Rule,
        Waiting,
        Failure,
        Footer
    };
    Q_ENUM(Kind)

    Transcript(app::ConversationStore& store, const app::ChatService& chat, const app::ModelSlot& slot);

    static QList<TranscriptRow> rowsOfMarkdown(std::string_view text);

    // Empty for a chat that has not begun.
    void show(const app::Id& conversation);
    const app::Id& conversation() const { return conversation_; }
    const app::Message* find(const QString& message) const;

    QString lastMessage() const { return rows_.isEmpty() ? QString() : rows_.last().message; }
    // Why the last reply failed, if it did.
    QString lastFailure() const;

    Q_INVOKABLE QString textOf(const QString& message) const;
    Q_INVOKABLE void toggleReasoning(const QString& message);
    // Shows the version that is `step` places later.
    Q_INVOKABLE void showVersion(const QString& message, int step);

    int rowCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QHash<int, QByteArray> roleNames() const override;

signals:
    void refreshed();

private:
    using Rows = QList<TranscriptRow>;

    void refreshBranch();
    void refreshSoon(const app::Id& message);
    void refreshStale();
    void refreshMessage(const app::Id& id);
    void replace(qsizetype first, qsizetype count, const Rows& rows);
    Rows rowsOf(const app::Message& message) const;
    static Rows questionRowsOf(const app::Message& question);
    Rows replyRowsOf(const app::Message& reply) const;
    TranscriptRow reasoningRowOf(const app::Message& reply, bool thinking) const;
    TranscriptRow footerOf(const app::Message& reply) const;

    app::ConversationStore& store_;
    const app::ChatService& chat_;
    const app::ModelSlot& slot_;
    app::Id conversation_;
    Rows rows_;
    std::set<app::Id> unfolded_;
    std::set<app::Id> stale_;
    QTimer pace_;
};

}  // namespace dray::ui
