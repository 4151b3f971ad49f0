#pragma once

#include <algorithm>
#include <utility>

#include "inference/backends/cpu/kernels.h"
#include "inference/backends/host/host_backend.h"

namespace dray::cpu {

// Deals out the workspace in pieces aligned to cache lines. With no memory it only counts, so the code that
// lays out an operation's workspace is also the code that sizes it.
class Carver {
public:
    explicit Carver(std::byte* memory = nullptr) : memory_(memory) {}

    template <typename T>
    T* take(int64_t count) {
        const int64_t start = std::exchange(used_, used_ + roundUp(count * static_cast<int64_t>(sizeof(T)), 64));
        return memory_ == nullptr ? nullptr : reinterpret_cast<T*>(memory_ + start);
    }
    Rows takeRows(int64_t rows, int width) {
        return {take<float>(rows * roundUp(width, 16)), roundUp(width, 16), width};
    }
    uint64_t used() const { return used_; }

private:
    std::byte* memory_;
    int64_t used_ = 0;
};

// What an operation needs to spread itself over the threads.
struct Workers {
    const Kernels& kernels;
    ThreadPool& pool;
    std::byte* workspace;
    const std::stop_token& stop;

    int threads() const { return pool.size(); }

    // Calls work(item, thread).
    template <typename Work>
    void forEach(int64_t count, const Work& work) const {
        pool.forEach(count, stop, work);
    }

    // Calls work(row) for each row, in runs long enough to be worth handing to another thread.
    template <typename Work>
    void forEachRow(int rows, int64_t width, const Work& work) const {
        constexpr int64_t kValuesPerItem = 16384;
        const int64_t run = divideUp(kValuesPerItem, width);
        forEach(divideUp(rows, run), [&](int64_t item, int /*thread*/) {
            for (int64_t row = item * run; row < std::min<int64_t>(rows, (item + 1) * run); ++row) work(row);
        });
    }
};

inline auto gluKernel(const Kernels& kernels, Activation activation) {
    switch (activation) {
        case Activation::GeluErf: return kernels.geluErfGlu;
        case Activation::GeluTanh: return kernels.geluTanhGlu;
        case Activation::Sigmoid: return kernels.sigmoidGlu;
        case Activation::ClampedSwish: return kernels.clampedSwishGlu;
        case Activation::Silu: break;
    }
    return kernels.siluGlu;
}

// `total` things in the fewest pieces of at most `most`, all of nearly one size.
struct Pieces {
    Pieces(int64_t things, int64_t most)
        : total(static_cast<int>(things)),
          count(static_cast<int>(divideUp(things, most))),
          size(static_cast<int>(divideUp(things, std::max(count, 1)))) {}

    int first(int64_t piece) const { return static_cast<int>(piece) * size; }
    int sizeOf(int64_t piece) const { return std::min(size, total - first(piece)); }

    int total;
    int count;
    int size;
};

}  // namespace dray::cpu
