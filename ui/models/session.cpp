#include "ui/models/session.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QInputMethod>

#include "app/reports/diagnostics.h"
#include "app/settings/folders.h"

namespace dray::ui {

Session::Session(std::unique_ptr<app::ChatEngine> engine, app::Planning planning)
    : preferences_(app::settingsFile()),
      downloads_(preferences_),
      slot_(app::withJournal(std::move(engine), journal_), std::bind_front(&DownloadList::resolve, &downloads_),
            std::bind_front(app::loadSettingsFor, planning)),
      store_(app::historyFile()),
      chat_(store_, slot_),
      forecaster_(slot_, planning),
      models_(preferences_),
      model_(slot_, models_, preferences_),
      conversations_(store_, chat_),
      transcript_(store_, chat_, slot_),
      outlook_(forecaster_, slot_, chat_),
      modelSettings_(SettingsForm::Scope::Model, preferences_, slot_, forecaster_),
      defaults_(SettingsForm::Scope::Defaults, preferences_, slot_, forecaster_),
      discover_(models_, planning),
      repository_(downloads_, preferences_, slot_, planning),
      myModels_(models_, preferences_, std::bind_front(&Session::release, this)),
      vision_(slot_, std::move(planning)),
      pictures_(store_, chat_, slot_, vision_),
      pictureAdvice_(pictures_, vision_, model_, models_, preferences_),
      projectors_(preferences_.settings().projectors) {
    applySettings();
    connectLibrary();
    connectPictures();
    connect(&preferences_, &Preferences::changed, this, &Session::applySettings);
    connect(&slot_, &app::ModelSlot::stateChanged, this, [this] {
        applySettings();  // the model may be another
        if (slot_.state() == app::ModelSlot::State::Failed) journal_.add("load failed: " + slot_.failure().message);
    });
    connect(&chat_, &app::ChatService::turnsChanged, this, &Session::changed);
    connect(&store_, &app::ConversationStore::problemChanged, this, &Session::changed);
    connect(&transcript_, &Transcript::refreshed, this, &Session::changed);
    connect(&conversations_, &ConversationList::changed, this, &Session::changed);
    connect(&model_, &CurrentModel::changed, this, [this] {
        emit changed();
        if (!model_.loading() || awaitingModel_.isEmpty()) return;
        regenerate(std::exchange(awaitingModel_, {}));
    });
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
    connect(&pictures_, &DraftPictures::modelOffered, &model_, &CurrentModel::chooseFile);
    connect(&pictures_, &DraftPictures::refused, this, [this] { sendsOnceRead_ = false; });
    connect(&pictures_, &DraftPictures::changed, this, [this] {
        if (!pictures_.reading() && std::exchange(sendsOnceRead_, false)) send();
    });
    connect(&pictureAdvice_, &PictureAdvice::settingsNeeded, this, &Session::settingsNeeded);
    connect(&pictureAdvice_, &PictureAdvice::repositoryNeeded, this, &Session::repositoryNeeded);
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
    pictures_.setDetail(settings.pictureDetail);
    if (std::exchange(projectors_, settings.projectors) != settings.projectors) {
        preferences_.afterSaving(this, [this] { vision_.refresh(); });
    }
}

QString Session::title() const {
    const app::Conversation* shown = store_.find(transcript_.conversation());
    return shown == nullptr ? QString() : QString::fromStdString(shown->title);
}

void Session::setDraft(const QString& draft) {
    if (std::exchange(drafts_[conversation()], draft) != draft) emit draftChanged();
}

QString Session::contextUse() const {
    const app::Conversation* shown = store_.find(transcript_.conversation());
    if (shown == nullptr || !model_.ready()) return {};
    int64_t used = 0;
    for (const app::Message* message : shown->branchTo(shown->leaf)) {
        if (message->statistics.promptTokens > 0) used = message->statistics.promptTokens + std::ssize(message->tokens);
    }
    return used == 0 ? QString()
                     : tr("%1 of %2").arg(Wording::tokens(used), Wording::tokens(slot_.model().plan.context));
}

void Session::open(const QString& conversation) {
    if (conversation != this->conversation()) transcript_.show(conversation.toStdString());
    awaitingModel_.clear();
    sendsOnceRead_ = false;
    pictures_.show(conversation.toStdString());
    emit conversationChanged();
    emit draftChanged();
}

void Session::rename(const QString& conversation, const QString& title) {
    if (!title.trimmed().isEmpty()) store_.rename(conversation.toStdString(), title.simplified().toStdString());
}

void Session::remove(const QString& conversation) {
    const app::Id id = conversation.toStdString();
    drafts_.remove(conversation);
    if (id == transcript_.conversation()) open({});
    pictures_.forget(id);
    chat_.stop(id);
    store_.remove(id);
}

void Session::send() {
    const app::Id shown = transcript_.conversation();
    const QString text = draft().trimmed().isEmpty() ? QString() : draft();
    const std::vector<app::Attachment> pictures = pictures_.pictures();
    sendsOnceRead_ = pictures_.reading();
    if (sendsOnceRead_ || pictures_.blocked()) return;
    if ((text.isEmpty() && pictures.empty()) || (!shown.empty() && store_.find(shown) == nullptr)) return;
    if (slot_.name().empty()) {
        emit modelNeeded();
        return;
    }
    setDraft({});
    awaitingModel_.clear();
    const app::Id conversation = chat_.send(shown, text.toStdString(), pictures);
    pictures_.handOver(conversation);
    open(QString::fromStdString(conversation));
    emit sent();
}

void Session::regenerate(const QString& reply) {
    if (slot_.name().empty()) {
        awaitingModel_ = reply;
        emit modelNeeded();
        return;
    }
    awaitingModel_.clear();
    chat_.regenerate(transcript_.conversation(), reply.toStdString());
    emit sent();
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

void Session::remedyReply(const QString& reply) {
    const app::Message* failed = transcript_.find(reply);
    if (failed == nullptr) return;
    if (failed->failure.remedy == app::Remedy::Retry) {
        regenerate(reply);
    } else if (failed->failure.remedy == app::Remedy::UseCpu && !slot_.name().empty()) {
        chat_.continueOnCpu(transcript_.conversation(), failed->id);
    } else if (failed->failure.remedy == app::Remedy::LessDetail && !slot_.name().empty()) {
        chat_.retryWithLessDetail(transcript_.conversation(), failed->id);
    } else if (failed->failure.remedy == app::Remedy::LoadAnyway) {
        model_.retry();
        regenerate(reply);
    } else {
        awaitingModel_ = reply;
        apply(failed->failure.remedy);
    }
}

void Session::remedyModel() { apply(model_.remedyNeeded()); }

void Session::apply(app::Remedy remedy) {
    switch (remedy) {
        case app::Remedy::Retry:
        case app::Remedy::LoadAnyway: model_.retry(); break;
        case app::Remedy::UseCpu:
            slot_.setAvoidsGpus(true);
            model_.retry();
            break;
        case app::Remedy::MoreContext:
        case app::Remedy::ChangeSettings: emit settingsNeeded(); break;
        case app::Remedy::LessDetail:
        case app::Remedy::ChooseModel: emit modelNeeded(); break;
        case app::Remedy::Download: model_.downloadOriginal(); break;
        case app::Remedy::NewChat: open({}); break;
    }
}

bool Session::pasteAttachment() {
    const QMimeData* data = QGuiApplication::clipboard()->mimeData();
    if (data == nullptr || !Offering::pastesAsAttachment(*data)) return false;
    pictures_.add(Offering::of(*data));
    return true;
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

void Session::commitComposition() const { QGuiApplication::inputMethod()->commit(); }

}  // namespace dray::ui
