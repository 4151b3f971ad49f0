#include "ui/models/picture_advice.h"

namespace dray::ui {

PictureAdvice::PictureAdvice(DraftAttachments& draft, const app::VisionCheck& check, CurrentModel& model,
                             const ModelList& models, Preferences& preferences)
    : draft_(draft), check_(check), model_(model), models_(models), preferences_(preferences) {
    connect(&draft, &DraftAttachments::changed, this, &PictureAdvice::refresh);
    connect(&models, &ModelList::surveyed, this, &PictureAdvice::refresh);
}

void PictureAdvice::refresh() {
    advise({});
    const app::Vision* vision = check_.vision();
    if (model_.name().isEmpty() && !draft_.pictures().empty()) {
        advise(tr("Pictures need a model that can see."));
        offerModel();
    } else if (vision != nullptr && !vision->sees()) {
        adviseOnBlindness(*vision);
    } else if (vision != nullptr && draft_.blocked()) {
        adviseOnCost(*vision, draft_.room().value_or(0));
    }
    emit changed();
}

void PictureAdvice::adviseOnBlindness(const app::Vision& vision) {
    if (draft_.blocked()) {
        advise(vision.blindness.empty() ? tr("%1 cannot see pictures.").arg(model_.title())
                                        : QString::fromStdString(vision.blindness));
    } else if (!draft_.earlierPictures().empty()) {
        advise(tr("%1 does not see the pictures in this conversation.").arg(model_.title()));
    } else {
        return;
    }
    offerProjector(vision);
    offerModel();
}

void PictureAdvice::adviseOnCost(const app::Vision& vision, int room) {
    const std::vector<app::Attachment> pictures = draft_.pictures();
    advise((pictures.size() == 1 ? tr("The picture takes %L1 tokens, and the context has room for %L2.")
                                 : tr("The pictures take %L1 tokens, and the context has room for %L2."))
               .arg(vision.cost(pictures))
               .arg(std::max(0, room - app::Vision::kLeastRoom)));
    if (const std::optional<Detail> most = vision.detailToFit(pictures, room)) {
        offer(Wording::remedy(app::Remedy::LessDetail), [this, most = *most] { draft_.limitDetail(most); });
    }
    offer(Wording::remedy(app::Remedy::MoreContext), [this] { emit settingsNeeded(); });
}

void PictureAdvice::offerProjector(const app::Vision& vision) {
    const std::span<const app::LocalModel> local = models_.localModels();
    const auto listed = std::ranges::find(local, model_.name().toStdString(), &app::LocalModel::name);
    if (listed == local.end()) return;
    const std::string name = listed->name;
    if (preferences_.settings().projectors.contains(name) && !listed->projectors.empty()) {
        offer(tr("Use its projector"),
              [this, name] { preferences_.change([&](app::Settings& settings) { settings.projectors.erase(name); }); });
    } else if (vision.projector.empty() && !listed->repository.empty() && listed->path.extension() == ".gguf") {
        // Only the Hub knows whether there is one. The model's page says so, and its Update fetches it.
        offer(tr("Look for its projector"), [this] { emit repositoryNeeded(model_.name()); });
    }
}

void PictureAdvice::offerModel() {
    const auto offerChoice = [this](const QString& label, const std::string& name) {
        offer(label, [this, name] { model_.choose(QString::fromStdString(name)); });
    };
    const std::string chosen = model_.name().toStdString();
    for (const app::LocalModel& model : models_.localModels()) {
        if (!model.summary.vision || !model.summary.unsupported.empty() || model.name == chosen) continue;
        offerChoice(tr("Use %1").arg(QString::fromStdString(model.summary.name)), model.name);
        return;
    }
    for (const app::CatalogueModel& model : app::wholeCatalogue()) {
        if (!model.vision || model.name == chosen) continue;
        offerChoice(tr("Get %1 (%2)").arg(QString::fromStdString(model.title), Wording::bytes(model.bytes)),
                    model.name);
        return;
    }
}

}  // namespace dray::ui
