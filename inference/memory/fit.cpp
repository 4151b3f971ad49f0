#include "inference/memory/fit.h"

#include <algorithm>

#include "inference/memory/arrangement.h"
#include "inference/memory/disk_room.h"

namespace dray {
namespace {

constexpr int kRoomyContext = 8192;        // the least that speed on a GPU is worth
constexpr int kComfortableContext = 4096;  // the least that leaving RAM free is worth
constexpr int kSmallestContext = 512;
constexpr int kUsualSpan = 512;

bool halve(int& value, int least) {
    if (value <= least) return false;
    value = std::max(value / 2, least);
    return true;
}

class Fitter {
public:
    Fitter(Sizes& sizes, const PlanSettings& settings)
        : sizes_(sizes), devices_(sizes.devices()), contextIsFree_(!settings.context) {
        if (settings.gpuLayers != 0) gpus_ = devices_.gpus;
    }

    Fit fit(Terms terms) {
        Fit fit = fitGpus(terms);
        if (isOverRam(fit) && needsDisk(terms)) {
            terms = termsOnDisk(terms);
            fit = fitGpus(terms);
        }
        while (economise(terms, fit)) fit = fitGpus(terms);
        if (!terms.onDisk || isOverRam(fit)) return fit;
        bringIntoRam(fit.placement, sizes_, devices_.ramBudget - fit.footprint.ram());
        return counted(fit.placement);
    }

private:
    bool isOverRam(const Fit& fit) const { return fit.footprint.ram() > devices_.ramBudget; }

    Fit smallestFit(Terms terms, int context) {
        terms.longestSpan = sizes_.shortestSpan();
        if (contextIsFree_) terms.context = std::min(terms.context, context);
        return fitGpus(terms);
    }

    // A few experts on disk cost less than a cramped context does. Weights that every token reads cost more.
    bool needsDisk(Terms terms) {
        const int context = sizes_.hasExperts() ? kComfortableContext : kSmallestContext;
        const uint64_t inRam = smallestFit(terms, context).footprint.ram();
        terms.onDisk = true;
        return inRam > devices_.ramBudget && smallestFit(terms, context).footprint.ram() < inRam;
    }

    // What comes from disk is computed with in RAM, so a GPU that shares the RAM leaves it room.
    Terms termsOnDisk(Terms terms) {
        terms.onDisk = true;
        const auto sharesRam = [&](int gpu) { return devices_[gpu].sharesRam(); };
        if (std::ranges::none_of(gpus_, sharesRam)) return terms;
        terms.cpuExperts = sizes_.graph().headStage();
        const Footprint least = smallestFit(terms, kComfortableContext).footprint;
        if (!terms.gpuLayers && least.ram() + least.streamed > devices_.ramBudget) std::erase_if(gpus_, sharesRam);
        return terms;
    }

    // Gives up the least valuable thing, if the RAM asks for it and anything is left.
    bool economise(Terms& terms, const Fit& fit) const {
        terms.context = fit.placement.context;
        const Usage& inRam = fit.footprint.inRam;
        const uint64_t budget = devices_.ramBudget;
        const uint64_t spare = budget - std::min(budget, inRam.weights + fit.footprint.streamed);
        // A long context is worth having only while it takes a small part of the memory that the weights leave.
        const bool tooLong = isOverRam(fit) || inRam.caches > spare / (terms.onDisk ? 8 : 4);
        const int least = terms.onDisk && inRam.caches > budget / 4 ? kSmallestContext : kComfortableContext;
        if (contextIsFree_ && tooLong && halve(terms.context, least)) return true;
        terms.longestSpan = fit.placement.span;
        const int usualSpan = std::max(kUsualSpan, sizes_.shortestSpan());
        if (terms.onDisk && inRam.scratch > budget / 16 && halve(terms.longestSpan, usualSpan)) return true;
        return isOverRam(fit) && (halve(terms.longestSpan, sizes_.shortestSpan()) ||
                                  (contextIsFree_ && halve(terms.context, kSmallestContext)));
    }

    // An arrangement rests on an estimate of its scratch memory. Where the count is higher, it is made again.
    Fit fitGpus(Terms terms) {
        constexpr int kMostAttempts = 8;
        const std::vector<int64_t> budgets = terms.budgets;
        for (int attempt = 1;; ++attempt) {
            const Arrangement arrangement = arrange(terms);
            Fit fit = counted(arrangement.placement(0));
            if (!terms.onDisk && isOverRam(fit) && !fit.placement.slotsOfStage.empty()) {
                fit = counted(arrangement.placement(static_cast<int64_t>(fit.footprint.ram() - devices_.ramBudget)));
            }
            if (arrangement.overfull() || attempt == kMostAttempts || !tighten(terms, budgets, fit, attempt))
                return fit;
        }
    }

