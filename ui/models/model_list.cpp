#include "ui/models/model_list.h"

#include "app/library/resolve.h"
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

ModelList::ModelList(const Preferences& preferences) : preferences_(preferences) { scan(); }

ModelList::~ModelList() { stop_.request_stop(); }

void ModelList::scan() {
    worker_.run(
        [this, settings = preferences_.settings()] {
            Survey survey{probeMachine(), app::listLocalModels(settings, stop_.get_token())};
            adoptName(survey.local, settings.lastModel);
            survey.offers = app::catalogueFor(survey.machine.totalRam);
            std::erase_if(survey.offers, [](const auto& offer) { return app::findModel(offer.name).has_value(); });
            survey.trial = app::findModel(app::trialModel().name);
            worker_.deliver([this, survey] {
                const QVariantList before = entries();
                survey_ = survey;
                // The rows are made anew on a change, which loses a click that is under way, and the scrolling.
                if (before.isEmpty() || entries() != before) emit changed();
            });
        },
        [this](const app::Failure&) {
            if (!survey_) survey_ = Survey{.offers = {app::trialModel()}};
            emit changed();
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
    return few + offers();
}

QVariantList ModelList::local() const {
    QVariantList entries;
    if (!survey_) return entries;
    for (const app::LocalModel& model : survey_->local) {
        const std::string& name = model.name;
        const ModelSummary& summary = model.summary;
        const bool usable = summary.unsupported.empty();
        entries.append(QVariant::fromValue(ModelEntry{
            .name = QString::fromStdString(name),
            .title = QString::fromStdString(summary.name),
            .detail = QString::fromStdString(usable ? summary.quantisation + " · " + name : summary.unsupported),
            .size = Wording::bytes(summary.bytes),
            .here = true,
            .usable = usable}));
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
