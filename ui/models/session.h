#pragma once

#include <QHash>
#include <QObject>

#include "app/reports/journal.h"
#include "ui/models/access_token.h"
#include "ui/models/conversation_list.h"
#include "ui/models/current_model.h"
#include "ui/models/discover.h"
#include "ui/models/my_models.h"
#include "ui/models/outlook.h"
#include "ui/models/picture_advice.h"
#include "ui/models/repository.h"
#include "ui/models/settings_form.h"
#include "ui/models/transcript.h"

namespace dray::ui {

// All that one window shows and does: the application's services, and the view models over them.
class Session : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("The window is given it")
    Q_PROPERTY(dray::ui::Preferences* preferences READ preferences CONSTANT)
    Q_PROPERTY(dray::ui::ModelList* models READ models CONSTANT)
    Q_PROPERTY(dray::ui::CurrentModel* model READ model CONSTANT)
    Q_PROPERTY(dray::ui::ConversationList* conversations READ conversations CONSTANT)
    Q_PROPERTY(dray::ui::Transcript* transcript READ transcript CONSTANT)
    Q_PROPERTY(dray::ui::Outlook* outlook READ outlook CONSTANT)
    Q_PROPERTY(dray::ui::SettingsForm* modelSettings READ modelSettings CONSTANT)
    Q_PROPERTY(dray::ui::SettingsForm* defaults READ defaults CONSTANT)
    Q_PROPERTY(dray::ui::DownloadList* downloads READ downloads CONSTANT)
    Q_PROPERTY(dray::ui::Discover* discover READ discover CONSTANT)
    Q_PROPERTY(dray::ui::Repository* repository READ repository CONSTANT)
    Q_PROPERTY(dray::ui::MyModels* myModels READ myModels CONSTANT)
    Q_PROPERTY(dray::ui::AccessToken* token READ token CONSTANT)
    Q_PROPERTY(dray::ui::DraftPictures* pictures READ pictures CONSTANT)
    Q_PROPERTY(dray::ui::PictureAdvice* pictureAdvice READ pictureAdvice CONSTANT)
    Q_PROPERTY(QString conversation READ conversation NOTIFY conversationChanged)  // empty in a new chat
    Q_PROPERTY(QString title READ title NOTIFY changed)
    Q_PROPERTY(QString draft READ draft WRITE setDraft NOTIFY draftChanged)
    Q_PROPERTY(bool busy READ busy NOTIFY changed)
    Q_PROPERTY(QString contextUse READ contextUse NOTIFY changed)
    Q_PROPERTY(QString historyProblem READ historyProblem NOTIFY changed)

public:
    Session(std::unique_ptr<app::ChatEngine> engine, app::Planning planning);

    Preferences* preferences() { return &preferences_; }
    ModelList* models() { return &models_; }
    CurrentModel* model() { return &model_; }
    ConversationList* conversations() { return &conversations_; }
    Transcript* transcript() { return &transcript_; }
    Outlook* outlook() { return &outlook_; }
    SettingsForm* modelSettings() { return &modelSettings_; }
    SettingsForm* defaults() { return &defaults_; }
    DownloadList* downloads() { return &downloads_; }
    Discover* discover() { return &discover_; }
    Repository* repository() { return &repository_; }
    MyModels* myModels() { return &myModels_; }
    AccessToken* token() { return &token_; }
    DraftPictures* pictures() { return &pictures_; }
    PictureAdvice* pictureAdvice() { return &pictureAdvice_; }
    const app::Attachments& attachments() const { return store_.attachments(); }

    QString conversation() const { return QString::fromStdString(transcript_.conversation()); }
    QString title() const;
    QString draft() const { return drafts_.value(conversation()); }
    void setDraft(const QString& draft);
    bool busy() const { return chat_.busy(transcript_.conversation()); }
    QString contextUse() const;
    QString historyProblem() const { return QString::fromStdString(store_.problem()); }

    Q_INVOKABLE void open(const QString& conversation);
    Q_INVOKABLE void rename(const QString& conversation, const QString& title);
    Q_INVOKABLE void remove(const QString& conversation);

    // Sends the draft, once its pictures have been read. With no model chosen it stays, and `modelNeeded` is emitted.
    Q_INVOKABLE void send();
    Q_INVOKABLE void regenerate(const QString& reply);
    Q_INVOKABLE void stop();
    // Unloads the model, or pauses its download.
    Q_INVOKABLE void eject();
    // Both choose a model and go back to the conversation. The second opens its settings in place of loading it.
    Q_INVOKABLE void use(const QString& model);
    Q_INVOKABLE void adjust(const QString& model);
    // Loads the model as its settings now say, unless a reply is under way.
    Q_INVOKABLE void reload();
    // Each does what the button on a failure's banner says.
    Q_INVOKABLE void remedyReply(const QString& reply);
    Q_INVOKABLE void remedyModel();

    // Attaches what the clipboard holds. False if that is for the message box to paste as text.
    Q_INVOKABLE bool pasteAttachment();
    Q_INVOKABLE void copy(const QString& text) const;
    Q_INVOKABLE void copyDiagnostics();
    // Makes text of what the input method is composing.
    Q_INVOKABLE void commitComposition() const;

signals:
    void conversationChanged();
    void draftChanged();
    void changed();
    void sent();
    void modelNeeded();
    void settingsNeeded();
    void chatNeeded();
    void libraryNeeded();
    void tokenNeeded();
    void diagnosticsCopied();
    void fileDialogRequested();
    void pictureDialogRequested();
    void viewRequested(const QVariantList& pictures, int index);
    void repositoryNeeded(const QString& name);
    void focusReturned();  // to the message box

private:
    void apply(app::Remedy remedy);
    void applySettings();
    void connectLibrary();
    void connectPictures();
    void release(const app::LocalModel& model, const std::function<void()>& then);

    Preferences preferences_;
    app::Journal journal_;
    DownloadList downloads_;
    app::ModelSlot slot_;
    app::ConversationStore store_;
    app::ChatService chat_;
    app::Forecaster forecaster_;
    ModelList models_;
    CurrentModel model_;
    ConversationList conversations_;
    Transcript transcript_;
    Outlook outlook_;
    SettingsForm modelSettings_;
    SettingsForm defaults_;
    Discover discover_;
    Repository repository_;
    MyModels myModels_;
    AccessToken token_;
    app::VisionCheck vision_;
    DraftPictures pictures_;
    PictureAdvice pictureAdvice_;
    std::map<std::string, std::filesystem::path> projectors_;  // the choices that `vision_` knows of
    QHash<QString, QString> drafts_;
    bool sendsOnceRead_ = false;
    QString awaitingModel_;  // a failed reply, to be tried again with the next model
    app::Worker worker_;
};

}  // namespace dray::ui
