#pragma once

#include <QAbstractListModel>
#include <QTimer>
#include <set>

#include "app/chat/chat_service.h"
#include "ui/markdown/stream.h"
#include "ui/models/transcript_row.h"

namespace dray::ui {

// The shown branch of one conversation, as rows. Only rows that differ are ever signalled, so finished blocks stay as
// they are while a reply streams. The newest messages come first, and older ones follow between frames.
class Transcript : public QAbstractListModel {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(QString lastMessage READ lastMessage NOTIFY refreshed)
    Q_PROPERTY(QString lastFailure READ lastFailure NOTIFY refreshed)
    Q_PROPERTY(bool complete READ complete NOTIFY refreshed)
    Q_PROPERTY(int unseenRows READ unseenRows NOTIFY refreshed)
    Q_PROPERTY(QString editing READ editing WRITE setEditing NOTIFY editingChanged)  // a message, or empty

public:
    enum Kind {
        // Text.
        User,
        Thoughts,
        Paragraph,
        Heading,
        Code,
        TableHead,
        TableRow,
        Rule,
        Horizon,  // the model was shown nothing above it
        // From here on, MessageRow.qml draws them.
        Pictures,
        Documents,
        QuestionActions,
        Deleted,
        Editor,
        Reasoning,
        Waiting,
        DiskUse,
        Failure,
        Footer
    };
    Q_ENUM(Kind)
    using Rows = QList<TranscriptRow>;

    Transcript(app::ConversationStore& store, const app::ChatService& chat, const app::ModelSlot& slot);

    static Rows rowsOfBlocks(const QList<markdown::Block>& blocks);

    // Empty for a chat that has not begun.
    void show(const app::Id& conversation);
    const app::Id& conversation() const { return conversation_; }
    const app::Message* find(const QString& message) const;

    QString lastMessage() const { return rows_.isEmpty() ? QString() : rows_.last().message; }
    // Why the last reply failed, if it did.
    QString lastFailure() const;
    // Whether the oldest message has its rows.
    bool complete() const;
    // How many lie above the horizon.
    int unseenRows() const;
    QString editing() const { return editing_; }
    void setEditing(const QString& message);

    Q_INVOKABLE QString textOf(const QString& message) const;
    Q_INVOKABLE void toggleReasoning(const QString& message);
    // Shows the version that is `step` places later.
    Q_INVOKABLE void showVersion(const QString& message, int step);
    // Shows a branch with this message. `revealed` follows once it has rows, with the one that holds `match`.
    Q_INVOKABLE void reveal(const QString& message, const QString& match);

    int rowCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QHash<int, QByteArray> roleNames() const override;

signals:
    void refreshed();
    void messageRefreshed(const QString& message);
    void editingChanged();
    void revealed(int row);

private:
    using Branch = std::vector<const app::Message*>;

    Branch branch() const;
    Branch::const_iterator firstShownOf(const Branch& branch) const;
    std::pair<qsizetype, qsizetype> rangeOf(const QString& message) const;
    void refreshBranch();
    void addOlder();
    void refreshSoon(const app::Id& message);
    void refreshStale();
    void refreshMessage(const app::Id& id);
    void refreshHorizon(const Branch& branch);
    void replace(qsizetype first, qsizetype count, const Rows& rows);
    void tryToReveal();

    // In transcript_rows.cpp.
    Rows rowsOf(const app::Message& message);
    static Rows questionRowsOf(const app::Message& question, bool edited);
    Rows replyRowsOf(const app::Message& reply);
    Rows reasoningRowsOf(const app::Message& reply) const;

    app::ConversationStore& store_;
    const app::ChatService& chat_;
    app::Id conversation_;
    Rows rows_;
    std::set<app::Id> unfolded_;
    std::set<app::Id> stale_;
    app::Id horizon_;  // the first message that the latest reply's model was shown, if any were left out
    QString editing_;
    QString sought_;  // the message to reveal
    QString soughtText_;
    markdown::Stream stream_;  // of the reply that is being written
    QTimer pace_;
    QTimer older_;
};

}  // namespace dray::ui
