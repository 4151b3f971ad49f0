#include "ui/models/settings_form.h"

#include <algorithm>

#include "ui/models/wording.h"

namespace dray::ui {

using app::ChosenDevice;
using app::Knob;
using app::ModelSettings;

SettingsForm::SettingsForm(Scope scope, Preferences& preferences, const app::ModelSlot& slot,
                           const app::Forecaster& forecaster)
    : scope_(scope), preferences_(preferences), slot_(slot), forecaster_(forecaster) {
    for (size_t i = 0; i < dials_.size(); ++i) {
        connect(&dials_[i], &Dial::edited, this, [this, knob = static_cast<Knob>(i)](std::optional<int64_t> value) {
            edit([&](ModelSettings& settings) {
                settings.values.erase(knob);
                if (value) settings.values[knob] = *value;
            });
        });
    }
    connect(&preferences, &Preferences::changed, this, &SettingsForm::refresh);
    connect(&slot, &app::ModelSlot::stateChanged, this, &SettingsForm::refresh);
    connect(&forecaster, &app::Forecaster::changed, this, &SettingsForm::refresh);
    refresh();
}

ModelSettings SettingsForm::own() const {
    const app::Settings& settings = preferences_.settings();
    return scope_ == Scope::Model ? settings.ownSettingsOf(slot_.name()) : settings.defaults;
}

ModelSettings SettingsForm::inherited() const {
    return scope_ == Scope::Model ? preferences_.settings().defaults : ModelSettings();
}

void SettingsForm::edit(const std::function<void(ModelSettings&)>& change) {
    preferences_.change([&](app::Settings& settings) {
        change(scope_ == Scope::Model ? settings.models[slot_.name()] : settings.defaults);
    });
}

void SettingsForm::resetAll() {
    edit([](ModelSettings& settings) { settings = {}; });
}

void SettingsForm::toggleDevice(int index) {
    if (index < 0 || index >= deviceCount()) return;
    const DeviceEntry entry = entries_[index];
    std::vector<ChosenDevice> devices = entry.gpu ? chosenDevices() : std::vector<ChosenDevice>();
    std::erase_if(devices,
                  [&](const ChosenDevice& device) { return device.id == app::kCpuDevice || device.id == entry.id; });
    if (entry.gpu ? !entry.chosen : !entry.id.empty()) devices.push_back({entry.id, entry.name.toStdString()});
    edit([&](ModelSettings& settings) {
        settings.devices = devices == inherited().chosenDevices() ? std::nullopt : std::optional(devices);
    });
}

QVariantList SettingsForm::devices() const {
    QVariantList list;
    for (const DeviceEntry& entry : entries_) list.append(QVariant::fromValue(entry));
    return list;
}

QString SettingsForm::deviceSummary() const {
    const std::vector<ChosenDevice> devices = chosenDevices();
    if (devices.empty()) return tr("Automatic");
    const QString names =
        devices.size() == 1 ? QString::fromStdString(devices[0].name) : tr("%1 GPUs").arg(devices.size());
    return ownDevices() ? names : tr("Default: %1").arg(names);
}

void SettingsForm::refresh() {
    const ModelSettings mine = own();
    const ModelSettings beneath = inherited();
    const DialScales scales(forecaster_.forecast(), mine.over(beneath), scope_ == Scope::Model);
    for (size_t i = 0; i < dials_.size(); ++i) {
        const auto knob = static_cast<Knob>(i);
        dials_[i].show(scales.of(knob), mine.values.contains(knob) ? std::optional(mine[knob]) : std::nullopt,
                       beneath[knob]);
    }
    entries_ = listDevices();
    emit changed();
}

std::vector<DeviceEntry> SettingsForm::listDevices() const {
    const std::optional<Machine>& machine = forecaster_.forecast().machine;
    const std::vector<ChosenDevice> chosen = chosenDevices();
    const bool loaded = slot_.state() == app::ModelSlot::State::Ready;
    std::vector<DeviceEntry> entries{
        {.name = tr("Automatic"), .detail = tr("Every GPU that makes it faster"), .chosen = chosen.empty()},
        {.id = app::kCpuDevice,
         .name = tr("CPU only"),
         .detail = machine ? QString::fromStdString(machine->cpuName) : QString(),
         .inUse = loaded && Wording::gpusInUse(slot_.model().plan).isEmpty()}};
    if (machine) {
        for (const Gpu& gpu : machine->gpus) entries.push_back(entryOf(gpu));
    }
    for (const ChosenDevice& device : chosen) {
        const auto found = std::ranges::find(entries, device.id, &DeviceEntry::id);
        if (found != entries.end()) {
            found->chosen = true;
            continue;
        }
        entries.push_back({.id = device.id,
                           .name = QString::fromStdString(device.name),
                           .detail = machine ? tr("Gone: it is no longer found") : QString(),
                           .gpu = true,
                           .chosen = true,
                           .faulty = machine.has_value()});
    }
    return entries;
}

DeviceEntry SettingsForm::entryOf(const Gpu& gpu) const {
    DeviceEntry entry{
        .id = gpu.uuid, .name = QString::fromStdString(gpu.name), .gpu = true, .faulty = !gpu.problem.empty()};
    // The id tells two cards of one make apart.
    entry.detail = QString::fromStdString(gpu.id) + " · " + Wording::bytes(gpu.totalBytes);
    if (gpu.kind == Gpu::Kind::Integrated) entry.detail += " · " + tr("shares the memory");
    if (gpu.usesCuda()) entry.detail += " · " + tr("never yet run on real hardware");
    if (gpu.kind == Gpu::Kind::Software) entry.detail = tr("Software: slow, and used only if chosen");
    if (entry.faulty) entry.detail = QString::fromStdString(gpu.problem);
    entry.inUse = slot_.state() == app::ModelSlot::State::Ready &&
                  std::ranges::any_of(slot_.model().plan.gpus,
                                      [&](const GpuPlan& used) { return used.id == gpu.id && used.bytes > 0; });
    return entry;
}

}  // namespace dray::ui
