#include "inference/platform/machine.h"

#include <sched.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>
#include <string_view>
#include <thread>

#include "inference/core/error.h"
#include "inference/core/units.h"
#include "inference/platform/system_files.h"

namespace dray {
namespace {

InstructionSet allowedInstructionSet() {
    const char* variable = std::getenv("DRAY_CPU");
    const std::string_view cap = variable != nullptr ? variable : "";
    if (cap == "portable") return InstructionSet::Portable;
    if (!cap.empty() && cap != "avx2" && cap != "avx512") {
        fail(Fault::BadRequest, "DRAY_CPU is \"{}\", but it must be portable, avx2 or avx512.", cap);
    }
    using enum InstructionSet;
    for (const InstructionSet set : {Avx512Vnni, Avx512, AvxVnni, Avx2}) {
        if (processorRuns(set) && (cap != "avx2" || set == Avx2)) return set;
    }
    return Portable;
}

int physicalCores() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
    }
    std::set<std::string> cores;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (!CPU_ISSET(cpu, &allowed)) continue;
        const std::string siblings =
            fieldOf(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu));
        cores.insert(siblings.empty() ? std::to_string(cpu) : siblings);
    }
    return std::max(1, static_cast<int>(cores.size()));
}

}  // namespace

Machine probeMachine() {
    return withinControlGroups({.cpuName = fieldOf("/proc/cpuinfo", "model name"),
                                .instructionSet = allowedInstructionSet(),
                                .cores = physicalCores(),
                                .totalRam = numberOf("/proc/meminfo", "MemTotal") * 1024,
                                .availableRam = numberOf("/proc/meminfo", "MemAvailable") * 1024});
}

void refuseIfCudaIsMissing(const std::string& device, const std::string& obstacle) {
    if (obstacle.empty() || !(device.starts_with(Gpu::kCudaId) || device.starts_with(Gpu::kCudaUuid))) return;
    fail(Fault::BadRequest, "There is no device \"{}\", since CUDA is unavailable: {}", device, obstacle);
}

Gpu imaginedGpu(int index, uint64_t bytes) {
    return {.id = fmt::format("vulkan:{}", index), .name = "Imagined GPU", .totalBytes = bytes, .freeBytes = bytes};
}

const char* nameOf(InstructionSet set) {
    constexpr std::array kNames{"portable", "avx2", "avx-vnni", "avx512", "avx512-vnni"};
    return kNames.at(static_cast<size_t>(set));
}

bool processorRuns(InstructionSet set) {
#ifdef __x86_64__
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("f16c");
    const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    unsigned features = 0;
    unsigned unused = 0;
    __get_cpuid_count(7, 1, &features, &unused, &unused, &unused);  // older compilers have no name for AVX-VNNI
    switch (set) {
        case InstructionSet::Avx2: return avx2;
        case InstructionSet::AvxVnni: return avx2 && (features & bit_AVXVNNI) != 0;
        case InstructionSet::Avx512: return avx512;
        case InstructionSet::Avx512Vnni: return avx512 && __builtin_cpu_supports("avx512vnni");
        case InstructionSet::Portable: break;
    }
#endif
    return set == InstructionSet::Portable;
}

int64_t spareRam() {
    const Machine machine = withinControlGroups({.totalRam = numberOf("/proc/meminfo", "MemTotal") * 1024,
                                                 .availableRam = numberOf("/proc/meminfo", "MemAvailable") * 1024});
    const uint64_t reserve = std::max(machine.totalRam / 20, std::min<uint64_t>(kGiB, machine.totalRam / 8));
    return static_cast<int64_t>(machine.availableRam) - static_cast<int64_t>(reserve);
}

uint64_t peakResidentBytes() { return numberOf("/proc/self/status", "VmHWM") * 1024; }

}  // namespace dray
