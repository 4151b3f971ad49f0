#include "inference/runtime/survey.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <optional>

#include "inference/platform/file_lock.h"
#include "inference/runtime/survey/examination.h"
#include "inference/runtime/survey/timing.h"

namespace dray {
namespace {

using namespace survey;

constexpr const char* kCpu = "cpu";

// Two surveys at once would spoil each other's timings, and take each other's marks for crashes.
class Turn {
public:
    Turn(const std::filesystem::path& store, const Control& control) : inProcess_(mutex(), std::defer_lock) {
        // GCC 12's ThreadSanitizer misses a lock that is taken by the steady clock.
        while (!inProcess_.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(20)))
            control.throwIfStopped();
        if (store.empty()) return;
        std::error_code unwritable;
        std::filesystem::create_directories(store.parent_path(), unwritable);
        amongProcesses_.emplace(std::filesystem::path(store) += ".lock", control);
    }

private:
    static std::timed_mutex& mutex() {
        static std::timed_mutex one;
        return one;
    }

    std::unique_lock<std::timed_mutex> inProcess_;
    std::optional<FileLock> amongProcesses_;
};

bool isOnCpu(const std::string& device) { return device == kCpu || device == "reference"; }

bool isWanted(const Gpu& gpu, const std::vector<std::string>& devices) {
    if (devices.empty()) return gpu.kind != Gpu::Kind::Software;
    return std::ranges::count(devices, gpu.id) + std::ranges::count(devices, gpu.uuid) > 0;
}

bool needsDrivers(const std::vector<std::string>& devices) {
    return devices.empty() || !std::ranges::all_of(devices, isOnCpu);
}

std::vector<FoundGpu> gpusFor(const std::vector<std::string>& devices) {
    return needsDrivers(devices) ? findGpus() : std::vector<FoundGpu>();
}

std::string versionOf(const Machine& machine) {
    return fmt::format("{}; {} cores; {}", machine.cpuName, machine.cores, nameOf(machine.instructionSet));
}

void measureCpu(const Machine& machine, const Store& store, const Control& control) {
    try {
        store.save(kCpu, {versionOf(machine), timeCpu(machine, control.stop)});
    } catch (const Error& error) {
        if (error.fault() != Fault::OutOfMemory) throw;
    }
}

}  // namespace

Machine surveyMachine(const std::filesystem::path& store, const std::vector<std::string>& devices,
                      const Control& control) {
    Machine machine = probeMachine();
    const Store known(store);
    const std::vector<FoundGpu> found = gpusFor(devices);
    if (needsDrivers(devices)) machine.cudaObstacle = cudaObstacle();
    const auto recordOf = [&](const FoundGpu& one) {
        return one.trusted ? Record{} : known.find(one.gpu.uuid, one.version);
    };
    const auto isNew = [&](const FoundGpu& one) {
        return isWanted(one.gpu, devices) && one.gpu.problem.empty() && !one.trusted && !recordOf(one).finished();
    };
    const auto cpuRates = [&] { return known.find(kCpu, versionOf(machine)).rates; };
    const auto cpuIsNew = [&] {
        return (devices.empty() || std::ranges::count(devices, kCpu) > 0) && !cpuRates().measured;
    };

    std::optional<Turn> turn;
    if (!store.empty() && (cpuIsNew() || std::ranges::any_of(found, isNew))) turn.emplace(store, control);
    // Whoever had the turn before may have done the work.
    if (turn && cpuIsNew()) measureCpu(machine, known, control);
    machine.cpuRates = cpuRates();
    std::optional<Examination> examination;
    for (const FoundGpu& one : found) {
        if (!turn || !isNew(one)) {
            machine.gpus.push_back(withRecord(one.gpu, recordOf(one)));
            continue;
        }
        if (!examination)
            examination.emplace(Depth::Quick, known, machine.cores, std::ranges::count_if(found, isNew), control);
        machine.gpus.push_back(examination->examine(one).gpu);
    }
    return machine;
}

std::vector<DeviceCheck> checkDevices(const std::filesystem::path& store, const std::vector<std::string>& devices,
                                      const Control& control) {
    const Machine machine = probeMachine();
    std::vector<FoundGpu> found = gpusFor(devices);
    for (const std::string& device : devices) {
        const auto isIt = [&](const FoundGpu& one) { return isWanted(one.gpu, {device}); };
        if (!isOnCpu(device) && std::ranges::none_of(found, isIt)) {
            refuseIfCudaIsMissing(device, cudaObstacle());
            fail(Fault::BadRequest, "There is no device \"{}\". `dray devices` lists those that there are.", device);
        }
    }
    std::erase_if(found, [&](const FoundGpu& one) { return !isWanted(one.gpu, devices); });

    const Store known(store);
    const Turn turn(store, control);
    measureCpu(machine, known, control);
    if (found.empty()) return {};
    const auto usable = [](const FoundGpu& one) { return one.gpu.problem.empty(); };
    Examination examination(Depth::EveryType, known, machine.cores, std::ranges::count_if(found, usable), control);
    std::vector<DeviceCheck> checks;
    checks.reserve(found.size());
    for (const FoundGpu& one : found) checks.push_back(usable(one) ? examination.examine(one) : DeviceCheck{one.gpu});
    return checks;
}

}  // namespace dray
