#include "inference/memory/arrangement.h"

#include <algorithm>
#include <utility>

#include "inference/memory/disk_room.h"
#include "inference/memory/expert_room.h"
#include "inference/memory/layer_split.h"

namespace dray {
namespace {

constexpr int kDenseSpan = 256;
constexpr int kWideSpan = 512;       // for a GPU, and for experts, each of which sees few of a span's tokens
constexpr int kStreamedSpan = 2048;  // a span uploads an expert once, whatever its length
constexpr int kDiskSpan = 4096;      // and reads it from disk once
constexpr int kThriftySpan = 128;

// Layers that share a cache go together, even if that makes them more.
int firstOfLast(int layers, const Graph& graph) {
    int stage = std::max(1, graph.headStage() - layers);
    while (stage > 1 && graph.clingsToPrevious(stage)) --stage;
    return stage;
}

}  // namespace

Arrangement::Arrangement(Sizes& sizes, Terms terms, std::vector<int> gpus, bool leases)
    : sizes_(&sizes),
      terms_(std::move(terms)),
      gpus_(std::move(gpus)),
      leases_(leases),
      firstStage_(firstOfLast(terms_.gpuLayers.value_or(kAllLayers), sizes.graph())),
      span_(chooseSpan()),
      deviceOfStage_(sizes.graph().stageCount(), sizes.devices().host) {
    const bool fixed = sizes.devices().split == Devices::Split::Fixed;
    const auto isOnHost = [&](int stage) { return deviceOfStage_[stage] == sizes.devices().host; };
    const int head = sizes.graph().headStage();
    if (!fixed && !gpus_.empty()) {
        fitLayers(true);
        complete_ = !isOnHost(firstStage_);
        if (terms_.gpuLayers ? !complete_ : isOnHost(head - 1)) fitLayers(false);
    }
    if (fixed || (terms_.gpuLayers && !gpus_.empty() && isOnHost(firstStage_))) {
        forceLayers();
        overfull_ = std::ranges::any_of(gpus_, [&](int gpu) { return spareOn(gpu) < 0; });
        complete_ = !overfull_;
    }
    seatEmbedding();
}

bool Arrangement::idle() const { return std::ranges::find_first_of(deviceOfStage_, gpus_) == deviceOfStage_.end(); }

int Arrangement::chooseSpan() const {
    const auto streams = [&](int gpu) { return leases_ && shouldStreamExperts(*sizes_, gpu); };
    int span = gpus_.empty() && !sizes_->hasExperts() ? kDenseSpan : kWideSpan;
    if (std::ranges::any_of(gpus_, streams)) span = kStreamedSpan;
    if (terms_.onDisk) span = kDiskSpan;
    span = std::max(span, sizes_->shortestSpan());
    if (std::ranges::any_of(sizes_->graph().caches(), &Cache::window)) span = std::min(span, CacheLayout::kRingSlack);
    span = std::min({span, terms_.longestSpan, terms_.context});

    for (const int gpu : gpus_) {
        const uint64_t largest = sizes_->devices()[gpu].backend->largestBuffer();
        const auto suits = [&](int rows, bool head) {
            const Usage usage = sizes_->scratchOf(gpu, rows, leases_, head);
            const int64_t part = terms_.budgets[gpu] / (rows > kThriftySpan ? 4 : 2);
            return usage.largestBuffer <= largest && std::cmp_less_equal(usage.scratch, part);
        };
        // A GPU that no span suits must not slow the others.
        for (const bool head : {true, false}) {
            int rows = span;
            while (rows > sizes_->shortestSpan() && !suits(rows, head))
                rows = std::max(rows / 2, sizes_->shortestSpan());
            if (!suits(rows, head)) continue;
            span = rows;
            break;
        }
    }
    return span;
}

// Below zero if it cannot take part.
int64_t Arrangement::roomOn(int gpu, bool head) const {
    const Usage usage = sizes_->scratchOf(gpu, span_, leases_, head);
    const uint64_t largest = std::max(usage.largestBuffer, sizes_->largestCache(gpu, terms_.context));
    if (largest > sizes_->devices()[gpu].backend->largestBuffer()) return -1;
    return terms_.budgets[gpu] - static_cast<int64_t>(usage.scratch);
}

int64_t Arrangement::neededFor(int gpu, int stage) const {
    const Sizes::Stage& weights = sizes_->weightsOf(gpu, stage);
    return static_cast<int64_t>(weights.dense + (leases_ ? 0 : weights.experts) +
                                sizes_->cachesOf(gpu, stage, terms_.context));
}

int64_t Arrangement::spareOn(int gpu) const {
    if (std::ranges::count(deviceOfStage_, gpu) == 0) return 0;
    int64_t spare = roomOn(gpu, deviceOfStage_.back() == gpu);
    for (int stage = 1; stage < std::ssize(deviceOfStage_); ++stage) {
        if (deviceOfStage_[stage] == gpu) spare -= neededFor(gpu, stage);
    }
    return spare;
}

// As many of the last layers as fit.
void Arrangement::fitLayers(bool head) {
    const Devices& devices = sizes_->devices();
    const int layers = sizes_->graph().headStage() - firstStage_;
    const int end = firstStage_ + layers + (head ? 1 : 0);
    std::vector<Shelf> shelves;
    for (const int gpu : gpus_) {
        Shelf& shelf = shelves.emplace_back(Shelf{roomOn(gpu, head), devices[gpu].share});
        for (int stage = firstStage_; stage < end; ++stage) {
            const int64_t needed = neededFor(gpu, stage);
            const uint64_t experts = leases_ && stage > terms_.cpuExperts ? sizes_->weightsOf(gpu, stage).experts : 0;
            shelf.clings.push_back(sizes_->graph().clingsToPrevious(stage));
            shelf.needed.push_back(shelf.needed.back() + needed);
            shelf.wanted.push_back(shelf.wanted.back() + needed + static_cast<int64_t>(experts));
        }
    }
    const std::vector<int> split =
        devices.split == Devices::Split::ByShares ? fitByShares(shelves, layers) : fitByRoom(shelves, layers);
    if (split.empty()) return;
    std::ranges::fill(deviceOfStage_, devices.host);
    std::ranges::transform(split, deviceOfStage_.begin() + end - std::ssize(split),
                           [&](int shelf) { return gpus_[shelf]; });
}

// As the settings say, whether they fit or not.
void Arrangement::forceLayers() {
    const Devices& devices = sizes_->devices();
    const bool fixed = devices.split == Devices::Split::Fixed;
    const bool given = fixed || devices.split == Devices::Split::ByShares;
    std::vector<double> shares(devices.size());
    for (int device = 0; device < devices.size(); ++device) {
        if (!fixed && std::ranges::count(gpus_, device) == 0) continue;
        shares[device] = given ? devices[device].share : static_cast<double>(devices[device].budget + 1);
    }
    const int first = fixed ? 1 : firstStage_;
    const int layers = sizes_->graph().headStage() - first;
    std::ranges::copy(splitByShares(shares, layers, layers + 1), deviceOfStage_.begin() + first);
    for (int stage = first + 1; stage < std::ssize(deviceOfStage_); ++stage) {
        if (sizes_->graph().clingsToPrevious(stage)) deviceOfStage_[stage] = deviceOfStage_[stage - 1];
    }
}

// A token reads one row of the table, so it takes no room on a GPU, unless the head has it there anyway.
void Arrangement::seatEmbedding() {
    const Devices& devices = sizes_->devices();
    if (sizes_->tiesEmbedding() && devices[deviceOfStage_.back()].gpu) {
        deviceOfStage_[0] = deviceOfStage_.back();
    } else if (!devices[deviceOfStage_[1]].gpu) {
        deviceOfStage_[0] = deviceOfStage_[1];
    }
}

Placement Arrangement::placement(int64_t ramShortfall) const {
    const Devices& devices = sizes_->devices();
    Placement placement{.context = terms_.context,
                        .span = span_,
                        .cacheType = sizes_->cacheType(),
                        .deviceOfStage = deviceOfStage_,
                        .host = devices.host};
    for (const Device& device : devices.all) placement.rates.push_back(device.rates);
    if (terms_.onDisk) ramShortfall = std::numeric_limits<int64_t>::max();
    for (const int gpu : gpus_) {
        if (leases_) placeExperts(placement, *sizes_, gpu, terms_.cpuExperts + 1, spareOn(gpu), ramShortfall);
    }
    if (terms_.onDisk) leaveMostOnDisk(placement, *sizes_);
    return placement;
}

}  // namespace dray
