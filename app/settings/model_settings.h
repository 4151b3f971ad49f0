#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

class QJsonObject;

namespace dray::app {

// What can be set about loading a model, besides its devices. Each is a number, as in PlanSettings.
enum class Knob { GpuLayers, CpuExperts, Context, CacheType, Threads, MemoryLimit };
constexpr int64_t kAutomatic = -1;

constexpr const char* kCpuDevice = "cpu";

struct ChosenDevice {
    std::string id;    // kCpuDevice, or a GPU's UUID
    std::string name;  // to call it by when it is gone

    bool operator==(const ChosenDevice&) const = default;
};

// The defaults, or one model's own settings. What is absent comes from the defaults, or else is automatic.
struct ModelSettings {
    std::optional<std::vector<ChosenDevice>> devices;  // empty for automatic
    std::map<Knob, int64_t> values;

    int64_t operator[](Knob knob) const;
    std::vector<ChosenDevice> chosenDevices() const { return devices.value_or(std::vector<ChosenDevice>()); }
    bool cpuOnly() const { return devices && devices->size() == 1 && devices->front().id == kCpuDevice; }
    bool empty() const { return !devices && values.empty(); }
    // What holds with these over `defaults`. All that is automatic is absent, so equal effects compare equal.
    ModelSettings over(const ModelSettings& defaults) const;

    bool operator==(const ModelSettings&) const = default;
};

// A value that makes no sense is left out.
ModelSettings readModelSettings(const QJsonObject& object);
QJsonObject toJson(const ModelSettings& settings);

}  // namespace dray::app
