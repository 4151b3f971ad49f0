#pragma once

#include <QVariantList>
#include <array>

#include "ui/models/dial.h"
#include "ui/models/preferences.h"

namespace dray::ui {

struct DeviceEntry {
    Q_GADGET
    QML_VALUE_TYPE(deviceEntry)
    Q_PROPERTY(QString name MEMBER name)
    Q_PROPERTY(QString detail MEMBER detail)
    Q_PROPERTY(bool gpu MEMBER gpu)
    Q_PROPERTY(bool chosen MEMBER chosen)
    Q_PROPERTY(bool inUse MEMBER inUse)
    Q_PROPERTY(bool faulty MEMBER faulty)

public:
    std::string id;  // as in ChosenDevice; empty for "automatic"
    QString name;
    QString detail;
    bool gpu = false;  // GPUs can be chosen together
    bool chosen = false;
    bool inUse = false;
    bool faulty = false;
};

// The settings of the chosen model, or the defaults for all.
class SettingsForm : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has them")
    Q_PROPERTY(dray::ui::Dial* gpuLayers READ gpuLayers CONSTANT)
    Q_PROPERTY(dray::ui::Dial* cpuExperts READ cpuExperts CONSTANT)
    Q_PROPERTY(dray::ui::Dial* context READ context CONSTANT)
    Q_PROPERTY(dray::ui::Dial* cacheType READ cacheType CONSTANT)
    Q_PROPERTY(dray::ui::Dial* threads READ threads CONSTANT)
    Q_PROPERTY(dray::ui::Dial* memoryLimit READ memoryLimit CONSTANT)
    Q_PROPERTY(int deviceCount READ deviceCount NOTIFY changed)
    Q_PROPERTY(QVariantList devices READ devices NOTIFY changed)  // of DeviceEntry
    Q_PROPERTY(QString deviceSummary READ deviceSummary NOTIFY changed)
    Q_PROPERTY(bool ownDevices READ ownDevices NOTIFY changed)
    Q_PROPERTY(bool customised READ customised NOTIFY changed)

public:
    enum class Scope { Defaults, Model };

    SettingsForm(Scope scope, Preferences& preferences, const app::ModelSlot& slot, const app::Forecaster& forecaster);

    Q_INVOKABLE void toggleDevice(int index);
    Q_INVOKABLE void resetAll();

    Dial* gpuLayers() { return dial(app::Knob::GpuLayers); }
    Dial* cpuExperts() { return dial(app::Knob::CpuExperts); }
    Dial* context() { return dial(app::Knob::Context); }
    Dial* cacheType() { return dial(app::Knob::CacheType); }
    Dial* threads() { return dial(app::Knob::Threads); }
    Dial* memoryLimit() { return dial(app::Knob::MemoryLimit); }
    int deviceCount() const { return static_cast<int>(entries_.size()); }
    QVariantList devices() const;
    QString deviceSummary() const;
    bool ownDevices() const { return own().devices.has_value(); }
    bool customised() const { return !own().empty(); }

signals:
    void changed();

private:
    Dial* dial(app::Knob knob) { return &dials_[static_cast<size_t>(knob)]; }
    app::ModelSettings own() const;
    app::ModelSettings inherited() const;
    std::vector<app::ChosenDevice> chosenDevices() const { return own().over(inherited()).chosenDevices(); }
    void edit(const std::function<void(app::ModelSettings&)>& change);
    void refresh();
    std::vector<DeviceEntry> listDevices() const;
    DeviceEntry entryOf(const Gpu& gpu) const;

    Scope scope_;
    Preferences& preferences_;
    const app::ModelSlot& slot_;
    const app::Forecaster& forecaster_;
    std::array<Dial, static_cast<size_t>(app::Knob::MemoryLimit) + 1> dials_;
    std::vector<DeviceEntry> entries_;
};

}  // namespace dray::ui
