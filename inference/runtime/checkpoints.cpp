#include "inference/runtime/checkpoints.h"

#include <algorithm>

#include "inference/memory/sequence_state.h"

namespace dray {

Checkpoints::Checkpoints(std::span<const CacheBinding> caches, int context) {
    for (const CacheBinding& cache : caches) {
        if (!cache.layout.forgetsWithin(context)) continue;
        caches_.push_back(&cache);
        bytesEach_ += cache.layout.checkpointBytes();
    }
}

bool Checkpoints::recurrent() const {
    return std::ranges::any_of(caches_, [](const CacheBinding* cache) { return cache->layout.recurrent; });
}

void Checkpoints::willReach(int end) {
    for (const CacheBinding* cache : caches_) {
        if (!cache->layout.forgetsWithin(end)) continue;
        earliest_ = std::max(earliest_, cache->layout.recurrent ? end : end - CacheLayout::kRingSlack);
    }
}

template <typename Move>
void Checkpoints::forEachRun(const Copy& copy, const Move& move) const {
    constexpr int kPage = CacheLayout::kPageSlots;
    std::byte* next = copy.bytes.data();
    for (const CacheBinding* cache : caches_) {
        const CacheLayout& layout = cache->layout;
        const auto take = [&](int64_t offset, int64_t bytes) {
            move(*cache->buffer, offset, std::span(std::exchange(next, next + bytes), bytes));
        };
        if (layout.recurrent) {
            take(0, layout.checkpointBytes());
            continue;
        }
        const auto end = static_cast<int>(divideUp(copy.length, kPage));
        for (int page = std::max(0, copy.length - layout.window) / kPage; page < end;) {
            const int pages = std::min(end - page, layout.ringPages - page % layout.ringPages);
            take(layout.offsetOf(int64_t{page} * kPage, 0), pages * layout.pageBytes());
            page += pages;
        }
    }
}

void Checkpoints::save(int length) {
    if (!needed() || length == 0 || (!copies_.empty() && copies_.back().length == length)) return;
    if (std::ssize(copies_) == checkpointsKeptOf(bytesEach_)) copies_.pop_front();
    Copy copy{length, Pages(bytesEach_)};
    forEachRun(copy,
               [](const Buffer& buffer, int64_t offset, std::span<std::byte> bytes) { buffer.read(offset, bytes); });
    copies_.push_back(std::move(copy));
}

void Checkpoints::adopt(std::deque<Copy> copies) {
    copies_ = std::move(copies);
    if (needed()) earliest_ = std::numeric_limits<int>::max();
}

int Checkpoints::goBackTo(int length) {
    while (!copies_.empty() && copies_.back().length > length) copies_.pop_back();
    if (length >= earliest_) return length;
    if (copies_.empty()) return earliest_ = 0;
    earliest_ = std::numeric_limits<int>::max();  // until it is whole
    forEachRun(copies_.back(),
               [](Buffer& buffer, int64_t offset, std::span<std::byte> bytes) { buffer.write(offset, bytes); });
    return earliest_ = copies_.back().length;
}

}  // namespace dray
