#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace dray {

enum class CacheType { F16, Q8 };

constexpr int kAllLayers = std::numeric_limits<int>::max();

// The user's wishes. Whatever is unset, the planner chooses.
struct PlanSettings {
    // "cpu", "reference", a GPU's id or a GPU's UUID. One that is named twice counts as two, with half its memory each.
    std::vector<std::string> devices;
    std::vector<double> split;      // their shares of the layers, or with no devices named, the GPUs'
    std::optional<int> gpuLayers;   // the last so many go on GPUs
    std::optional<int> cpuExperts;  // the first so many layers' routed experts stay off the GPUs
    std::optional<int> context;
    std::optional<int> threads;
    std::optional<uint64_t> memoryLimit;
    CacheType cacheType = CacheType::F16;

    bool operator==(const PlanSettings&) const = default;
};

struct GpuPlan {
    std::string id;
    std::string name;
    int layers = 0;
    uint64_t bytes = 0;  // all that the model takes there
    uint64_t budget = 0;
    uint64_t totalBytes = 0;
    bool sharesRam = false;  // then `bytes` counts against the RAM budget too, but is not in `ramBytes`
};

// Where everything goes, settled before anything is allocated.
struct Plan {
    bool fits = false;               // it can run, from disk if need be
    std::string obstacle;            // if it cannot be loaded: why, and what to do
    std::vector<std::string> notes;  // what the user should be told, such as why less is on a GPU than might be

    int context = 0;
    int span = 0;  // the most prompt tokens that go through the layers together
    int threads = 0;
    CacheType cacheType = CacheType::F16;

    std::vector<std::string> devices;  // the ids of those that compute
    int layers = 0;
    int gpuLayers = 0;
    int expertLayers = 0;        // that have routed experts
    double expertsOnGpus = 0;    // the share of those experts that GPUs hold
    bool cachesExperts = false;  // some of that share is whichever are used most
    std::vector<GpuPlan> gpus;   // every one that was considered

    std::string encoderDevice;  // the vision encoder's; empty if there is none
    uint64_t encoderBytes = 0;  // all that it takes there, which the other figures include

    uint64_t weightBytes = 0;  // these three are summed over the devices
    uint64_t cacheBytes = 0;
    uint64_t scratchBytes = 0;
    uint64_t ramBytes = 0;  // with the program itself
    uint64_t ramBudget = 0;
    uint64_t totalRam = 0;
    uint64_t diskBytes = 0;
    uint64_t streamedBytes = 0;  // of those, what every token reads
    double diskBytesPerSecond = 0;
    double generatedPerSecond = 0;  // an estimate
};

}  // namespace dray
