#pragma once

#include "app/planning/prompt_watch.h"
#include "ui/models/draft_attachments.h"

namespace dray::ui {

// The message box: the words of the shown conversation's draft, and sending them with its attachments.
class Composer : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(QString text READ text WRITE setText NOTIFY textChanged)

public:
    Composer(app::ConversationStore& store, app::ChatService& chat, const app::ModelSlot& slot, app::PromptWatch& watch,
             DraftAttachments& attachments);

    // Empty for a new chat.
    void show(const app::Id& conversation);

    QString text() const { return text_; }
    void setText(const QString& text);

    // Sends the draft, once its attachments have been read. With no model chosen it stays, and one is asked for.
    Q_INVOKABLE void send();
    // Attaches what the clipboard holds, or the middle button's selection. False if that is to be pasted as text.
    Q_INVOKABLE bool pasteAttachment(bool selection);
    // Makes text of what the input method is composing.
    Q_INVOKABLE void commitComposition() const;

signals:
    void textChanged();
    void restored();  // the text is that of another draft
    void modelNeeded();
    void sent(const QString& conversation);

private:
    void restore();
    void watchDraft();
    void expectMessage();

    app::ConversationStore& store_;
    app::ChatService& chat_;
    const app::ModelSlot& slot_;
    app::PromptWatch& watch_;
    DraftAttachments& attachments_;
    app::Id conversation_;
    QString text_;
    bool sendsOnceRead_ = false;
};

}  // namespace dray::ui
