#pragma once

#include <atomic>
#include <deque>

#include "inference/backends/backends.h"
#include "inference/backends/host/host_backend.h"
#include "inference/core/error.h"
#include "inference/memory/devices.h"

namespace dray::test {

// What a test sets and reads. Fake GPUs may share one.
struct FakeDriver {
    uint64_t largestBuffer = kGiB;
    uint64_t memory = std::numeric_limits<uint64_t>::max();  // that it really gives
    int failingAllocation = 0;                               // counted from 1
    std::atomic<bool> lost = false;

    uint64_t allocated = 0;
    int allocations = 0;
    int flushes = 0;
    int waits = 0;
    int mostUnfinishedFlushes = 0;
    int workspaceQuestions = 0;

    void throwIfLost() const {
        if (lost) fail(Fault::DeviceLost, "The fake GPU is lost.");
    }
};

// The CPU backend behind a GPU's manners: its memory is hidden from the host, and its queue runs as late as it may.
// So whoever reads too early, or overwrites what is still queued, gets wrong numbers.
class FakeGpu final : public Backend {
public:
    explicit FakeGpu(FakeDriver& driver, const Machine& machine = probeMachine())
        : driver_(driver), cpu_(makeBackend("cpu", machine, 1)) {}

    uint64_t bytesFor(const GraphWeight& weight) const override { return cpu_->bytesFor(weight); }
    uint64_t workspaceFor(const Segment& segment) const override {
        ++driver_.workspaceQuestions;
        return cpu_->workspaceFor(segment);
    }
    uint64_t largestBuffer() const override { return driver_.largestBuffer; }
    bool keepsTiles() const override { return true; }

    std::unique_ptr<Buffer> allocate(uint64_t bytes) override {
        if (bytes > driver_.largestBuffer) fail(Fault::BadRequest, "A buffer is over the limit.");
        return std::make_unique<Memory>(driver_, bytes);
    }
    std::unique_ptr<Buffer> upload(const GraphWeight& weight, const UploadProgress& progress) override {
        auto buffer = std::make_unique<Memory>(driver_, bytesFor(weight));
        buffer->write(0, cpu_->upload(weight, progress)->inRam());
        return buffer;
    }
    std::vector<std::unique_ptr<Program>> compile(std::span<const Segment> segments, const Bindings& bindings,
                                                  std::span<const CacheLayout> caches) override {
        uint64_t bytes = 0;
        for (const Segment& segment : segments) bytes = std::max(bytes, workspaceFor(segment));
        workspace_ = allocate(bytes);
        return cpu_->compile(segments, bindings, caches);
    }

    void enqueue(const Program& program, const Batch& batch) override {
        queue_.emplace_back(
            [this, &program, later = batch, tokens = copyOf(batch.tokens), experts = copyOf(batch.experts)]() mutable {
                later.tokens = tokens;
                later.experts = experts;
                later.stop = {};
                cpu_->enqueue(program, later);
            });
    }
    void enqueueWrite(Place target, std::span<const std::byte> bytes) override {
        queue_.emplace_back([this, target, copy = copyOf(bytes)] { cpu_->enqueueWrite(target, copy); });
    }
    void enqueueCopy(Place source, Place target, uint64_t bytes) override {
        queue_.emplace_back([=, this] { cpu_->enqueueCopy(source, target, bytes); });
    }
    void enqueueRead(Place source, std::span<std::byte> bytes) override {
        queue_.emplace_back([=, this] { cpu_->enqueueRead(source, bytes); });
    }
    Fence flush() override {
        driver_.throwIfLost();
        ++driver_.flushes;
        fences_.push_back(done_ + queue_.size());
        driver_.mostUnfinishedFlushes = std::max(driver_.mostUnfinishedFlushes, static_cast<int>(fences_.size()));
        return Fence{fences_.back()};
    }
    void wait(Fence fence) override {
        driver_.throwIfLost();
        ++driver_.waits;
        for (; Fence{done_} < fence; ++done_, queue_.pop_front()) queue_.front()();
        std::erase_if(fences_, [&](uint64_t end) { return end <= done_; });
    }

private:
    class Memory final : public HostBuffer {
    public:
        Memory(FakeDriver& driver, uint64_t bytes) : HostBuffer(bytes), driver_(driver) {
            if (++driver.allocations == driver.failingAllocation || bytes > driver.memory - driver.allocated) {
                fail(Fault::OutOfMemory, "The fake GPU is full.");
            }
            driver.allocated += bytes;
        }
        ~Memory() override { driver_.allocated -= sizeOf(*this); }

        void write(uint64_t offset, std::span<const std::byte> bytes) override {
            driver_.throwIfLost();
            if (offset + bytes.size() > sizeOf(*this)) fail(Fault::BadRequest, "A write is outside its buffer.");
            HostBuffer::write(offset, bytes);
        }
        std::span<const std::byte> inRam() const override { return {}; }

    private:
        FakeDriver& driver_;
    };

    template <typename T>
    static std::vector<T> copyOf(std::span<const T> values) {
        return {values.begin(), values.end()};
    }

    FakeDriver& driver_;
    std::unique_ptr<Backend> cpu_;
    std::unique_ptr<Buffer> workspace_;
    std::deque<std::function<void()>> queue_;
    std::vector<uint64_t> fences_;  // that have not been reached
    uint64_t done_ = 0;
};

// Every GPU of the machine is a fake one.
inline Hardware fakeHardware(const Machine& machine, FakeDriver& driver) {
    return {machine, [&driver](const std::string& id, const Machine& host, int threads) -> std::unique_ptr<Backend> {
                if (id.starts_with("vulkan") || id.starts_with("cuda")) return std::make_unique<FakeGpu>(driver, host);
                return makeBackend(id, host, threads);
            }};
}

}  // namespace dray::test
