#include "ui/models/my_models.h"

#include "ui/models/wording.h"

namespace dray::ui {
namespace {

namespace fs = std::filesystem;

QString textOf(const fs::path& path) { return QString::fromStdString(path.string()); }

}  // namespace

MyModels::MyModels(ModelList& list, Preferences& preferences, Release release)
    : list_(list), preferences_(preferences), release_(std::move(release)) {
    connect(&list, &ModelList::surveyed, this, &MyModels::refresh);
    connect(this, &MyModels::filterChanged, this, &MyModels::refresh);
}

const app::LocalModel* MyModels::find(const QString& path) const {
    const auto models = list_.localModels();
    const auto found = std::ranges::find(models, fs::path(path.toStdString()), &app::LocalModel::path);
    return found == models.end() ? nullptr : &*found;
}

LocalDetails MyModels::details() const {
    const app::LocalModel* model = find(selected_);
    return model == nullptr ? LocalDetails() : LocalDetails::of(*model, preferences_.settings());
}

QString MyModels::status() const {
    const auto models = list_.localModels();
    if (!list_.scanned()) return tr("Looking for models…");
    if (models.empty()) return tr("No models yet. Find one in Discover, or drop one here.");
    if (entries_.rowCount() == 0) return tr("No model matches.");
    uint64_t bytes = 0;
    for (const app::LocalModel& model : models) bytes += model.summary.bytes;
    return (models.size() == 1 ? tr("1 model") : tr("%L1 models").arg(models.size())) + " · " + Wording::bytes(bytes);
}

void MyModels::change(const std::function<void(app::Settings&)>& edit) {
    preferences_.change(edit);
    list_.scan();
}

void MyModels::add(const QUrl& url) {
    if (!url.isLocalFile()) return;
    fs::path path = modelAt(url);
    worker_.runUnless(
        {},
        [path] {
            // A file says here why it is no model. A folder may be filled later.
            if (!fs::is_directory(path)) inspectModel(path);
            return path;
        },
        [this](const fs::path& added) {
            preferences_.change([&](app::Settings& settings) { settings.addModelPath(added); });
            tell(tr("Looking for models in %1…").arg(textOf(added.filename())));
            list_.scanAndThen([this, added] { announce(added); });
        },
        std::bind_front(&MyModels::showProblem, this));
}

void MyModels::announce(const fs::path& added) {
    int count = 0;
    for (const app::LocalModel& model : list_.localModels()) {
        if (std::ranges::mismatch(added, model.path).in1 != added.end()) continue;
        if (++count == 1) selected_ = textOf(model.path);
    }
    emit selectionChanged();
    const QString name = textOf(added.filename());
    if (count == 0) {
        tell(tr("%1 has no model that is new to the list. Dray looks for .gguf files and checkpoints.").arg(name));
    } else {
        tell(count == 1 ? tr("Added 1 model from %1.").arg(name)
                        : tr("Added %L1 models from %2.").arg(count).arg(name));
    }
}

void MyModels::forgetFolder(const QString& folder) {
    change([path = fs::path(folder.toStdString())](app::Settings& settings) {
        std::erase(settings.addedModelPaths, path);
        std::erase(settings.earlierDownloadFolders, path);
    });
}

void MyModels::chooseProjector(int place) {
    const app::LocalModel* model = find(selected_);
    if (model == nullptr || place >= LocalDetails::FirstFile + std::ssize(model->projectors)) return;
    change([&](app::Settings& settings) {
        settings.projectors.erase(model->name);
        if (place == LocalDetails::NoProjector) settings.projectors[model->name] = fs::path();
        if (place >= LocalDetails::FirstFile)
            settings.projectors[model->name] = model->projectors[place - LocalDetails::FirstFile];
    });
    emit selectionChanged();
}

void MyModels::weighRemoval() {
    const app::LocalModel* model = find(selected_);
    if (model == nullptr) return;
    const QString title = QString::fromStdString(model->summary.name);
    if (model->removal != app::LocalModel::Removal::Deletes) {
        emit removalWeighed(selected_, tr("The files of “%1” stay where they are.").arg(title));
        return;
    }
    worker_.runUnless(
        {}, [model = *model] { return app::bytesFreedBy(model); },
        [this, title, path = selected_](uint64_t bytes) {
            if (path != selected_) return;
            emit removalWeighed(path, tr("Deleting “%1” frees %2. Other programs that use the Hugging Face cache lose "
                                         "it too. Your chats stay.")
                                          .arg(title, Wording::bytes(bytes)));
        },
        std::bind_front(&MyModels::showProblem, this));
}

void MyModels::remove(const QString& path) {
    const app::LocalModel* found = find(path);
    if (found == nullptr) return;
    const app::LocalModel model = *found;
    selected_.clear();
    emit selectionChanged();
    if (model.removal == app::LocalModel::Removal::Deletes) {
        release_(model, [this, model] { erase(model); });
    } else {
        change([&](app::Settings& settings) { app::forgetModel(settings, model); });
        tell(tr("%1 is off the list.").arg(QString::fromStdString(model.summary.name)));
    }
    emit removed();
}

void MyModels::erase(const app::LocalModel& model) {
    const QString title = QString::fromStdString(model.summary.name);
    tell(tr("Deleting %1…").arg(title));
    worker_.runUnless(
        {}, [model] { return app::removeModel(model); },
        [this, title](uint64_t bytes) {
            list_.scanAndThen(
                [this, title, bytes] { tell(tr("Deleted %1, which freed %2.").arg(title, Wording::bytes(bytes))); });
        },
        std::bind_front(&MyModels::showProblem, this));
}

void MyModels::tell(const QString& news, bool failed) {
    news_ = news;
    failed_ = failed;
    emit changed();
}

void MyModels::refresh() {
    std::map<QString, QList<ModelEntry>> byOrigin;
    for (const app::LocalModel& model : list_.localModels()) {
        ModelEntry entry = ModelList::entryOf(model);
        const QString origin = QString::fromStdString(model.origin);
        if (!Wording::matches(filter_, entry.title + ' ' + entry.detail + ' ' + origin)) continue;
        entry.name = textOf(model.path);
        if (byOrigin[origin].isEmpty()) entry.heading = origin;
        byOrigin[origin].append(entry);
    }
    QVariantList rows;
    for (const auto& [origin, group] : byOrigin) {
        for (const ModelEntry& entry : group) rows.append(QVariant::fromValue(entry));
    }
    entries_.assign(rows);

    QVariantList paths;
    for (const fs::path& path : preferences_.settings().addedModelPaths) paths.append(textOf(path));
    for (const fs::path& path : preferences_.settings().earlierDownloadFolders) paths.append(textOf(path));
    folders_.assign(paths);

    if (find(selected_) == nullptr) selected_.clear();
    emit selectionChanged();
    emit changed();
}

}  // namespace dray::ui
