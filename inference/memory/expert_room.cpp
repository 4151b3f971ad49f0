#include "inference/memory/expert_room.h"

#include <algorithm>
#include <utility>

#include "inference/memory/speed.h"

namespace dray {
namespace {

// Enough to hide the cost of a submit, and little beside a card's memory.
constexpr int64_t kStreamGroupBytes = 96 * kMiB;

// With the largest slots, if layers differ.
ExpertSet largestExperts(const Sizes& sizes) {
    ExpertSet largest;
    for (int stage = 0; stage < sizes.graph().stageCount(); ++stage) {
        const std::optional<ExpertSet>& experts = sizes.expertsOf(stage);
        if (experts && experts->slotBytes > largest.slotBytes) largest = *experts;
    }
    return largest;
}

int64_t streamGroupBytes(const Sizes& sizes, int gpu, int64_t spare) {
    if (!shouldStreamExperts(sizes, gpu)) return 0;
    const ExpertSet experts = largestExperts(sizes);
    const auto slot = static_cast<int64_t>(experts.slotBytes);
    const int64_t wanted = std::max<int64_t>(1, std::min<int64_t>(kStreamGroupBytes / slot, experts.count / 4));
    const uint64_t room = std::max<int64_t>(spare, 0) / (2 * Placement::kStreamGroups);
    return slot * std::min<int64_t>(wanted, std::min(room, sizes.devices()[gpu].backend->largestBuffer()) / slot);
}

// A GPU's layers that may have their experts on it, the last first.
class Candidates {
public:
    Candidates(const Sizes& sizes, int gpu) : sizes_(sizes), gpu_(gpu) {}

    void add(int stage) {
        stages_.push_back(stage);
        totals_.push_back(totals_.back() + static_cast<int64_t>(sizes_.weightsOf(gpu_, stage).experts));
    }
    int size() const { return static_cast<int>(stages_.size()); }
    int stage(int index) const { return stages_[index]; }
    int64_t bytesOf(int whole) const { return totals_[whole]; }

    int mostWhole(int64_t spare) const {
        return static_cast<int>(std::ranges::upper_bound(totals_, std::max<int64_t>(spare, 0)) - totals_.begin()) - 1;
    }

    // Slots catch more choices for their size, and a whole layer saves two hand-overs.
    int fastestWhole(int64_t spare) const {
        int best = mostWhole(spare);
        double least = seconds(best, spare);
        for (int whole = best - 1; whole >= 0; --whole) {
            if (const double time = seconds(whole, spare); time < least) std::tie(best, least) = std::pair(whole, time);
        }
        return best;
    }

private:
    double seconds(int whole, int64_t spare) const {
        const Devices& devices = sizes_.devices();
        const auto left = static_cast<double>(std::max<int64_t>(0, spare - totals_[whole]));
        const double share = std::min(1.0, left / static_cast<double>(totals_.back() - totals_[whole] + 1));
        double sum = 0;
        for (int index = 0; index < size(); ++index) {
            const ExpertSet& experts = *sizes_.expertsOf(stages_[index]);
            sum += index < whole ? secondsInExperts(experts, devices[gpu_].rates)
                                 : secondsInExperts(experts, share, devices[gpu_].rates, devices[devices.host].rates);
        }
        return sum;
    }

    const Sizes& sizes_;
    int gpu_;
    std::vector<int> stages_;
    std::vector<int64_t> totals_{0};
};

// One to each layer in turn, for as long as any fits.
void dealSlots(Placement& placement, const Sizes& sizes, const Candidates& layers, int first, int64_t spare) {
    for (bool dealt = true; std::exchange(dealt, false);) {
        for (int index = first; index < layers.size(); ++index) {
            const ExpertSet& experts = *sizes.expertsOf(layers.stage(index));
            int& slots = placement.slotsOfStage[layers.stage(index)];
            if (slots == experts.count || std::cmp_greater(experts.slotBytes, spare)) continue;
            ++slots;
            spare -= static_cast<int64_t>(experts.slotBytes);
            dealt = true;
        }
    }
}

}  // namespace

// On an integrated GPU, a second copy of an expert would only take RAM from the first.
bool canBorrowExperts(const Sizes& sizes, int gpu) {
    const Devices& devices = sizes.devices();
    const Backend& backend = *devices[gpu].backend;
    return devices[gpu].gpu->kind != Gpu::Kind::Integrated && backend.keepsTiles() &&
           devices[devices.host].backend->keepsTiles() && largestExperts(sizes).slotBytes <= backend.largestBuffer();
}

bool shouldStreamExperts(const Sizes& sizes, int gpu) {
    const Devices& devices = sizes.devices();
    return canBorrowExperts(sizes, gpu) && devices[gpu].rates.macsPerSecond > devices[devices.host].rates.macsPerSecond;
}

void placeExperts(Placement& placement, const Sizes& sizes, int gpu, int firstStage, int64_t spare,
                  int64_t& ramShortfall) {
    Candidates layers(sizes, gpu);
    bool leases = false;
    for (int stage = sizes.graph().headStage() - 1; stage > 0; --stage) {
        if (placement.deviceOfStage[stage] != gpu || !sizes.expertsOf(stage)) continue;
        if (stage >= firstStage) {
            layers.add(stage);
        } else {
            placement.slotsOfStage[stage] = 0;
            leases = true;
        }
    }
    if (!leases && layers.mostWhole(spare) == layers.size()) return;

    if (const int64_t group = streamGroupBytes(sizes, gpu, spare); group > 0) {
        placement.streamBytes[gpu] = group;
        spare -= Placement::kStreamGroups * group;
    }
    const bool borrows = canBorrowExperts(sizes, gpu);
    const int most = layers.mostWhole(spare);
    int whole = borrows && most < layers.size() ? layers.fastestWhole(spare) : most;
    for (; ramShortfall > 0 && whole < most; ++whole) ramShortfall -= layers.bytesOf(whole + 1) - layers.bytesOf(whole);
    dealSlots(placement, sizes, layers, whole, borrows ? spare - layers.bytesOf(whole) : 0);
}

}  // namespace dray
