#include "inference/platform/machine.h"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <string_view>
#include <thread>

#include "inference/core/error.h"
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
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("f16c")) {
        return InstructionSet::Avx2;
    }
#endif
    return InstructionSet::Portable;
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

Gpu imaginedGpu(int index, uint64_t bytes) {
    return {.id = fmt::format("vulkan:{}", index), .name = "Imagined GPU", .totalBytes = bytes, .freeBytes = bytes};
}

const char* nameOf(InstructionSet set) { return set == InstructionSet::Avx2 ? "avx2" : "portable"; }

uint64_t peakResidentBytes() { return numberOf("/proc/self/status", "VmHWM") * 1024; }

}  // namespace dray
