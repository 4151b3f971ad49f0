#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dray {

// From the slowest to the fastest. A processor that runs one need not run all before it.
enum class InstructionSet { Portable, Avx2, AvxVnni, Avx512, Avx512Vnni };

// How fast a device works on 4-bit weights.
struct Rates {
    double bytesPerSecond = 0;      // of weights, for one token
    double macsPerSecond = 0;       // multiplications, for many tokens
    double linkBytesPerSecond = 0;  // from RAM to a GPU
    bool measured = false;          // or else they are usual figures for such a device
};

struct Gpu {
    enum class Kind { Discrete, Integrated, Software };  // all but the first take their memory from RAM

    static constexpr std::string_view kCudaId = "cuda:";  // how these begin for a card under CUDA
    static constexpr std::string_view kCudaUuid = "cuda-";

    std::string id;    // such as "vulkan:0"; it may change when cards or drivers do
    std::string uuid;  // this does not. An imagined GPU has none.
    std::string name;
    std::string driver;  // with its version
    Kind kind = Kind::Discrete;
    uint64_t totalBytes = 0;
    uint64_t freeBytes = 0;  // what other programs, and this one, leave
    Rates rates;
    std::string kernels;  // the variant that passed its check; empty for the best that it claims to run
    std::string problem;  // why it cannot be used, if so
    std::string caveat;   // what its user should know

    bool usesCuda() const { return id.starts_with(kCudaId); }
    // One card may be listed under both Vulkan and CUDA.
    bool isSameCardAs(const Gpu& other) const {
        return id == other.id || (!uuid.empty() && cardUuid() == other.cardUuid());
    }
    std::string_view cardUuid() const {
        return std::string_view(uuid).substr(uuid.starts_with(kCudaUuid) ? kCudaUuid.size() : 0);
    }
};

// From 16 bytes.
inline std::string uuidText(std::span<const std::byte> bytes) {
    std::string text;
    for (size_t i = 0; i < bytes.size(); ++i) {
        if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
        for (const int shift : {4, 0}) text += "0123456789abcdef"[std::to_integer<int>(bytes[i] >> shift) & 15];
    }
    return text;
}

// What this computer has, at the moment of asking.
struct Machine {
    std::string cpuName;
    InstructionSet instructionSet = InstructionSet::Portable;  // the best that it runs and DRAY_CPU allows
    int cores = 1;                                             // physical ones that this process may use
    uint64_t totalRam = 0;
    uint64_t availableRam = 0;
    Rates cpuRates;  // with all of its cores
    std::vector<Gpu> gpus;
    std::string cudaObstacle;  // why none of them is under CUDA, if they were looked for
};

// Quick: it measures nothing, and lists no GPU. See surveyMachine.
Machine probeMachine();

// Throws Fault::BadRequest if the device is named as one under CUDA, and there is an obstacle.
void refuseIfCudaIsMissing(const std::string& device, const std::string& obstacle);

// A card of usual speed with all of its memory free, to plan for.
Gpu imaginedGpu(int index, uint64_t bytes);

const char* nameOf(InstructionSet set);
bool processorRuns(InstructionSet set);

// RAM that could be taken now without making the desktop swap. Below zero, so much should be given back.
int64_t spareRam();

// The most RAM that this process has held.
uint64_t peakResidentBytes();

}  // namespace dray
