#include "app/library/read_ahead.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace dray::app {
namespace {

// Enough for all of a later shard's header, or for a first one's keys up to its vocabulary.
constexpr uint64_t kFirstStep = 64 << 10;
constexpr uint64_t kLargestStep = 4 << 20;
constexpr uint64_t kSampleBytes = 4 << 10;

}  // namespace

ReadAhead::ReadAhead(uint64_t size, Fetch fetch, std::shared_ptr<const std::string> familiar)
    : size_(size), fetch_(std::move(fetch)), familiar_(std::move(familiar)), step_(kFirstStep) {}

void ReadAhead::read(uint64_t offset, std::span<std::byte> bytes) {
    if (bytes.empty()) return;
    // Describing a model may read a small weight, from anywhere.
    if (offset > start_.size() + kFirstStep) {
        std::memcpy(bytes.data(), fetch_(offset, bytes.size()).data(), bytes.size());
        return;
    }
    const uint64_t end = offset + bytes.size();
    while (start_.size() < end) {
        if (borrow()) continue;
        start_ += fetch_(start_.size(), std::min(std::max(end - start_.size(), step_), size_ - start_.size()));
        step_ = std::min(4 * step_, kLargestStep);
    }
    std::memcpy(bytes.data(), start_.data() + offset, bytes.size());
}

bool ReadAhead::borrow() {
    if (!familiar_) return false;
    const size_t at = start_.find(std::string_view(*familiar_).substr(0, kSampleBytes));
    if (at == std::string::npos) return false;
    const std::shared_ptr<const std::string> stretch = std::exchange(familiar_, {});
    const std::string_view have = std::string_view(start_).substr(at);
    if (have.size() + kFirstStep > stretch->size() || !stretch->starts_with(have) || at + stretch->size() > size_) {
        return false;
    }
    const uint64_t sampleAt = stretch->size() - kSampleBytes;
    const std::string rest = fetch_(at + sampleAt, std::min(2 * kFirstStep, size_ - at - sampleAt));
    if (!rest.starts_with(std::string_view(*stretch).substr(sampleAt))) return false;
    start_.append(*stretch, have.size(), sampleAt - have.size()).append(rest);
    step_ = 2 * kFirstStep;
    borrowed_ = true;
    return true;
}

}  // namespace dray::app
