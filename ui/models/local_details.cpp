#include "ui/models/local_details.h"

#include "ui/models/wording.h"

namespace dray::ui {

LocalDetails LocalDetails::of(const app::LocalModel& model, const app::Settings& settings) {
    LocalDetails details{.name = QString::fromStdString(model.name),
                         .title = QString::fromStdString(model.summary.name),
                         .problem = QString::fromStdString(model.summary.unsupported),
                         .download = QString::fromStdString(model.remedy),
                         .vision = model.summary.vision || !model.projector.empty(),
                         .removable = model.removal != app::LocalModel::Removal::None,
                         .deletes = model.removal == app::LocalModel::Removal::Deletes};
    QStringList facts{QString::fromStdString(model.summary.quantisation), QString::fromStdString(model.origin)};
    facts.removeAll(QString());
    details.summary = facts.join(" · ");
    details.listFacts(model);
    details.listProjectors(model, settings);
    return details;
}

void LocalDetails::listFacts(const app::LocalModel& model) {
    const auto add = [this](bool known, const QString& label, const QString& value) {
        if (!known) return;
        labels << label;
        values << value;
    };
    const ModelSummary& read = model.summary;
    add(read.bytes > 0, tr("Size"),
        read.shards > 1 ? tr("%1 in %2 files").arg(Wording::bytes(read.bytes)).arg(read.shards)
                        : Wording::bytes(read.bytes));
    add(read.parameters > 0, tr("Parameters"), Wording::count(read.parameters));
    add(!read.architecture.empty(), tr("Architecture"), QString::fromStdString(read.architecture));
    add(read.context > 0, tr("Context"), tr("%L1 tokens").arg(read.context));
    add(model.name != model.path.string(), tr("Name"), name);
    add(true, tr("Path"), QString::fromStdString(model.path.string()));
}

void LocalDetails::listProjectors(const app::LocalModel& model, const app::Settings& settings) {
    const auto chosen = settings.projectors.find(model.name);
    const bool automatic = chosen == settings.projectors.end();
    if (automatic && model.projectors.empty()) return;
    const QString paired = QString::fromStdString(model.projector.filename().string());
    projectors << (automatic ? tr("Automatic: %1").arg(paired.isEmpty() ? tr("none") : paired) : tr("Automatic"))
               << tr("None");
    if (!automatic && chosen->second.empty()) projector = NoProjector;
    for (const std::filesystem::path& file : model.projectors) {
        if (!automatic && file == chosen->second) projector = static_cast<int>(projectors.size());
        projectors << QString::fromStdString(file.filename().string());
    }
}

}  // namespace dray::ui
