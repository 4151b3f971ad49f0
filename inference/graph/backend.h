#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include "inference/core/token.h"
#include "inference/graph/arena_layout.h"
#include "inference/graph/cache_layout.h"
#include "inference/graph/graph.h"

namespace dray {

// Memory on a device.
class Buffer {
public:
    virtual ~Buffer() = default;
    // These two block, and run beside the backend's queue, from any thread. Nothing queued may use the same bytes.
    virtual void write(uint64_t offset, std::span<const std::byte> bytes) = 0;
    virtual void read(uint64_t offset, std::span<std::byte> bytes) const = 0;
    // Its contents, if the host can read them where they lie.
    virtual std::span<const std::byte> inRam() const { return {}; }
};

struct Place {
    Buffer* buffer = nullptr;
    uint64_t offset = 0;
};

// Consecutive nodes of one stage that run on one device.
struct Segment {
    const Graph* graph = nullptr;
    std::span<const Node> nodes;
    int maxRows = 0;
    // It is one op::Experts, whose matrices each batch brings. Only their scales are among the device's weights.
    bool leased = false;
};

// Where a device keeps what its segments use. It outlives their programs.
struct Bindings {
    const ArenaLayout* layout = nullptr;
    std::unique_ptr<Buffer> arena;
    std::vector<std::unique_ptr<Buffer>> weights;  // by WeightId; null for those that are elsewhere
};

struct CacheBinding {
    CacheLayout layout;
    std::unique_ptr<Buffer> buffer;
};

// One expert's matrices, in the backend's own order, each at a multiple of 16 bytes.
struct LeasedExpert {
    int expert = 0;
    Place gate;
    Place up;
    Place down;
};

// One pass through a segment, with a row per token.
struct Batch {
    std::span<const Token> tokens;
    int firstWanted = 0;  // the rows from here on need logits
    int firstSlot = 0;    // of row 0, in the caches
    std::span<const CacheBinding> caches;
    std::stop_token stop;
    int visibleSlots = 0;  // that every row sees where its Scoring `seesAhead`

    // For a leased segment. Choices of other experts count as zero, so none at all gives zeros.
    std::span<const LeasedExpert> experts;
    bool addsToOutput = false;

    int rows() const { return static_cast<int>(tokens.size()); }
    int firstRowOf(const Node& node) const { return node.everyRow ? 0 : firstWanted; }
};

// A segment, compiled.
class Program {
public:
    virtual ~Program() = default;
};

// A point in a backend's queue.
enum class Fence : uint64_t {};

// A device that computes operations. It knows no model, and no other device.
// Where memory runs out it throws Fault::OutOfMemory, and once the device has failed, Fault::DeviceLost.
class Backend {
public:
    // Called on the loading thread with the count of file bytes just read. It throws to stop the upload.
    using UploadProgress = std::function<void(int64_t bytes)>;

    virtual ~Backend() = default;

    // These allocate nothing and open no device, so that a plan can come first.
    virtual uint64_t bytesFor(const GraphWeight& weight) const = 0;
    // Memory of its own that it needs beside the arena, as one buffer. Segments share it.
    virtual uint64_t workspaceFor(const Segment& segment) const = 0;
    virtual Format cacheFormat(Format wanted) const { return wanted; }
    virtual ArenaLayout::Holds arenaHolds() const { return ArenaLayout::Holds::Everything; }
    // The most that `allocate` gives. `upload` splits a larger weight.
    virtual uint64_t largestBuffer() const { return std::numeric_limits<uint64_t>::max(); }
    // Whether it keeps matrices as backends/tiles.h says. Between two that do, an expert moves as plain bytes.
    virtual bool keepsTiles() const { return false; }
    // RAM that it takes for itself, such as for staging.
    virtual uint64_t ramOverhead() const { return 0; }

    virtual std::unique_ptr<Buffer> allocate(uint64_t bytes) = 0;
    virtual std::unique_ptr<Buffer> upload(const GraphWeight& weight, const UploadProgress& progress) = 0;
    // All of a device's segments at once. `caches` has each cache's layout, by CacheId.
    virtual std::vector<std::unique_ptr<Program>> compile(std::span<const Segment> segments, const Bindings& bindings,
                                                          std::span<const CacheLayout> caches) = 0;

    // The queue, for one thread. It runs in order, and may begin at once or not before `flush`. What a call is given
    // need not outlast it, except buffers, programs and the target of a read. Once a batch's stop is requested,
    // `enqueue` may throw Fault::Stopped, with the outputs undefined.
    virtual void enqueue(const Program& program, const Batch& batch) = 0;
    virtual void enqueueWrite(Place target, std::span<const std::byte> bytes) = 0;
    virtual void enqueueCopy(Place source, Place target, uint64_t bytes) = 0;
    // The bytes are there once a later fence has been waited for.
    virtual void enqueueRead(Place source, std::span<std::byte> bytes) = 0;
    virtual Fence flush() = 0;
    virtual void wait(Fence fence) = 0;
};

}  // namespace dray