    bool tighten(Terms& terms, const std::vector<int64_t>& budgets, const Fit& fit, int attempt) const {
        bool tightened = false;
        for (const int gpu : gpus_) {
            const Usage& usage = fit.footprint.devices[gpu];
            if (const int64_t excess = static_cast<int64_t>(usage.total()) - budgets[gpu]; excess > 0) {
                terms.budgets[gpu] -= excess << (2 * (attempt - 1));
                tightened = true;
            }
            if (usage.largestBuffer > devices_[gpu].backend->largestBuffer()) {
                terms.longestSpan = fit.placement.span;
                if (!halve(terms.longestSpan, sizes_.shortestSpan())) terms.budgets[gpu] = 0;
                tightened = true;
            }
        }
        return tightened;
    }

    Fit counted(Placement placement) {
        Footprint footprint = sizes_.count(placement);
        return {std::move(placement), std::move(footprint)};
    }

    // The longest first.
    std::vector<int> contextsUpTo(int longest) const {
        std::vector<int> contexts{longest};
        for (const int context : {24576, 16384, 12288, kRoomyContext}) {
            if (contextIsFree_ && context < longest) contexts.push_back(context);
        }
        return contexts;
    }

    // More GPUs add room and no speed, so the fastest alone comes first, then the fastest two.
    std::vector<std::vector<int>> teams() const {
        if (devices_.split != Devices::Split::Fewest) return {gpus_};
        std::vector<int> ranked = gpus_;
        std::ranges::sort(ranked, std::greater(), [&](int gpu) {
            return std::tuple(devices_[gpu].rates.bytesPerSecond, devices_[gpu].budget, -gpu);
        });
        std::vector<std::vector<int>> teams;
        for (auto end = ranked.begin(); end != ranked.end();)
            std::ranges::sort(teams.emplace_back(ranked.begin(), ++end));
        return teams;
    }

    bool keepsExpertsOff(const Terms& terms) const {
        const int head = sizes_.graph().headStage();
        for (int stage = std::max(1, head - terms.gpuLayers.value_or(head)); stage < head; ++stage) {
            if (stage <= terms.cpuExperts && sizes_.expertsOf(stage)) return true;
        }
        return false;
    }

    // A somewhat shorter context is a fair price for all of a model on GPUs, or else for all that every token reads.
    std::optional<Arrangement> arrangeCompletely(Terms terms) {
        const std::vector<int> contexts = contextsUpTo(terms.context);
        for (const int context : keepsExpertsOff(terms) ? std::vector<int>() : contexts) {
            terms.context = context;
            for (const std::vector<int>& team : teams()) {
                if (Arrangement whole(sizes_, terms, team, false); whole.complete()) return whole;
            }
        }
        const int longestSpan = terms.longestSpan;
        for (const int context : sizes_.hasExperts() ? contexts : std::vector<int>()) {
            terms.context = context;
            for (const int span : {longestSpan, std::min(longestSpan, kUsualSpan)}) {
                terms.longestSpan = span;
                if (Arrangement leased(sizes_, terms, gpus_, true); leased.complete()) return leased;
            }
        }
        return std::nullopt;
    }

    // Where caches push layers off the GPUs, they may take a quarter of what those layers' weights do.
    int modestContext(int longest) const {
        const std::vector<int> contexts = contextsUpTo(longest);
        for (const int context : contexts) {
            uint64_t weights = 0;
            uint64_t caches = 0;
            for (int stage = 1; stage < sizes_.graph().stageCount(); ++stage) {
                weights += sizes_.weightsOf(gpus_[0], stage).dense;
                caches += sizes_.cachesOf(gpus_[0], stage, context);
            }
            if (caches <= weights / 4) return context;
        }
        return contexts.back();
    }

    Arrangement arrange(const Terms& terms) {
        if (gpus_.empty()) return {sizes_, terms, {}, false};
        if (std::optional<Arrangement> complete = arrangeCompletely(terms)) return *complete;

        Terms modest = terms;
        modest.context = modestContext(terms.context);
        if (!terms.onDisk) modest.longestSpan = std::min(terms.longestSpan, kUsualSpan);
        Arrangement partial(sizes_, modest, gpus_, sizes_.hasExperts());
        if (partial.idle()) return {sizes_, terms, {}, false};
        // Settings that fix the layers come before a context that nobody asked for.
        while (partial.overfull() && contextIsFree_ && halve(modest.context, kSmallestContext)) {
            partial = Arrangement(sizes_, modest, gpus_, sizes_.hasExperts());
        }
        return partial;
    }

    Sizes& sizes_;
    const Devices& devices_;
    bool contextIsFree_;
    std::vector<int> gpus_;
};

}  // namespace

Fit findFit(Sizes& sizes, const PlanSettings& settings, int usualContext, uint64_t Device::* budget) {
    const int layers = sizes.graph().headStage() - 1;
    Terms terms{.gpuLayers = settings.gpuLayers,
                .cpuExperts = std::min(layers, settings.cpuExperts.value_or(0)),
                .context = settings.context.value_or(usualContext),
                .longestSpan = std::numeric_limits<int>::max()};
    for (const Device& device : sizes.devices().all) terms.budgets.push_back(static_cast<int64_t>(device.*budget));
    return Fitter(sizes, settings).fit(terms);
}

}  // namespace dray
