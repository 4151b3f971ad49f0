#include <algorithm>
#include <limits>

#include "app/library/catalogue.h"
#include "app/library/remote_model.h"

namespace dray::app {
namespace {

using Kind = Verdict::Kind;

// Under this a model loses more than a GPU's speed is worth, where RAM could hold a better one.
constexpr double kLeastBitsOnGpu = 3.5;
constexpr int64_t kUsefulContext = 4096;

Kind kindOf(const Plan& plan) {
    if (plan.fits && plan.diskBytes > 0) return Kind::FromDisk;
    if (!plan.obstacle.empty()) return Kind::TooLarge;
    if (plan.gpuLayers == 0) return Kind::InRam;
    const bool whole = plan.gpuLayers == plan.layers && (plan.expertLayers == 0 || plan.expertsOnGpus >= 1);
    return whole ? Kind::OnGpu : Kind::PartlyOnGpu;
}

// The best first.
enum class Class { Fast, Loads, Cramped, FromDisk, Unjudged, Useless };

Class classOf(const Offer& offer, const std::optional<Verdict>& verdict) {
    if (!offer.obstacle.empty()) return Class::Useless;
    if (!verdict || verdict->kind == Kind::Unknown) return Class::Unjudged;
    if (verdict->kind == Kind::FromDisk) return Class::FromDisk;
    if (verdict->kind == Kind::TooLarge || verdict->kind == Kind::Unsupported) return Class::Useless;
    const ModelSummary& model = verdict->summary;
    if (verdict->plan.context < std::min(kUsefulContext, model.context)) return Class::Cramped;
    const bool precise =
        8 * static_cast<double>(model.bytes) >= kLeastBitsOnGpu * static_cast<double>(model.parameters);
    return verdict->kind == Kind::OnGpu && precise ? Class::Fast : Class::Loads;
}

// Within a class, names and sizes decide. No budget at all gives the smallest.
uint64_t budgetWithin(Class best) {
    if (best == Class::Unjudged) return weightBudget(probeMachine().totalRam);
    return best == Class::Fast || best == Class::Loads ? std::numeric_limits<uint64_t>::max() : 0;
}

}  // namespace

Verdict judge(const RepositoryPage& page, const Offer& offer, const Machine& machine, const PlanSettings& settings,
              const std::stop_token& stop) {
    const size_t index = std::ranges::find(page.offers, offer.name, &Offer::name) - page.offers.begin();
    Verdict verdict;
    try {
        const RemoteModel model = readRemoteModel(*page.files, page.files->variants.at(index), stop);
        verdict.summary = model.summary;
        if (!model.planner) return {Kind::Unsupported, model.summary.unsupported, {}, model.summary};
        // A default context serves models of every length.
        PlanSettings wishes = settings;
        const int64_t longest = model.summary.context;
        if (longest > 0 && wishes.context > longest) wishes.context = static_cast<int>(longest);
        verdict.plan = model.planner->plan(machine, wishes);
        verdict.kind = kindOf(verdict.plan);
        verdict.reason = verdict.plan.obstacle;
    } catch (const Error& error) {
        if (error.fault() == Fault::Stopped) throw;
        verdict.reason = error.what();
    }
    return verdict;
}

std::optional<size_t> recommend(const RepositoryPage& page, std::span<const std::optional<Verdict>> verdicts) {
    Class best = Class::Useless;
    std::vector<size_t> places;
    for (size_t index = 0; index < std::min(verdicts.size(), page.offers.size()); ++index) {
        const Class own = classOf(page.offers[index], verdicts[index]);
        if (own < best) places.clear();
        best = std::min(best, own);
        if (own == best) places.push_back(index);
    }
    if (best == Class::Useless) return std::nullopt;
    std::vector<hub::Variant> candidates;
    candidates.reserve(places.size());
    for (const size_t index : places) candidates.push_back(page.files->variants[index]);
    return places[hub::chooseVariant(candidates, {}, budgetWithin(best)) - candidates.data()];
}

}  // namespace dray::app
