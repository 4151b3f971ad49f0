#include "inference/memory/expert_shelf.h"

#include <algorithm>
#include <cmath>

namespace dray {
namespace {

constexpr float kShelfHalfLife = 32;  // in tokens
// A prompt of any length counts as so many tokens, so that it does not flush what replies use.
constexpr int kPromptWeight = 8;

}  // namespace

int ExpertShelf::addLayer(int experts, uint64_t bytesEach) {
    const std::scoped_lock lock(mutex_);
    layers_.push_back({bytesEach, std::vector<Entry>(experts)});
    return static_cast<int>(layers_.size()) - 1;
}

void ExpertShelf::record(int layer, std::span<const int> choices, int tokens) {
    const auto weight = static_cast<float>(std::min(tokens, kPromptWeight));
    const float decay = std::exp2(-weight / kShelfHalfLife);
    const std::scoped_lock lock(mutex_);
    current_ = layer;
    for (size_t expert = 0; expert < choices.size(); ++expert) {
        float& score = layers_[layer].entries[expert].score;
        score = decay * score + weight * static_cast<float>(choices[expert]) / static_cast<float>(tokens);
    }
}

bool ExpertShelf::holds(int layer, int expert) const {
    const std::scoped_lock lock(mutex_);
    return layers_[layer].entries[expert].whole;
}

Buffer* ExpertShelf::take(int layer, int expert) {
    const std::scoped_lock lock(mutex_);
    Entry& entry = layers_[layer].entries[expert];
    if (!entry.whole) return nullptr;
    entry.pinned = true;
    return entry.buffer.get();
}

Buffer* ExpertShelf::admit(int layer, int expert) {
    const std::scoped_lock lock(mutex_);
    Entry& entry = layers_[layer].entries[expert];
    const uint64_t bytes = layers_[layer].bytesEach;
    if (!entry.buffer) {
        std::unique_ptr<Buffer> reused;
        while (held_ + bytes > limit_) {
            Vacated vacated = evict();
            if (!vacated.buffer) return nullptr;
            if (vacated.bytes == bytes) reused = std::move(vacated.buffer);
        }
        entry.buffer = reused ? std::move(reused) : allocate_(bytes);
        held_ += bytes;
    }
    entry.pinned = true;
    return entry.buffer.get();
}

void ExpertShelf::release(int layer, int expert, bool whole) {
    const std::scoped_lock lock(mutex_);
    Entry& entry = layers_[layer].entries[expert];
    entry.pinned = false;
    entry.whole = whole;
}

ExpertShelf::Vacated ExpertShelf::evict() {
    const auto worthOf = [](const Entry& entry) { return entry.whole ? entry.score : -1; };
    Entry* victim = nullptr;
    uint64_t bytes = 0;
    for (size_t back = 0; back < layers_.size(); ++back) {
        Layer& layer = layers_[(current_ + layers_.size() - back) % layers_.size()];
        for (Entry& entry : layer.entries) {
            if (!entry.buffer || entry.pinned || (victim != nullptr && worthOf(entry) >= worthOf(*victim))) continue;
            victim = &entry;
            bytes = layer.bytesEach;
        }
    }
    if (victim == nullptr) return {};
    victim->whole = false;
    held_ -= bytes;
    return {std::move(victim->buffer), bytes};
}

// The lock is let go after each expert, since freeing gibibytes takes a while.
void ExpertShelf::setLimit(uint64_t bytes) {
    for (Vacated vacated;; vacated = {}) {
        const std::scoped_lock lock(mutex_);
        limit_ = bytes;
        if (held_ > limit_) vacated = evict();
        if (!vacated.buffer) return;
    }
}

uint64_t ExpertShelf::heldBytes() const {
    const std::scoped_lock lock(mutex_);
    return held_;
}

}  // namespace dray
