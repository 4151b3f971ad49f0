#pragma once

#include "inference/graph/backend.h"
#include "inference/platform/pages.h"
#include "inference/platform/thread_pool.h"

namespace dray {

class HostBuffer : public Buffer {
public:
    explicit HostBuffer(uint64_t bytes) : pages_(bytes) {}
    void write(uint64_t offset, std::span<const std::byte> bytes) override;
    void read(uint64_t offset, std::span<std::byte> bytes) const override;
    std::span<const std::byte> inRam() const override { return {pages_.data(), pages_.size()}; }

    static uint64_t sizeOf(const Buffer& buffer) { return static_cast<const HostBuffer&>(buffer).pages_.size(); }
    static std::byte* dataOf(const Buffer& buffer) { return static_cast<const HostBuffer&>(buffer).pages_.data(); }

private:
    Pages pages_;
};

inline std::byte* addressOf(Place place) { return HostBuffer::dataOf(*place.buffer) + place.offset; }

// The rows of a value that an operation works on, counted from 0.
struct Rows {
    float* data;
    int64_t stride;
    int width;

    float* operator[](int64_t row) const { return data + row * stride; }
    Rows part(int64_t firstRow, int64_t firstColumn, int columns) const {
        return {(*this)[firstRow] + firstColumn, stride, columns};
    }
    std::span<float> span(int64_t row) const { return {(*this)[row], static_cast<size_t>(width)}; }
};

struct HostCache {
    CacheLayout layout;
    std::byte* data;

    std::byte* at(int slot, int head) const { return data + layout.offsetOf(slot, head); }
};

struct HostExpert {
    const std::byte* gate = nullptr;
    const std::byte* up = nullptr;
    const std::byte* down = nullptr;
};

// One node in one batch, with everything resolved to addresses.
class Step {
public:
    Step(const Segment& segment, const Bindings& bindings, const Batch& batch, const Node& node)
        : segment_(segment), bindings_(bindings), batch_(batch), node_(node), first_(batch.firstRowOf(node)) {}

    int rows() const { return batch_.rows() - first_; }
    Token token(int64_t row) const { return batch_.tokens[first_ + row]; }
    int slot(int64_t row) const { return batch_.firstSlot + first_ + static_cast<int>(row); }
    int lastSlotSeenBy(int64_t row, const Scoring& scoring) const {
        return std::max(slot(row), scoring.seesAhead ? batch_.visibleSlots - 1 : 0);
    }
    const std::stop_token& stop() const { return batch_.stop; }

    Rows input(int index = 0) const { return rowsOf(node_.inputs[index]); }
    Rows output() const { return rowsOf(node_.output); }
    const Weight& weight(WeightId id) const { return segment_.graph->weights()[id].weight; }
    const std::byte* matrix(WeightId id) const { return HostBuffer::dataOf(*bindings_.weights[id]); }
    // Null if there is none.
    const float* vector(std::optional<WeightId> id) const {
        return id ? reinterpret_cast<const float*>(matrix(*id)) : nullptr;
    }
    float scaleOf(const ScaledMatrix& matrices, int64_t batch) const {
        return matrices.scale ? vector(matrices.scale)[batch] : 1;
    }
    // An expert's row of biases; null if there are none.
    const float* biasOf(std::optional<WeightId> id, int64_t expert) const {
        return id ? vector(id) + expert * weight(*id).columns() : nullptr;
    }
    bool addsToOutput() const { return segment_.leased && batch_.addsToOutput; }
    // Each expert's matrices, by its number. They are null for one that a leased segment's batch does not bring.
    std::vector<HostExpert> experts(const op::Experts& experts) const;
    // For attention.
    float gain(int64_t row) const { return node_.inputs.size() > 1 ? *input(1)[row] : 1; }
    HostCache cache(CacheId id) const {
        return {batch_.caches[id].layout, HostBuffer::dataOf(*batch_.caches[id].buffer)};
    }
    // A recurrent one, with a row for each head.
    Rows state(CacheId id) const {
        const HostCache held = cache(id);
        return {reinterpret_cast<float*>(held.data), held.layout.width, held.layout.width};
    }

private:
    Rows rowsOf(Value value) const {
        std::byte* start = HostBuffer::dataOf(*bindings_.arena) + bindings_.layout->offsetOf(value, first_);
        return {reinterpret_cast<float*>(start), bindings_.layout->strides[value.tensor], value.width};
    }

    const Segment& segment_;
    const Bindings& bindings_;
    const Batch& batch_;
    const Node& node_;
    int first_;
};

// What the backends that compute in RAM share. Their work is done as soon as it is queued.
class HostBackend : public Backend {
public:
    explicit HostBackend(int threads) : pool_(threads) {}

    uint64_t bytesFor(const GraphWeight& weight) const final;
    std::unique_ptr<Buffer> allocate(uint64_t bytes) final;
    std::unique_ptr<Buffer> upload(const GraphWeight& weight, const UploadProgress& progress) final;
    std::vector<std::unique_ptr<Program>> compile(std::span<const Segment> segments, const Bindings& bindings,
                                                  std::span<const CacheLayout> caches) final;

    void enqueue(const Program& program, const Batch& batch) final;
    void enqueueWrite(Place target, std::span<const std::byte> bytes) final;
    void enqueueCopy(Place source, Place target, uint64_t bytes) final;
    void enqueueRead(Place source, std::span<std::byte> bytes) final;
    Fence flush() final { return Fence{}; }
    void wait(Fence /*fence*/) final {}

protected:
    virtual uint64_t matrixBytes(const GraphWeight& matrix) const = 0;
    virtual void uploadMatrix(const GraphWeight& matrix, std::byte* target, const UploadProgress& progress) = 0;
    virtual void run(const Segment& segment, const Bindings& bindings, const Batch& batch) = 0;

    ThreadPool& pool() { return pool_; }
    int threads() const { return pool_.size(); }
    std::byte* workspace() const { return workspace_.data(); }

private:
    ThreadPool pool_;
    Pages workspace_;
};

}  // namespace dray
