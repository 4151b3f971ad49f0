#include "ui/models/session.h"

#include <QClipboard>
#include <QGuiApplication>

#include "app/remote/remote_engine.h"
#include "app/reports/diagnostics.h"
#include "app/settings/folders.h"
#include "app/settings/remote_name.h"
#include "inference/core/units.h"

namespace dray::ui {

Session::Session(std::unique_ptr<app::ChatEngine> engine, app::Planning planning)
    : preferences_(app::settingsFile()),
      downloads_(preferences_),
      slot_(
          app::withJournal(remote::withRemoteModels(std::move(engine), app::Attachments(app::historyFile())), journal_),
          std::bind_front(&DownloadList::resolve, &downloads_), std::bind_front(app::loadSettingsFor, planning)),
      store_(app::historyFile()),
      chat_(store_, slot_),
      forecaster_(slot_, planning),
      models_(preferences_),
      model_(slot_, models_, preferences_),
      conversations_(store_, chat_, preferences_),
      transcript_(store_, chat_, slot_),
      outlook_(forecaster_, slot_, chat_),
      modelSettings_(SettingsForm::Scope::Model, preferences_, slot_, forecaster_),
      defaults_(SettingsForm::Scope::Defaults, preferences_, slot_, forecaster_),
      discover_(models_, planning),
      repository_(downloads_, preferences_, slot_, planning),
      myModels_(models_, preferences_, std::bind_front(&Session::release, this)),
      vision_(slot_, planning),
      watch_(slot_, store_, chat_, std::move(planning)),
      attachments_(store_, chat_, slot_, vision_, document_),
      pictureAdvice_(attachments_, vision_, model_, models_, preferences_),
      composer_(store_, chat_, slot_, watch_, attachments_),
      meter_(watch_, store_, slot_, preferences_),
      remedies_(store_, chat_, slot_, model_, meter_),
      messages_(store_, chat_, slot_, transcript_, remedies_, meter_, document_),
      chatSettings_(store_, watch_),
      presets_(store_, preferences_),
      prompt_(watch_, slot_, preferences_),
      endpoints_(preferences_),
      server_(preferences_, slot_, chat_),
      projectors_(preferences_.settings().projectors) {
    applySettings();
    connectLibrary();
    connectPictures();
    connectEndpoints();
    connectConversation();
    connect(&preferences_, &Preferences::changed, this, &Session::applySettings);
    connect(&slot_, &app::ModelSlot::stateChanged, this, [this] {
        applySettings();  // the model may be another
        if (slot_.state() == app::ModelSlot::State::Failed) journal_.add("load failed: " + slot_.failure().message);
    });
    connect(&chat_, &app::ChatService::turnsChanged, this, &Session::changed);
    connect(&store_, &app::ConversationStore::problemChanged, this, &Session::changed);
    connect(&transcript_, &Transcript::refreshed, this, &Session::changed);
    connect(&conversations_, &ConversationList::changed, this, &Session::changed);
}

void Session::connectConversation() {
    connect(&composer_, &Composer::sent, this, [this](const QString& conversation) {
        if (transcript_.conversation().empty()) presets_.prepareNewChat();
        open(conversation);
        emit sent();
    });
    connect(&composer_, &Composer::modelNeeded, this, &Session::modelNeeded);
    connect(&remedies_, &Remedies::modelNeeded, this, &Session::modelNeeded);
    connect(&remedies_, &Remedies::settingsNeeded, this, &Session::settingsNeeded);
    connect(&remedies_, &Remedies::newChatNeeded, this, [this] { open({}); });
    connect(&messages_, &Messages::focusLost, this, &Session::focusReturned);
    connect(&messages_, &Messages::replyRequested, this, &Session::sent);
}

void Session::connectLibrary() {
    connect(&downloads_, &DownloadList::awaitedWithdrawn, this, [this] {
        if (model_.downloading()) chat_.eject();
    });
    connect(&downloads_, &DownloadList::finished, &models_, &ModelList::scan);
    connect(&models_, &ModelList::changed, &repository_, &Repository::checkHoldings);
    connect(&models_, &ModelList::changed, &downloads_, &DownloadList::measureRoom);
    connect(&repository_, &Repository::useRequested, this, &Session::use);
    connect(&token_, &AccessToken::saved, &downloads_, &DownloadList::retryWithToken);
    connect(&token_, &AccessToken::saved, &repository_, &Repository::reload);
}

void Session::connectPictures() {
    connect(&downloads_, &DownloadList::finished, &vision_, &app::VisionCheck::refresh);
    connect(&attachments_, &DraftAttachments::modelOffered, &model_, &CurrentModel::chooseFile);
    connect(&pictureAdvice_, &PictureAdvice::settingsNeeded, this, &Session::settingsNeeded);
    connect(&pictureAdvice_, &PictureAdvice::repositoryNeeded, this, &Session::repositoryNeeded);
}

void Session::connectEndpoints() {
    connect(&endpoints_, &Endpoints::listed, &models_, &ModelList::changed);
    connect(&endpoints_, &Endpoints::removed, this, [this](const std::string& address) {
        for (const std::string& name : {slot_.name(), preferences_.settings().lastModel}) {
            if (const auto remote = app::RemoteName::of(name); !remote || remote->address != address) continue;
            if (name == slot_.name()) chat_.eject();
            model_.forget(name);
        }
    });
}

void Session::release(const app::LocalModel& model, const std::function<void()>& then) {
    const bool chosen = model.name == slot_.name();
    if (chosen) chat_.eject();
    model_.forget(model.name);
    downloads_.forget(model.path);
    if (!chosen) {
        then();
        return;
    }
    // The engine does its jobs in order, so this one follows the unloading.
    app::Worker& engine = slot_.engineThread();
    engine.run([&engine, then] { engine.deliver(then); }, [](const app::Failure&) {});
}

void Session::use(const QString& model) {
    model_.choose(model);
    emit chatNeeded();
}

void Session::adjust(const QString& model) {
    model_.select(model);
    emit settingsNeeded();
}

void Session::applySettings() {
    const app::Settings& settings = preferences_.settings();
    slot_.setSettings(settings.ownSettingsOf(slot_.name()).over(settings.defaults));
    chat_.setIdleLimit(std::chrono::minutes(settings.idleMinutes));
    chat_.setSavedStatesLimit(settings.savedStatesGib * kGiB);
    chat_.setChatTemplate(settings.chatTemplateOf(slot_.name()));
    attachments_.setDetail(settings.pictureDetail);
    if (std::exchange(projectors_, settings.projectors) != settings.projectors) {
        preferences_.afterSaving(this, [this] { vision_.refresh(); });
    }
}

QString Session::title() const {
    const app::Conversation* shown = store_.find(transcript_.conversation());
    return shown == nullptr ? QString() : QString::fromStdString(shown->title);
}

void Session::open(const QString& conversation) {
    const app::Id id = conversation.toStdString();
    if (id != transcript_.conversation()) transcript_.show(id);
    composer_.show(id);
    meter_.show(id);
    remedies_.show(id);
    chatSettings_.show(id);
    presets_.show(id);
    emit conversationChanged();
}

void Session::rename(const QString& conversation, const QString& title) {
    if (!title.trimmed().isEmpty()) store_.rename(conversation.toStdString(), title.simplified().toStdString());
}

void Session::remove(const QString& conversation) {
    const app::Id id = conversation.toStdString();
    if (id == transcript_.conversation()) open({});
    attachments_.forget(id);
    chat_.stop(id);
    store_.remove(id);
}

void Session::stop() { chat_.stop(transcript_.conversation()); }

void Session::eject() {
    if (model_.downloading()) downloads_.pauseAwaited();
    chat_.eject();
}

void Session::reload() {
    if (!chat_.idle()) return;
    slot_.setAvoidsGpus(false);
    slot_.load(app::ModelSlot::Asked::ByUser);
}

void Session::copy(const QString& text) const { QGuiApplication::clipboard()->setText(text); }

void Session::copyDiagnostics() {
    const app::Forecast& forecast = forecaster_.forecast();
    app::Diagnostics diagnostics{forecast.machine, preferences_.settings(), slot_.name()};
    if (model_.ready()) diagnostics.loaded = slot_.model();
    if (outlook_.planned() && (!model_.ready() || outlook_.reloadable())) diagnostics.forecast = forecast.plan;
    diagnostics.journal = journal_.text();
    worker_.run(
        [this, diagnostics] {
            worker_.deliver([this, text = QString::fromStdString(app::describeDiagnostics(diagnostics))] {
                copy(text);
                emit diagnosticsCopied();
            });
        },
        [this](const app::Failure& failure) { preferences_.showProblem(failure.message); });
}

}  // namespace dray::ui
