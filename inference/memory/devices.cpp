#include "inference/memory/devices.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "inference/core/error.h"
#include "inference/memory/speed.h"

namespace dray {
namespace {

constexpr int kMaxContext = 1 << 24;
constexpr int kMaxThreads = 1024;

void check(const PlanSettings& settings) {
    if (!settings.devices.empty() && !settings.split.empty() && settings.split.size() != settings.devices.size()) {
        fail(Fault::BadRequest, "The split has {} shares for {} devices.", settings.split.size(),
             settings.devices.size());
    }
    if (!std::ranges::all_of(settings.split, [](double share) { return std::isfinite(share) && share >= 0; }) ||
        (!settings.split.empty() && std::ranges::max(settings.split) == 0)) {
        fail(Fault::BadRequest, "The split's shares must not be negative, nor all 0.");
    }
    if (settings.threads && (*settings.threads < 1 || *settings.threads > kMaxThreads)) {
        fail(Fault::BadRequest, "The number of threads must be from 1 to {}.", kMaxThreads);
    }
    if (settings.context && (*settings.context < 1 || *settings.context > kMaxContext)) {
        fail(Fault::BadRequest, "The context must be from 1 to {} tokens.", kMaxContext);
    }
    if (settings.gpuLayers.value_or(0) < 0 || settings.cpuExperts.value_or(0) < 0) {
        fail(Fault::BadRequest, "A number of layers must be 0 or more.");
    }
}

Device deviceNamed(const std::string& name, const Machine& machine) {
    if (name == "cpu" || name == "reference") return {name};
    std::vector<std::string> ids{"cpu"};
    for (const Gpu& gpu : machine.gpus) {
        ids.push_back(gpu.id);
        if (name != gpu.id && (name != gpu.uuid || name.empty())) continue;
        if (gpu.problem.empty()) return {gpu.id, gpu};
        fail(Fault::BadRequest, "Choose another device, since {} ({}) cannot be used: {}", gpu.name, gpu.id,
             gpu.problem);
    }
    refuseIfCudaIsMissing(name, machine.cudaObstacle);
    fail(Fault::BadRequest, "There is no device \"{}\". Choose from {}, or leave the choice to Dray.", name,
         fmt::join(ids, ", "));
}

// An integrated GPU must be shown to be faster than the processor, and a card must not be shown to be slower.
bool isWorthUsing(const Gpu& gpu, const Rates& cpu) {
    const bool generatesFaster = gpu.rates.bytesPerSecond > cpu.bytesPerSecond;
    const bool readsFaster = gpu.rates.macsPerSecond > cpu.macsPerSecond;
    if (gpu.kind == Gpu::Kind::Discrete) return !gpu.rates.measured || generatesFaster || readsFaster;
    return gpu.rates.measured && generatesFaster && readsFaster;
}

// Of two ways to one card: one that works, then the faster, and with no timings Vulkan, which is the better tried.
bool yieldsToTwin(const Gpu& gpu, const Machine& machine) {
    const auto drawbacks = [](const Gpu& way) {
        return std::tuple(!way.problem.empty(), !way.rates.measured, way.rates.measured ? costOf(way.rates) : 0,
                          way.usesCuda());
    };
    return std::ranges::any_of(
        machine.gpus, [&](const Gpu& other) { return other.isSameCardAs(gpu) && drawbacks(other) < drawbacks(gpu); });
}

std::vector<Device> gpusWorthUsing(const Machine& machine, const Rates& cpu, std::vector<std::string>& notes) {
    std::vector<Device> chosen;
    for (const Gpu::Kind kind : {Gpu::Kind::Discrete, Gpu::Kind::Integrated}) {
        for (const Gpu& gpu : machine.gpus) {
            if (gpu.kind != kind || yieldsToTwin(gpu, machine)) continue;
            if (!gpu.problem.empty()) {
                notes.push_back(fmt::format("{} is not used: {}", gpu.name, gpu.problem));
            } else if (isWorthUsing(gpu, cpu)) {
                chosen.push_back({gpu.id, gpu});
            } else {
                notes.push_back(fmt::format("{} is not used, since it {} faster than the CPU.", gpu.name,
                                            gpu.rates.measured ? "is no" : "is not known to be"));
            }
        }
        if (!chosen.empty()) break;
    }
    return chosen;
}

uint64_t ramBudgetOf(const Hardware& hardware, const PlanSettings& settings) {
    const Machine& machine = hardware.machine;
    const uint64_t budget = settings.memoryLimit ? std::min(*settings.memoryLimit, machine.totalRam)
                                                 : std::min(idleRamBudget(machine), machine.availableRam);
    return std::min(budget, hardware.ramCap.value_or(budget));
}

void setBudgets(Devices& devices, const Hardware& hardware) {
    for (const int index : devices.gpus) {
        Device& device = devices.all[index];
        const Gpu& gpu = *device.gpu;
        const auto budgetWith = [&](uint64_t free) {
            uint64_t budget = free - std::min(free, marginOf(gpu));
            if (device.sharesRam()) budget = std::min(budget, devices.ramBudget);
            budget /=
                std::ranges::count_if(devices.gpus, [&](int other) { return devices[other].gpu->isSameCardAs(gpu); });
            const auto cap = hardware.gpuCaps.find(gpu.id);
            return cap == hardware.gpuCaps.end() ? budget : std::min(budget, cap->second);
        };
        device.budget = budgetWith(std::min(gpu.freeBytes, gpu.totalBytes));
        device.idleBudget = budgetWith(gpu.totalBytes);
    }
}

// Before a processor that was not named joins the devices.
Devices::Split settleSplit(Devices& devices, const PlanSettings& settings) {
    using Split = Devices::Split;
    const bool named = !settings.devices.empty();
    const size_t processors = devices.all.size() - devices.gpus.size();
    if (settings.split.empty() || (!named && devices.gpus.size() < 2)) {
        if (!settings.split.empty()) devices.notes.emplace_back("The split has no effect without several GPUs.");
        if (processors > 1 && (!settings.gpuLayers || devices.gpus.empty())) return Split::Fixed;
        return named ? Split::ByRoom : Split::Fewest;
    }
    if (settings.split.size() != devices.all.size()) {
        fail(Fault::BadRequest, "The split has {} shares for {} GPUs.", settings.split.size(), devices.all.size());
    }
    for (int index = 0; index < devices.size(); ++index) devices.all[index].share = settings.split[index];
    const bool gpusShare = std::ranges::any_of(devices.gpus, [&](int gpu) { return devices[gpu].share > 0; });
    return gpusShare && (processors == 0 || settings.gpuLayers) ? Split::ByShares : Split::Fixed;
}

}  // namespace

uint64_t marginOf(const Gpu& gpu) { return std::max(512 * kMiB, gpu.totalBytes / 32); }

// The desktop keeps a tenth of the RAM, and at least 1 GiB (a quarter of a very small machine).
uint64_t idleRamBudget(const Machine& machine) {
    return machine.totalRam - std::max(machine.totalRam / 10, std::min(kGiB, machine.totalRam / 4));
}

Devices::Devices(const Hardware& hardware, const PlanSettings& settings)
    : threads(settings.threads.value_or(std::min(hardware.machine.cores, kMaxThreads))),
      ramBudget(ramBudgetOf(hardware, settings)) {
    check(settings);
    const Machine& machine = hardware.machine;
    const Rates cpu = cpuRatesOf(machine, threads);
    if (settings.devices.empty()) all = gpusWorthUsing(machine, cpu, notes);
    for (const std::string& name : settings.devices) all.push_back(deviceNamed(name, machine));
    for (int index = 0; index < size(); ++index) {
        if (all[index].gpu) gpus.push_back(index);
    }
    if (gpus.empty() && settings.gpuLayers > 0) notes.emplace_back("The GPU offload has no effect without a GPU.");
    split = settleSplit(*this, settings);

    host = static_cast<int>(std::ranges::find_if(all, [](const Device& device) { return !device.gpu; }) - all.begin());
    if (host == size()) all.push_back({.id = "cpu", .share = 0});
    for (Device& device : all) {
        device.backend = hardware.makeBackend(device.id, machine, threads);
        device.rates = device.gpu ? gpuRatesOf(*device.gpu, cpu) : cpu;
    }
    setBudgets(*this, hardware);
}

}  // namespace dray
