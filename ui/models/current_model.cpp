#include "ui/models/current_model.h"

#include <QDir>
#include <QFile>
#include <QRegularExpression>
#include <algorithm>
#include <numeric>

namespace dray::ui {
namespace {

namespace fs = std::filesystem;
using State = app::ModelSlot::State;

// Any file of a checkpoint stands for its folder.
fs::path modelAt(const fs::path& file) {
    return file.extension() == ".safetensors" || file.extension() == ".json" ? file.parent_path() : file;
}

// The Hub name of a model that lies in a Git clone of a Hub repository; otherwise empty.
QString originOf(const fs::path& model) {
    static const QRegularExpression kRemote(R"((?:huggingface\.co|hf\.co)[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?\s)");
    for (fs::path folder = model; folder.has_relative_path(); folder = folder.parent_path()) {
        QFile config(QString::fromStdString((folder / ".git/config").string()));
        if (!config.open(QIODevice::ReadOnly)) continue;
        QString name = kRemote.match(QString::fromUtf8(config.read(1 << 16))).captured(1);
        if (!name.isEmpty() && model.extension() == ".gguf") {
            name += "/" + QString::fromStdString(model.lexically_relative(folder).string());
        }
        return name;
    }
    return {};
}

}  // namespace

CurrentModel::CurrentModel(app::ModelSlot& slot, ModelList& list, Preferences& preferences)
    : slot_(slot), list_(list), preferences_(preferences), lastWorking_(preferences.settings().lastModel) {
    slot.choose(lastWorking_);
    connect(&slot, &app::ModelSlot::stateChanged, this, &CurrentModel::onState);
    connect(&slot, &app::ModelSlot::progressed, this, &CurrentModel::onProgress);
    connect(&list, &ModelList::changed, this, &CurrentModel::changed);
}

void CurrentModel::choose(const QString& name) {
    QString typed = name.trimmed();
    if (typed.isEmpty()) return;
    if (typed.startsWith("~/")) typed.replace(0, 1, QDir::homePath());
    if (typed.startsWith('/') && typed != this->name()) {
        chooseFile(QUrl::fromLocalFile(typed));
        return;
    }
    clearFailure();
    slot_.choose(typed.toStdString());
    slot_.load();
}

void CurrentModel::chooseFile(const QUrl& file) {
    if (!file.isLocalFile()) {
        choose(file.toString());  // a link to the Hub, dragged from a browser
        return;
    }
    const fs::path path = modelAt(QDir::cleanPath(file.toLocalFile()).toStdString());
    const auto accept = [this, path] {
        preferences_.change([&](app::Settings& settings) {
            std::erase(settings.addedModelPaths, path);
            settings.addedModelPaths.push_back(path);
        });
        clearFailure();
        slot_.choose(path.string());
        slot_.load();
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
            worker_.deliver([this, origin = originOf(placeholder)] {
                if (origin.isEmpty()) emit nameNeeded();
                choose(origin);
            });
        },
        [this](const app::Failure&) { emit nameNeeded(); });
}

void CurrentModel::retry() { choose(refusedFile_.empty() ? name() : QString::fromStdString(refusedFile_.string())); }

QList<double> CurrentModel::memoryShares() const {
    if (!ready()) return {0, 0, 0};
    const Plan& plan = slot_.model().plan;
    double gpu = 0;
    for (const GpuPlan& device : plan.gpus) gpu += static_cast<double>(device.bytes);
    const auto ram = static_cast<double>(plan.ramBytes);
    const auto disk = static_cast<double>(plan.diskBytes);
    // The rest of the bar is the memory that is left.
    const double whole = std::max({gpu + ram + disk, static_cast<double>(plan.ramBudget), 1.0});
    return {gpu / whole, ram / whole, disk / whole};
}

QString CurrentModel::memory() const {
    if (!ready()) return {};
    const Plan& plan = slot_.model().plan;
    return tr("%1 of %2 memory · %3 context")
        .arg(Wording::bytes(plan.ramBytes), Wording::bytes(plan.ramBudget), Wording::tokens(plan.context));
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
    // Only a model that is known to exist is worth coming back to.
    if (ready() || (downloading() && slot_.download().total > 0)) remember(slot_.name());
    wait_ = Wording::waitForModel(slot_);
    emit progressed();
}

}  // namespace dray::ui
