#pragma once

#include "app/chat/conversation_store.h"
#include "ui/models/preferences.h"

namespace dray::ui {

// The named copies of ReplySettings, and how the shown conversation's stand to them.
class Presets : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(QStringList names READ names NOTIFY changed)
    Q_PROPERTY(QString current READ current NOTIFY changed)  // empty if the conversation has none
    Q_PROPERTY(bool modified READ modified NOTIFY changed)
    Q_PROPERTY(bool isDefault READ isDefault WRITE setDefault NOTIFY changed)
    Q_PROPERTY(bool undoable READ undoable NOTIFY changed)

public:
    Presets(app::ConversationStore& store, Preferences& preferences);

    void show(const app::Id& conversation);
    // Gives the chat that is not yet begun the default preset. With none, it keeps only its thinking.
    void prepareNewChat();

    QStringList names() const;
    QString current() const { return QString::fromStdString(presetNamed(settings().preset).preset); }
    bool modified() const { return !current().isEmpty() && settings() != presetNamed(settings().preset); }
    bool isDefault() const {
        return !current().isEmpty() && preferences_.settings().defaultPreset == settings().preset;
    }
    void setDefault(bool isDefault);
    bool undoable() const { return replaced_.has_value(); }

    // An empty name is none, and leaves everything to the model.
    Q_INVOKABLE void choose(const QString& name);
    Q_INVOKABLE void undo();
    // These two return why the name was refused.
    Q_INVOKABLE QString saveAs(const QString& name);
    Q_INVOKABLE QString rename(const QString& name);
    Q_INVOKABLE void update() { keep(settings().preset, settings()); }
    Q_INVOKABLE void remove();

signals:
    void changed();

private:
    const app::ReplySettings& settings() const { return store_.settingsOf(conversation_); }
    // Empty settings if there is none.
    app::ReplySettings presetNamed(const std::string& name) const;
    QString objectionTo(const QString& name) const;
    void keep(const std::string& name, app::ReplySettings preset);
    void label(const std::string& name);

    app::ConversationStore& store_;
    Preferences& preferences_;
    app::Id conversation_;
    std::optional<app::ReplySettings> replaced_;  // by the last choice, if no preset has them
};

}  // namespace dray::ui
