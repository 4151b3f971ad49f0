#include "app/library/choice.h"

#include <algorithm>

#include "app/library/hub_access.h"
#include "app/library/remote_model.h"
#include "inference/runtime/survey.h"

namespace dray::app {
namespace {

using Kind = Verdict::Kind;

constexpr int kMostJudged = 6;

// The best that an offer of this size could do.
Verdict hopeFor(const Offer& offer, const Machine& machine, const ModelSummary& sibling) {
    uint64_t onGpus = 0;
    for (auto gpu = machine.gpus.begin(); gpu != machine.gpus.end(); ++gpu) {
        const auto isTwin = [&](const Gpu& other) { return other.isSameCardAs(*gpu); };
        if (gpu->kind == Gpu::Kind::Discrete && std::none_of(machine.gpus.begin(), gpu, isTwin))
            onGpus += gpu->freeBytes;
    }
    Verdict hope{.kind = Kind::FromDisk, .summary = {.parameters = sibling.parameters, .bytes = offer.bytes}};
    if (offer.bytes < onGpus + machine.availableRam) hope.kind = offer.bytes < onGpus ? Kind::OnGpu : Kind::InRam;
    return hope;
}

// Judges only whichever looks best, until one proves as good as it looked.
size_t bestOf(const RepositoryPage& page, std::span<const size_t> candidates, const Machine& machine,
              const std::stop_token& stop) {
    std::vector<std::optional<Verdict>> verdicts(page.offers.size(), Verdict{Kind::Unsupported});
    std::vector<size_t> open(candidates.begin(), candidates.end());
    std::optional<size_t> first;
    ModelSummary sibling;
    for (int judged = 0; judged < kMostJudged; ++judged) {
        for (const size_t index : open) verdicts[index] = hopeFor(page.offers[index], machine, sibling);
        const auto best = recommend(page, verdicts);
        if (!best) break;
        if (std::erase(open, *best) == 0) return *best;
        if (!first) first = best;
        verdicts[*best] = judge(page, page.offers[*best], machine, {}, stop);
        if (verdicts[*best]->kind == Kind::Unknown) return *best;
        if (verdicts[*best]->summary.parameters > 0) sibling = verdicts[*best]->summary;
    }
    for (const size_t index : open) verdicts[index] = Verdict{Kind::Unsupported};
    return recommend(page, verdicts).value_or(first.value_or(candidates.front()));
}

std::vector<size_t> candidatesOf(const RepositoryPage& page) {
    const hub::ModelName& name = page.files->name;
    if (!name.label.empty()) return page.asked ? std::vector{*page.asked} : std::vector<size_t>();
    std::vector<size_t> all;
    std::vector<size_t> whole;
    std::vector<size_t> begun;
    for (size_t index = 0; index < page.offers.size(); ++index) {
        const Offer& offer = page.offers[index];
        if (!offer.obstacle.empty() || !hub::answersTo(page.files->variants[index], name)) continue;
        all.push_back(index);
        if (offer.held != Offer::Held::No) (offer.held == Offer::Held::Partly ? begun : whole).push_back(index);
    }
    if (!whole.empty()) return whole;
    return begun.empty() ? all : begun;
}

void requireRunnable(const RepositoryPage& page, size_t index, const std::stop_token& stop) {
    std::string reason;
    try {
        reason = readRemoteModel(*page.files, page.files->variants[index], stop).summary.unsupported;
    } catch (const Error& error) {
        if (error.fault() == Fault::Stopped) throw;
    }
    if (reason.empty()) return;
    fail(Fault::Unsupported, "{} Nothing was downloaded; `dray pull {}` fetches it all the same.", reason,
         page.offers[index].name);
}

struct Settled {
    hub::ModelName name;
    std::string offer;
};

std::optional<Settled> settle(const hub::Environment& environment, const hub::ModelName& name, Purpose purpose,
                              const hub::Control& control, const std::function<Machine()>& survey) {
    if (environment.offline) return std::nullopt;
    hub::Environment hasty = environment;
    hasty.retries = 0;
    RepositoryPage page;
    try {
        page = listRepository(hasty, name, control);
    } catch (const hub::Error& error) {
        if (error.failure() == hub::Failure::Passing) return std::nullopt;
        throw errorFrom(error);
    }
    const std::vector<size_t> candidates = candidatesOf(page);
    if (candidates.empty() || !page.offers[candidates.front()].obstacle.empty()) return std::nullopt;
    const std::stop_token& stop = control.stop;
    const bool judges = candidates.size() > 1 || purpose == Purpose::Run;
    if (judges && control.onProgress) control.onProgress({.delay = "Reading the model's headers from the Hub."});
    const size_t index = candidates.size() == 1 ? candidates.front() : bestOf(page, candidates, survey(), stop);
    if (purpose == Purpose::Run) requireRunnable(page, index, stop);
    return Settled{page.files->nameOf(page.files->variants[index]), page.offers[index].name};
}

}  // namespace

Machine glanceAtMachine() { return surveyMachine({}, {}); }

hub::ModelName settleName(const hub::Environment& environment, const hub::ModelName& name, Purpose purpose,
                          const hub::Control& control, const std::function<Machine()>& survey) {
    const std::optional<Settled> settled = settle(environment, name, purpose, control, survey);
    return settled ? settled->name : name;
}

std::optional<std::string> settleOffer(const hub::Environment& environment, const hub::ModelName& name,
                                       const hub::Control& control) {
    const std::optional<Settled> settled = settle(environment, name, Purpose::Run, control, glanceAtMachine);
    return settled ? std::optional(settled->offer) : std::nullopt;
}

}  // namespace dray::app
