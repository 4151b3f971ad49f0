#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "inference/memory/placement.h"

namespace dray {

// What there is to plan for.
struct Hardware {
    Machine machine;
    // Given "cpu", "reference" or a GPU's id. A new backend holds no memory.
    std::function<std::unique_ptr<Backend>(const std::string& device, const Machine& machine, int threads)> makeBackend;
    // What failed allocations have taught: the most to ask of a GPU, by its id, and of the RAM.
    std::map<std::string, uint64_t> gpuCaps;
    std::optional<uint64_t> ramCap;
    // Of the model's drive, or 0. It may take a moment, so only a plan that uses the disk asks.
    std::function<double()> diskBytesPerSecond;
};

struct Device {
    std::string id;
    std::optional<Gpu> gpu;
    std::unique_ptr<Backend> backend;
    Rates rates;              // never zero
    uint64_t budget = 0;      // of a GPU
    uint64_t idleBudget = 0;  // if no other program used it
    double share = 1;

    bool sharesRam() const { return gpu && gpu->kind != Gpu::Kind::Discrete; }
};

// The devices that a plan may use.
struct Devices {
    enum class Split {
        Fewest,    // as few GPUs as hold the model
        ByRoom,    // all of them
        ByShares,  // of the layers that are on GPUs
        Fixed,     // shares of all the layers, for processors too
    };

    // Throws Fault::BadRequest if a setting makes no sense.
    Devices(const Hardware& hardware, const PlanSettings& settings);

    const Device& operator[](int index) const { return all[index]; }
    int size() const { return static_cast<int>(all.size()); }

    std::vector<Device> all;
    std::vector<int> gpus;
    int host = 0;
    Split split = Split::Fewest;
    int threads = 0;
    uint64_t ramBudget = 0;
    std::vector<std::string> notes;
};

// What a plan leaves free of a GPU's free memory, for the driver and for a desktop that grows.
uint64_t marginOf(const Gpu& gpu);
// What the desktop can spare when nothing else runs.
uint64_t idleRamBudget(const Machine& machine);

}  // namespace dray
