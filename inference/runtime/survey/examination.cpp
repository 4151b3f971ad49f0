#include "inference/runtime/survey/examination.h"

#include <algorithm>
#include <cmath>

#include "inference/memory/speed.h"
#include "inference/runtime/survey/timing.h"

namespace dray::survey {
namespace {

constexpr int kUsualVariants = 4;
constexpr double kNoise = 1.05;  // a plainer variant must win by more than this

int64_t stepsPerGpu(Depth depth, int64_t cases) {
    return kUsualVariants + cases * (depth == Depth::Quick ? 1 : kUsualVariants);
}

}  // namespace

Examination::Examination(Depth depth, const Store& store, int threads, int gpus, const Control& control)
    : depth_(depth),
      store_(store),
      threads_(threads),
      control_(control),
      cases_(casesFor(depth)),
      progress_{Progress::Phase::Checking, 0, gpus * stepsPerGpu(depth, std::ssize(cases_))} {}

DeviceCheck Examination::examine(const FoundGpu& found) {
    found_ = &found;
    checks_.clear();
    lastStep_ = progress_.done + stepsPerGpu(depth_, std::ssize(cases_));
    record_ = {.version = found.version, .attempted = store_.find(found.gpu.uuid, found.version).attempted};
    try {
        const std::vector<Candidate> candidates = fastestFirst();
        const Candidate* chosen = nullptr;
        for (const Candidate& candidate : candidates) {
            if (chosen != nullptr && depth_ == Depth::Quick) break;
            if (passes(candidate.variant) && chosen == nullptr) chosen = &candidate;
        }
        conclude(chosen);
    } catch (const Error& error) {
        if (error.fault() != Fault::OutOfMemory) throw;
        record_.problem = "It has too little free memory to be checked. Close other programs that use it.";
    }
    progress_.done = lastStep_;
    control_.report(progress_);
    return {withRecord(found.gpu, record_), checks_};
}

// Timing comes first because it compiles few kernels, and checking many.
std::vector<Examination::Candidate> Examination::fastestFirst() {
    std::vector<Candidate> candidates;
    for (const std::string& variant : found_->variants) {
        if (std::ranges::count(record_.attempted, variant) > 0) {
            checks_.push_back({variant, "any", INFINITY, "Dray crashed or was killed while it last tried these."});
            continue;
        }
        attempt(variant, "timing", [&] {
            advance();
            const auto make = [&] { return found_->makeBackend(variant, threads_); };
            const auto keptOpen = make()->allocate(0);
            const Candidate timed{variant, timeGpu(found_->gpu, make, control_.stop)};
            const auto slower = [&](const Candidate& other) {
                return costOf(other.rates) > kNoise * costOf(timed.rates);
            };
            candidates.insert(std::ranges::find_if(candidates, slower), timed);
        });
    }
    return candidates;
}

bool Examination::passes(const std::string& variant) {
    bool right = true;
    const bool survived = attempt(variant, "running", [&] {
        const auto keptOpen = found_->makeBackend(variant, threads_)->allocate(0);
        for (Case& one : cases_) {
            if (!right && depth_ == Depth::Quick) break;
            advance();
            for (KernelCheck& check : one.check(found_->makeBackend(variant, threads_), threads_, control_.stop)) {
                check.kernels = variant;
                right = right && check.failure.empty();
                checks_.push_back(std::move(check));
            }
        }
    });
    return survived && right;
}

bool Examination::attempt(const std::string& variant, const std::string& subject, const std::function<void()>& work) {
    Record marked = record_;
    marked.attempted.push_back(variant);
    store_.save(found_->gpu.uuid, marked);
    std::string failure;
    try {
        try {
            work();
        } catch (const Error& error) {
            if (error.fault() == Fault::Stopped || error.fault() == Fault::OutOfMemory) throw;
            failure = error.what();
        }
    } catch (...) {
        store_.save(found_->gpu.uuid, record_);
        throw;
    }
    store_.save(found_->gpu.uuid, record_);
    if (!failure.empty()) checks_.push_back({variant, subject, INFINITY, failure});
    return failure.empty();
}

void Examination::conclude(const Candidate* chosen) {
    record_.attempted.clear();
    if (chosen != nullptr) {
        record_.kernels = chosen->variant;
        record_.rates = chosen->rates;
    } else {
        const auto last = std::find_if(checks_.rbegin(), checks_.rend(),
                                       [](const KernelCheck& check) { return !check.failure.empty(); });
        record_.problem =
            fmt::format("It failed Dray's check ({}). {} Update its driver, or run `dray devices --check`.",
                        last->subject, last->failure);
    }
    store_.save(found_->gpu.uuid, record_);
}

void Examination::advance() {
    control_.throwIfStopped();
    control_.report(progress_);
    progress_.done = std::min(progress_.done + 1, lastStep_);
}

Gpu withRecord(Gpu gpu, const Record& record) {
    if (!gpu.problem.empty() || !record.finished()) return gpu;
    gpu.rates = record.rates;
    gpu.kernels = record.kernels;
    gpu.problem = record.problem;
    return gpu;
}

}  // namespace dray::survey
