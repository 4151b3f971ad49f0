#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace dray::vulkan {

// Bytes on a device, by their address.
struct Range {
    uint64_t address = 0;
    uint64_t bytes = 0;
};

// The bytes that some work has touched since the last barrier.
class Footprint {
public:
    // Whether other work that touches these bytes must wait for it.
    bool blocks(std::span<const Range> reads, std::span<const Range> writes) const;
    void add(std::span<const Range> reads, std::span<const Range> writes);

private:
    std::vector<Range> reads_;
    std::vector<Range> writes_;
};

// What a pipeline is made from. The device sets constant 0 of every shader to its subgroup size, and requires that
// size and full subgroups of shaders whose variant uses them.
struct Kernel {
    std::string shader;               // as shaders/CMakeLists.txt names it
    std::vector<uint32_t> constants;  // from number 1 on
    bool usesSubgroups = false;
    std::vector<uint32_t> cases;  // if there are any, the only values that its switches meet

    auto operator<=>(const Kernel&) const = default;
};

// Workgroups that are numbered in one dimension and do not depend on each other, so they may be launched in any
// number of parts. A shader's push constants are its part's first number, a word of padding, and the arguments.
struct Dispatch {
    static constexpr int kMostArguments = 30;

    Kernel kernel;
    std::vector<uint32_t> arguments;
    uint64_t groups = 0;
    double macs = 0;  // its work, or for one that memory holds back, as many as take the same time
    std::vector<Range> reads;
    std::vector<Range> writes;
};

// Dispatches that may run at once, by their indices.
using Wave = std::vector<int>;

// The fewest waves that, with a barrier between each two, give what the dispatches give one after another.
std::vector<Wave> wavesOf(std::span<const Dispatch> dispatches);

// Some of a dispatch's workgroups.
struct Launch {
    int dispatch = 0;
    uint32_t firstGroup = 0;
    uint32_t groups = 0;
    bool afterBarrier = false;
};

// Launches that are short enough, together, for a driver's watchdog.
struct Stint {
    std::vector<Launch> launches;
    double macs = 0;
};

// Every workgroup once, wave by wave, with a barrier before each wave. No launch has more than `mostGroups`, and no
// stint more than `mostMacs` unless it is a single workgroup.
std::vector<Stint> stintsOf(std::span<const Dispatch> dispatches, std::span<const Wave> waves, uint32_t mostGroups,
                            double mostMacs);

}  // namespace dray::vulkan
