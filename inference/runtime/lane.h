#pragma once

#include <memory>
#include <span>
#include <vector>

#include "inference/graph/backend.h"

namespace dray {

// A device at work: its backend and scratch memory, and how far its queue has come. It flushes and waits only when
// there is something to flush or wait for.
class Lane {
public:
    struct Mark {
        int64_t number = 0;
        Fence fence{};
    };

    Lane(std::unique_ptr<Backend> backend, const Graph& graph, std::span<const Segment> segments, int span);

    Backend& backend() const { return *backend_; }
    Bindings& bindings() { return bindings_; }
    bool holds(Value value) const { return layout_.has(value.tensor); }
    Place placeOf(Value value, int row) const { return {bindings_.arena.get(), layout_.offsetOf(value, row)}; }
    int64_t rowBytesOf(Value value) const { return layout_.strides[value.tensor] * int64_t{sizeof(float)}; }

    // The backend, to put something in its queue.
    Backend& queue();
    // Where the rows will be in RAM once the queue has run: in `spare`, unless they lie there already.
    std::span<const std::byte> fetch(Value value, int firstRow, int rows, std::byte* spare);
    // How many of these rows of a route chose each expert. Only for a device that computes in RAM.
    std::vector<int> tally(Value route, int firstRow, int endRow, int experts) const;
    Mark flush();
    void wait(Mark mark);
    void finish() { wait(flush()); }
    // The same while an error is on its way up, so it throws no other.
    void abandon() noexcept;

private:
    std::unique_ptr<Backend> backend_;
    ArenaLayout layout_;
    Bindings bindings_;
    bool unflushed_ = false;
    Mark flushed_;
    int64_t reached_ = 0;
};

}  // namespace dray
