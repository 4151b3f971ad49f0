#include "ui/models/model_list.h"

#include <QDir>

#include "app/library/resolve.h"
#include "app/settings/remote_name.h"
#include "inference/core/error.h"
#include "ui/models/wording.h"

namespace dray::ui {
namespace {

// A model has several names. The one in use is listed under the name that it was chosen by.
void adoptName(std::vector<app::LocalModel>& models, const std::string& name) {
    std::optional<std::filesystem::path> path;
    try {
        path = app::findModel(name);
    } catch (const Error&) {
        return;  // it has gone, which loading it will explain
    }
    for (app::LocalModel& model : models) {
        if (model.path == path) model.name = name;
    }
}

}  // namespace

std::filesystem::path modelAt(const QUrl& file) {
    const std::filesystem::path path = QDir::cleanPath(file.toLocalFile()).toStdString();
    return path.extension() == ".safetensors" || path.extension() == ".json" ? path.parent_path() : path;
}

ModelList::ModelList(const Preferences& preferences) : preferences_(preferences) { scan(); }

ModelList::~ModelList() { stop_.request_stop(); }

void ModelList::scanAndThen(const std::function<void()>& then) {
    worker_.run(
        [this, then, settings = preferences_.settings()] {
            Survey survey{probeMachine(), app::listLocalModels(settings, stop_.get_token())};
            adoptName(survey.local, settings.lastModel);
            survey.offers = app::catalogueFor(survey.machine.totalRam);
            std::erase_if(survey.offers, [](const auto& offer) { return app::findModel(offer.name).has_value(); });
            survey.trial = app::findModel(app::trialModel().name);
            worker_.deliver([this, then, survey] {
                const QVariantList before = entries();
                survey_ = survey;
                // The rows are made anew on a change, which loses a click that is under way, and the scrolling.
                if (before.isEmpty() || entries() != before) emit changed();
                emit surveyed();
                then();
            });
        },
        [this, then](const app::Failure&) {
            if (!survey_) survey_ = Survey{.offers = {app::trialModel()}};
            emit changed();
            emit surveyed();
            then();
        });
}

QString ModelList::machine() const {
    if (!survey_ || survey_->machine.totalRam == 0) return {};
    const Machine& machine = survey_->machine;
    return QStringList{tr("%1 of memory").arg(Wording::bytes(machine.totalRam)),
                       machine.cores == 1 ? tr("1 core") : tr("%1 cores").arg(machine.cores),
                       QString::fromStdString(machine.cpuName)}
        .join(" · ");
}

QVariantList ModelList::suggestions() const {
    constexpr int kMostLocal = 3;
    const QVariantList here = local();
    QVariantList few;
    for (qsizetype i = 0; i < here.size(); ++i) {
        const app::LocalModel& model = survey_->local[i];
        if (model.summary.unsupported.empty() && (few.size() < kMostLocal || model.path == survey_->trial))
            few.append(here[i]);
    }
    return few + remote().mid(0, kMostLocal) + offers();
}

std::span<const app::LocalModel> ModelList::localModels() const {
    return survey_ ? std::span(survey_->local) : std::span<const app::LocalModel>();
}

ModelEntry ModelList::entryOf(const app::LocalModel& model) {
    const ModelSummary& summary = model.summary;
    const bool usable = summary.unsupported.empty();
    return {.name = QString::fromStdString(model.name),
            .title = QString::fromStdString(summary.name),
            .detail = QString::fromStdString(usable ? summary.quantisation + " · " + model.name : summary.unsupported),
            .size = summary.bytes > 0 ? Wording::bytes(summary.bytes) : QString(),
            .here = true,
            .usable = usable};
}

QVariantList ModelList::local() const {
    QVariantList entries;
    for (const app::LocalModel& model : localModels()) entries.append(QVariant::fromValue(entryOf(model)));
    return entries;
}

QVariantList ModelList::remote() const {
    QVariantList entries;
    for (const auto& [address, ids] : preferences_.settings().endpoints) {
        for (const std::string& id : ids) {
            const app::RemoteName name{address, id};
            entries.append(QVariant::fromValue(ModelEntry{.name = QString::fromStdString(name.text()),
                                                          .title = QString::fromStdString(name.title()),
                                                          .detail = QString::fromStdString(address),
                                                          .badge = tr("Remote"),
                                                          .here = true,
                                                          .remote = true}));
        }
    }
    return entries;
}

QVariantList ModelList::offers() const {
    QVariantList entries;
    if (!survey_) return entries;
    for (const app::CatalogueModel& offer : survey_->offers) {
        ModelEntry entry{.name = QString::fromStdString(offer.name),
                         .title = QString::fromStdString(offer.title),
                         .detail = QString::fromStdString(offer.description),
                         .size = Wording::bytes(offer.bytes)};
        if (offer.recommended) entry.badge = tr("Best here");
        if (offer.trial) entry.badge = tr("Quick trial");
        entries.append(QVariant::fromValue(entry));
    }
    return entries;
}

ModelSummary ModelList::summaryOf(const std::string& name) const {
    if (const auto remoteName = app::RemoteName::of(name)) return {.name = remoteName->title()};
    if (survey_) {
        for (const app::LocalModel& model : survey_->local) {
            if (model.name == name) return model.summary;
        }
        for (const app::CatalogueModel& offer : survey_->offers) {
            if (offer.name == name) return {.name = offer.title};
        }
    }
    return {.name = QString::fromStdString(name).section('/', -1, -1, QString::SectionSkipEmpty).toStdString()};
}

}  // namespace dray::ui
