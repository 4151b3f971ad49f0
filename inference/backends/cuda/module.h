#pragma once

#include <memory>
#include <span>
#include <vector>

#include "inference/backends/cuda/launches.h"
#include "inference/core/units.h"
#include "inference/graph/backend.h"
#include "inference/platform/machine.h"

// What libdray_cuda.so gives the program. It throws Fault::OutOfMemory and Fault::DeviceLost.
namespace dray::cuda {

// Raise it with any change to this file or to launches.h.
constexpr int kInterface = 1;

// Launches as a CUDA graph.
class Recording {
public:
    virtual ~Recording() = default;
};

// As a Backend's queue.
class Queue {
public:
    static constexpr uint64_t kPinnedBytes = 8 * kMiB;

    // Waits for its work, and drops reads that nobody waited for.
    virtual ~Queue() = default;
    virtual void run(std::span<const Launch> launches) = 0;
    // None may be a HalfProduct.
    virtual std::unique_ptr<Recording> record(std::span<const Launch> launches) = 0;
    virtual void replay(const Recording& recording) = 0;
    virtual void write(Address target, std::span<const std::byte> bytes) = 0;
    virtual void copy(Address source, Address target, uint64_t bytes) = 0;
    virtual void read(Address source, std::span<std::byte> bytes) = 0;
    virtual Fence flush() = 0;
    virtual void wait(Fence fence) = 0;
};

// An open card, for any thread. The driver's own memory on it is given back when the last one is closed.
class Card {
public:
    static constexpr uint64_t kPinnedBytes = 8 * kMiB;

    virtual ~Card() = default;
    virtual uint64_t freeBytes() = 0;
    virtual Address allocate(uint64_t bytes) = 0;
    virtual void release(Address address) noexcept = 0;
    // These two block, and overlap with queues and with each other.
    virtual void write(Address target, std::span<const std::byte> bytes) = 0;
    virtual void read(Address source, std::span<std::byte> bytes) = 0;
    virtual std::unique_ptr<Queue> newQueue() = 0;
};

class Module {
public:
    virtual ~Module() = default;
    // Without ids or free memory, so it opens none. Where there are none, it throws Fault::Unsupported with the reason.
    virtual std::vector<Gpu> cards() = 0;
    virtual std::shared_ptr<Card> open(int index) = 0;
};

}  // namespace dray::cuda

// Null if the module was built for another interface.
extern "C" [[gnu::visibility("default")]] dray::cuda::Module* drayCudaModule(int interface);
