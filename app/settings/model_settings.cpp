#include "app/settings/model_settings.h"

#include <QJsonArray>
#include <QJsonObject>
#include <array>

#include "inference/memory/plan.h"

namespace dray::app {
namespace {

struct Spelling {
    Knob knob;
    const char* key;
    int64_t least;
    int64_t most;
    const char* mostName = nullptr;  // a word that stands for `most`
};

constexpr auto kQ8 = static_cast<int64_t>(CacheType::Q8);
constexpr const char* kAutomaticName = "auto";
constexpr std::array kSpellings = {
    Spelling{Knob::GpuLayers, "gpu_layers", 0, kAllLayers, "all"},
    Spelling{Knob::CpuExperts, "cpu_experts", 0, kAllLayers, "all"},
    Spelling{Knob::Context, "context", 1, 1 << 24},
    Spelling{Knob::CacheType, "kv_type", kQ8, kQ8, "q8_0"},
    Spelling{Knob::Threads, "threads", 1, 1024},
    Spelling{Knob::MemoryLimit, "memory_limit", 1, int64_t{1} << 52},
};

}  // namespace

int64_t ModelSettings::operator[](Knob knob) const {
    const auto found = values.find(knob);
    return found == values.end() ? kAutomatic : found->second;
}

ModelSettings ModelSettings::over(const ModelSettings& defaults) const {
    ModelSettings result{devices ? devices : defaults.devices, values};
    result.values.insert(defaults.values.begin(), defaults.values.end());
    std::erase_if(result.values, [](const auto& entry) { return entry.second == kAutomatic; });
    if (result.chosenDevices().empty()) result.devices.reset();
    return result;
}

ModelSettings readModelSettings(const QJsonObject& object) {
    ModelSettings settings;
    if (object["devices"].isArray()) settings.devices.emplace();
    for (const auto& entry : object["devices"].toArray()) {
        const QJsonObject device = entry.toObject();
        const QString id = device["id"].toString();
        if (!id.isEmpty()) settings.devices->push_back({id.toStdString(), device["name"].toString(id).toStdString()});
    }
    for (const auto& [knob, key, least, most, mostName] : kSpellings) {
        const QJsonValue value = object[key];
        const int64_t number = mostName != nullptr && value == mostName ? most : value.toInteger(least - 1);
        if (number >= least && number <= most) settings.values[knob] = number;
        if (value == kAutomaticName) settings.values[knob] = kAutomatic;
    }
    return settings;
}

QJsonObject toJson(const ModelSettings& settings) {
    QJsonObject object;
    QJsonArray devices;
    for (const auto& [id, name] : settings.chosenDevices()) {
        devices.append(QJsonObject{{"id", QString::fromStdString(id)}, {"name", QString::fromStdString(name)}});
    }
    if (settings.devices) object["devices"] = devices;
    for (const Spelling& spelling : kSpellings) {
        if (!settings.values.contains(spelling.knob)) continue;
        const qint64 value = settings[spelling.knob];
        const char* word = value == spelling.most ? spelling.mostName : nullptr;
        if (value == kAutomatic) word = kAutomaticName;
        object[spelling.key] = word != nullptr ? QJsonValue(word) : QJsonValue(value);
    }
    return object;
}

}  // namespace dray::app
