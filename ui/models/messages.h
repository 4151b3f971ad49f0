#pragma once

#include <QHash>

#include "ui/models/document_text.h"
#include "ui/models/message_entry.h"
#include "ui/models/remedies.h"
#include "ui/models/transcript.h"

namespace dray::ui {

// The details of the shown conversation's messages, and what can be done with each. All go by a message's id.
class Messages : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(QString editedText READ editedText WRITE setEditedText NOTIFY editedTextChanged)

public:
    Messages(const app::ConversationStore& store, app::ChatService& chat, const app::ModelSlot& slot,
             Transcript& transcript, Remedies& remedies, const ContextMeter& meter, DocumentText& viewer);

    Q_INVOKABLE dray::ui::MessageEntry entryOf(const QString& message) const;
    Q_INVOKABLE QString lastReply() const { return lastOf(app::Role::Assistant); }

    Q_INVOKABLE void copy(const QString& message) const;
    Q_INVOKABLE void setDeleted(const QString& message, bool deleted);
    Q_INVOKABLE void regenerate(const QString& reply);
    Q_INVOKABLE void continueReply(const QString& reply);
    // Ends the reasoning of the reply that this conversation is being given.
    Q_INVOKABLE void answerNow();
    Q_INVOKABLE void viewDocument(const QString& message, int index);

    // An edit that is left for another keeps its text until it is saved or cancelled.
    Q_INVOKABLE void beginEdit(const QString& message);
    Q_INVOKABLE void editLastQuestion();
    // True once after an edit of this message has begun.
    Q_INVOKABLE bool claimFocus(const QString& message);
    Q_INVOKABLE void saveEdit();
    Q_INVOKABLE void cancelEdit();
    QString editedText() const { return edits_.value(transcript_.editing()); }
    void setEditedText(const QString& text);

signals:
    void changed(const QString& message);  // empty if any may have
    void editedTextChanged();
    void editBegun();
    void focusLost();  // with the row that had it
    void replyRequested();

private:
    const app::Id& conversation() const { return transcript_.conversation(); }
    // Of those that are shown, and have not been deleted. Empty if there is none.
    QString lastOf(app::Role role) const;
    void describeReply(const app::Message& reply, MessageEntry& entry) const;
    Wait waitOf(const app::Turn& turn) const;
    void request(const std::function<void()>& reply);

    const app::ConversationStore& store_;
    app::ChatService& chat_;
    const app::ModelSlot& slot_;
    Transcript& transcript_;
    Remedies& remedies_;
    DocumentText& viewer_;
    QHash<QString, QString> edits_;
    QString wantsFocus_;
};

}  // namespace dray::ui
