#pragma once

#include <QUrl>

#include "app/planning/prompt_watch.h"
#include "ui/models/document_text.h"
#include "ui/models/preferences.h"

namespace dray::ui {

// The exact prompt, and the chat template that makes it, which is tried as it is edited.
class PromptForm : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(dray::ui::DocumentText* text READ text CONSTANT)
    Q_PROPERTY(QString summary MEMBER summary_ NOTIFY changed)
    Q_PROPERTY(QString problem MEMBER problem_ NOTIFY changed)
    Q_PROPERTY(QString jinja READ jinja WRITE setJinja NOTIFY changed)
    Q_PROPERTY(bool editable READ editable NOTIFY changed)
    Q_PROPERTY(bool replaced READ replaced NOTIFY changed)
    Q_PROPERTY(bool resettable READ resettable NOTIFY changed)
    Q_PROPERTY(bool usable READ usable NOTIFY changed)

public:
    PromptForm(app::PromptWatch& watch, const app::ModelSlot& slot, Preferences& preferences);

    // An edit that was not used stays for the next time, unless the model has changed.
    Q_INVOKABLE void open();
    Q_INVOKABLE void close();
    Q_INVOKABLE void use();
    // Puts the model's own template in the editor.
    Q_INVOKABLE void reset() { setJinja(own()); }
    void load(const QUrl& file);

    DocumentText* text() { return &text_; }
    QString jinja() const { return edited_.value_or(inUse()); }
    void setJinja(const QString& jinja);
    bool editable() const { return watch_.traits() != nullptr; }
    bool replaced() const { return preferences_.settings().chatTemplates.contains(slot_.name()); }
    bool resettable() const { return jinja() != own(); }
    bool usable() const { return works_ && jinja() != inUse(); }

signals:
    void changed();
    void fileDialogRequested();

private:
    QString own() const { return editable() ? QString::fromStdString(watch_.traits()->chatTemplate) : QString(); }
    QString inUse() const;
    void preview();

    app::PromptWatch& watch_;
    const app::ModelSlot& slot_;
    Preferences& preferences_;
    bool shown_ = false;
    std::string model_;  // that the edit is for
    std::optional<QString> edited_;
    bool works_ = false;
    DocumentText text_;
    QString summary_;
    QString problem_;
    app::Worker worker_;
};

}  // namespace dray::ui
