#include "ui/models/current_model.h"

#include <QDir>

#include "app/library/git_clone.h"

namespace dray::ui {
namespace {

namespace fs = std::filesystem;
using Asked = app::ModelSlot::Asked;
using State = app::ModelSlot::State;

}  // namespace

CurrentModel::CurrentModel(app::ModelSlot& slot, ModelList& list, Preferences& preferences)
    : slot_(slot), list_(list), preferences_(preferences), lastWorking_(preferences.settings().lastModel) {
    slot.choose(lastWorking_);
    slot.checkLastLoad();
    connect(&slot, &app::ModelSlot::stateChanged, this, &CurrentModel::onState);
    connect(&slot, &app::ModelSlot::progressed, this, &CurrentModel::onProgress);
    connect(&list, &ModelList::changed, this, &CurrentModel::changed);
}

void CurrentModel::choose(const QString& name) {
    QString typed = name.trimmed();
    if (typed.isEmpty()) return;
    if (typed.startsWith("~/")) typed.replace(0, 1, QDir::homePath());
    const bool listed = std::ranges::count(list_.localModels(), typed.toStdString(), &app::LocalModel::name) > 0;
    if (typed.startsWith('/') && typed != this->name() && !listed) {
        chooseFile(QUrl::fromLocalFile(typed));
        return;
    }
    clearFailure();
    slot_.choose(typed.toStdString());
    slot_.load(Asked::ByUser);
}

void CurrentModel::chooseFile(const QUrl& file) {
    if (!file.isLocalFile()) {
        choose(file.toString());  // a link to the Hub, dragged from a browser
        return;
    }
    const fs::path path = modelAt(file);
    const auto accept = [this, path] {
        preferences_.change([&](app::Settings& settings) { settings.addModelPath(path); });
        clearFailure();
        slot_.choose(path.string());
        slot_.load(Asked::ByUser);
    };
    worker_.run(
        [this, path, accept] {
            const ModelSummary found = inspectModel(path);
            if (!found.unsupported.empty()) throw Error(Fault::Unsupported, found.unsupported);
            worker_.deliver(accept);
        },
        [this, path](const app::Failure& failure) {
            failure_ = failure;
            refusedFile_ = path;
            emit changed();
        });
}

void CurrentModel::select(const QString& name) {
    clearFailure();
    slot_.choose(name.toStdString());
}

void CurrentModel::forget(const std::string& name) {
    if (lastWorking_ == name) lastWorking_.clear();
    if (preferences_.settings().lastModel == name) remember(lastWorking_);
    if (slot_.name() == name) select({});
}

void CurrentModel::dismissFailure() {
    if (slot_.state() == State::Failed) slot_.choose(preferences_.settings().lastModel);
    clearFailure();
}

void CurrentModel::clearFailure() {
    failure_ = {};
    refusedFile_.clear();
    emit changed();
}

void CurrentModel::downloadOriginal() {
    const fs::path placeholder = refusedFile_.empty() ? fs::path(slot_.name()) : refusedFile_;
    worker_.run(
        [this, placeholder] {
            const std::string name = app::hubNameInClone(placeholder, placeholder.extension() != ".gguf");
            worker_.deliver([this, origin = QString::fromStdString(name)] {
                if (origin.isEmpty()) emit nameNeeded();
                choose(origin);
            });
        },
        [this](const app::Failure&) { emit nameNeeded(); });
}

void CurrentModel::retry() { choose(refusedFile_.empty() ? name() : QString::fromStdString(refusedFile_.string())); }

QList<double> CurrentModel::memoryShares() const {
    return ready() ? Wording::memoryShares(slot_.model().plan) : QList<double>();
}

QString CurrentModel::memory() const {
    if (!ready()) return {};
    const Plan& plan = slot_.model().plan;
    if (const auto name = app::RemoteName::of(slot_.name())) {
        return tr("Messages are sent to %1 · %2 context")
            .arg(QString::fromStdString(name->address), Wording::tokens(plan.context));
    }
    QStringList facts;
    for (const GpuPlan& gpu : plan.gpus) {
        if (gpu.bytes > 0) facts << tr("%1 on %2").arg(Wording::bytes(gpu.bytes), QString::fromStdString(gpu.name));
    }
    facts << tr("%1 memory").arg(Wording::bytesOf(plan.ramBytes, plan.totalRam))
          << tr("%1 context").arg(Wording::tokens(plan.context));
    return facts.join(" · ");
}

QString CurrentModel::notice() const {
    const QString notes = ready() ? Wording::notes(slot_.model().plan) : QString();
    return notes == dismissedNotice_ ? QString() : notes;
}

void CurrentModel::dismissNotice() {
    dismissedNotice_ = notice();
    emit changed();
}

void CurrentModel::remember(const std::string& name) {
    preferences_.change([&](app::Settings& settings) { settings.lastModel = name; });
}

void CurrentModel::onState() {
    failure_ = slot_.state() == State::Failed ? slot_.failure() : app::Failure();
    refusedFile_.clear();
    if (ready()) lastWorking_ = slot_.name();
    if (failure_.remedy == app::Remedy::ChooseModel) remember(lastWorking_);
    onProgress();
    if (ready()) list_.scan();
    emit changed();
}

void CurrentModel::onProgress() {
    // Only a model that is known to exist is worth coming back to, or warning of if its load ends the process.
    const bool arrives = (downloading() && slot_.download().total > 0) || (loading() && slot_.loading().total > 0);
    if (ready() || arrives) remember(slot_.name());
    wait_ = Wording::waitForModel(slot_);
    emit progressed();
}

}  // namespace dray::ui
