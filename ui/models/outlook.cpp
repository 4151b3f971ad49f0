#include "ui/models/outlook.h"

#include "app/settings/remote_name.h"
#include "ui/models/wording.h"

namespace dray::ui {
namespace {

enum Tier { kGpuTier, kRamTier, kDiskTier };

}  // namespace

Outlook::Outlook(app::Forecaster& forecaster, const app::ModelSlot& slot, const app::ChatService& chat)
    : forecaster_(forecaster), slot_(slot), chat_(chat) {
    connect(&forecaster, &app::Forecaster::changed, this, &Outlook::changed);
    connect(&slot, &app::ModelSlot::stateChanged, this, &Outlook::changed);
    connect(&slot, &app::ModelSlot::settingsChanged, this, &Outlook::changed);
    connect(&chat, &app::ChatService::turnsChanged, this, &Outlook::changed);
}

void Outlook::setWatched(bool watched) {
    watched_ = watched;
    forecaster_.setWatched(watched);
    emit watchedChanged();
}

QString Outlook::headline() const {
    if (app::RemoteName::of(slot_.name())) return tr("Runs on another machine");
    if (!obstacle().isEmpty()) return tr("Cannot be loaded");
    return planned() ? Wording::expectedSpeed(forecast().plan->generatedPerSecond) : tr("No estimate yet");
}

QString Outlook::summary() const {
    if (const auto name = app::RemoteName::of(slot_.name())) return QString::fromStdString(name->address);
    if (!obstacle().isEmpty()) return tr("The reason is given below");
    if (forecaster_.checking()) return tr("Checking and timing the devices…");
    if (!planned()) {
        if (slot_.state() == app::ModelSlot::State::Loading) return tr("It follows when the model has loaded");
        return forecast().absent ? tr("It follows the download") : tr("Looking at this computer…");
    }
    const Plan& plan = *forecast().plan;
    if (plan.diskBytes > 0) return tr("Runs partly from disk");
    const qsizetype gpus = Wording::gpusInUse(plan).size();
    if (gpus == 0) return tr("Runs on the CPU");
    const QString where = gpus == 1 ? tr("the GPU") : tr("%1 GPUs").arg(gpus);
    const bool wholly = plan.gpuLayers == plan.layers && (plan.expertLayers == 0 || plan.expertsOnGpus >= 1);
    return (wholly ? tr("Runs on %1") : tr("Runs on %1 and the CPU")).arg(where);
}

QList<double> Outlook::shares() const { return planned() ? Wording::memoryShares(*forecast().plan) : QList<double>(); }

// The rows stay the same while a slider moves, so that nothing shifts under the pointer.
QVariantList Outlook::places() const {
    if (!forecast().plan) return {};
    const Plan& plan = *forecast().plan;
    QVariantList rows;
    const auto add = [&](Tier tier, const QString& name, const QString& amount, bool overfull) {
        rows.append(QVariant::fromValue(Place{tier, name, planned() ? amount : "–", planned() && overfull}));
    };
    for (const GpuPlan& gpu : plan.gpus) {
        add(kGpuTier, QString::fromStdString(gpu.name), Wording::bytesOf(gpu.bytes, gpu.totalBytes),
            gpu.bytes > gpu.budget);
    }
    add(kRamTier, tr("Memory"), Wording::bytesOf(plan.ramBytes, plan.totalRam), plan.ramBytes > plan.ramBudget);
    add(kDiskTier, tr("Disk"), plan.diskBytes > 0 ? Wording::bytes(plan.diskBytes) : tr("None"), false);
    return rows;
}

QString Outlook::notes() const { return planned() ? Wording::notes(*forecast().plan) : QString(); }

QString Outlook::status() const {
    if (!loaded()) {
        const QString wait = Wording::waitForModel(slot_).title;
        return wait.isEmpty() ? tr("Not loaded") : wait + "…";
    }
    if (app::RemoteName::of(slot_.name())) return tr("Connected");
    if (slot_.outdated() && !obstacle().isEmpty()) return tr("Still loaded as before");
    if (slot_.outdated())
        return idle() ? tr("Changes apply at your next message") : tr("Changes apply after this reply");
    if (slot_.avoidsGpus()) return tr("On the CPU since the GPU failed");
    const QStringList gpus = Wording::gpusInUse(slot_.model().plan);
    return gpus.isEmpty() ? tr("Loaded on the CPU") : tr("Loaded on %1").arg(gpus.join(", "));
}

}  // namespace dray::ui
