#pragma once

#include <QObject>

#include "app/reports/journal.h"
#include "ui/models/access_token.h"
#include "ui/models/chat_settings.h"
#include "ui/models/composer.h"
#include "ui/models/conversation_list.h"
#include "ui/models/current_model.h"
#include "ui/models/discover.h"
#include "ui/models/endpoints.h"
#include "ui/models/messages.h"
#include "ui/models/my_models.h"
#include "ui/models/outlook.h"
#include "ui/models/picture_advice.h"
#include "ui/models/presets.h"
#include "ui/models/prompt_form.h"
#include "ui/models/repository.h"
#include "ui/models/server_form.h"
#include "ui/models/settings_form.h"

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
    Q_PROPERTY(dray::ui::DocumentText* document READ document CONSTANT)
    Q_PROPERTY(dray::ui::DraftAttachments* attachments READ attachments CONSTANT)
    Q_PROPERTY(dray::ui::Advice* pictureAdvice READ pictureAdvice CONSTANT)
    Q_PROPERTY(dray::ui::Composer* composer READ composer CONSTANT)
    Q_PROPERTY(dray::ui::ContextMeter* meter READ meter CONSTANT)
    Q_PROPERTY(dray::ui::Remedies* remedies READ remedies CONSTANT)
    Q_PROPERTY(dray::ui::Messages* messages READ messages CONSTANT)
    Q_PROPERTY(dray::ui::ChatSettings* chatSettings READ chatSettings CONSTANT)
    Q_PROPERTY(dray::ui::Presets* presets READ presets CONSTANT)
    Q_PROPERTY(dray::ui::PromptForm* prompt READ prompt CONSTANT)
    Q_PROPERTY(dray::ui::Endpoints* endpoints READ endpoints CONSTANT)
    Q_PROPERTY(dray::ui::ServerForm* server READ server CONSTANT)
    Q_PROPERTY(QString conversation READ conversation NOTIFY conversationChanged)  // empty in a new chat
    Q_PROPERTY(QString title READ title NOTIFY changed)
    Q_PROPERTY(bool busy READ busy NOTIFY changed)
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
    DocumentText* document() { return &document_; }
    DraftAttachments* attachments() { return &attachments_; }
    Advice* pictureAdvice() { return &pictureAdvice_; }
    Composer* composer() { return &composer_; }
    ContextMeter* meter() { return &meter_; }
    Remedies* remedies() { return &remedies_; }
    Messages* messages() { return &messages_; }
    ChatSettings* chatSettings() { return &chatSettings_; }
    Presets* presets() { return &presets_; }
    PromptForm* prompt() { return &prompt_; }
    Endpoints* endpoints() { return &endpoints_; }
    ServerForm* server() { return &server_; }
    app::ConversationStore& store() { return store_; }
    app::ChatService& chat() { return chat_; }

    QString conversation() const { return QString::fromStdString(transcript_.conversation()); }
    QString title() const;
    bool busy() const { return chat_.busy(transcript_.conversation()); }
    QString historyProblem() const { return QString::fromStdString(store_.problem()); }

    Q_INVOKABLE void open(const QString& conversation);
    Q_INVOKABLE void rename(const QString& conversation, const QString& title);
    Q_INVOKABLE void remove(const QString& conversation);

    Q_INVOKABLE void stop();
    // Unloads the model, or pauses its download.
    Q_INVOKABLE void eject();
    // Both choose a model and go back to the conversation. The second opens its settings in place of loading it.
    Q_INVOKABLE void use(const QString& model);
    Q_INVOKABLE void adjust(const QString& model);
    // Loads the model as its settings now say, unless a reply is under way.
    Q_INVOKABLE void reload();

    Q_INVOKABLE void copy(const QString& text) const;
    Q_INVOKABLE void copyDiagnostics();

signals:
    void conversationChanged();
    void changed();
    void sent();
    void modelNeeded();
    void settingsNeeded();
    void chatNeeded();
    void libraryNeeded();
    void tokenNeeded();
    void diagnosticsCopied();
    void fileDialogRequested();
    void attachDialogRequested();
    void viewRequested(const QVariantList& pictures, int index);
    void repositoryNeeded(const QString& name);
    void focusReturned();  // to the message box

private:
    void applySettings();
    void connectLibrary();
    void connectPictures();
    void connectEndpoints();
    void connectConversation();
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
    app::PromptWatch watch_;
    DocumentText document_;
    DraftAttachments attachments_;
    PictureAdvice pictureAdvice_;
    Composer composer_;
    ContextMeter meter_;
    Remedies remedies_;
    Messages messages_;
    ChatSettings chatSettings_;
    Presets presets_;
    PromptForm prompt_;
    Endpoints endpoints_;
    ServerForm server_;
    std::map<std::string, std::filesystem::path> projectors_;  // the choices that `vision_` knows of
    app::Worker worker_;
};

}  // namespace dray::ui
