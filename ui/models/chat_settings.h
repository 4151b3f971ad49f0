#pragma once

#include "app/planning/prompt_watch.h"
#include "ui/models/row_list.h"

namespace dray::ui {

// The shown conversation's ReplySettings, as a form.
class ChatSettings : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(QString systemPrompt READ systemPrompt WRITE setSystemPrompt NOTIFY changed)
    Q_PROPERTY(QString stopStrings READ stopStrings WRITE setStopStrings NOTIFY changed)  // one a line
    Q_PROPERTY(bool dropsOldTurns READ dropsOldTurns WRITE setDropsOldTurns NOTIFY changed)
    Q_PROPERTY(QStringList thinkingLabels READ thinkingLabels NOTIFY changed)  // empty if the model has no choice
    Q_PROPERTY(int thinkingPlace READ thinkingPlace WRITE setThinkingPlace NOTIFY changed)  // wraps around
    Q_PROPERTY(bool customised READ customised NOTIFY changed)  // in what the message box does not show
    Q_PROPERTY(bool unusualChanged MEMBER unusualChanged_ NOTIFY changed)
    // Both of ReplyNumber::entry, each with its `number`.
    Q_PROPERTY(dray::ui::RowList* usual READ usual CONSTANT)
    Q_PROPERTY(dray::ui::RowList* unusual READ unusual CONSTANT)

public:
    ChatSettings(app::ConversationStore& store, const app::PromptWatch& watch);

    void show(const app::Id& conversation);

    QString systemPrompt() const { return QString::fromStdString(settings().systemPrompt); }
    void setSystemPrompt(const QString& text);
    QString stopStrings() const { return stopText_; }
    void setStopStrings(const QString& text);
    bool dropsOldTurns() const { return settings().dropsOldTurns; }
    void setDropsOldTurns(bool drops);
    QStringList thinkingLabels() const;
    int thinkingPlace() const;
    void setThinkingPlace(int place);
    bool customised() const;
    RowList* usual() { return &usual_; }
    RowList* unusual() { return &unusual_; }

    // Returns why it was refused. An empty text leaves the number to the model.
    Q_INVOKABLE QString enter(int number, const QString& text);
    Q_INVOKABLE void slide(int number, int place);

signals:
    void changed();

private:
    const app::ReplySettings& settings() const { return store_.settingsOf(conversation_); }
    std::vector<Thinking> thinkingChoices() const;
    void change(const std::function<void(app::ReplySettings&)>& edit);
    void refresh();

    app::ConversationStore& store_;
    const app::PromptWatch& watch_;
    app::Id conversation_;
    QString stopText_;  // as it was typed
    RowList usual_;
    RowList unusual_;
    bool unusualChanged_ = false;
};

}  // namespace dray::ui
