#include "downloader/retries.h"

#include <algorithm>
#include <utility>

namespace dray::hub {
namespace {

constexpr std::chrono::minutes kLongDownload{1};

}  // namespace

void Retries::noteSuccess() {
    failures_ = 0;
    lastSuccess_ = Clock::now();
}

Clock::time_point Retries::schedule(const Error& error) {
    const Failure failure = error.failure();
    if (!isPassing(failure) || (failure == Failure::Unreachable && !networkExpected_)) {
        throw Error(failure, error.what(), error.link());
    }
    const std::chrono::seconds asked = std::exchange(askedWait_, {});
    if (asked > environment_.longestWait) fail(failure, "{} Try again in {} s.", error.what(), asked.count());

    const Clock::time_point now = Clock::now();
    if (failures_ == 0) firstFailure_ = now;
    // Nobody watches a download that has run for hours, so it waits as long again.
    const Clock::duration worked = lastSuccess_ - start_;
    const auto patience =
        std::max<Clock::duration>(environment_.patience, worked > kLongDownload ? worked : Clock::duration());
    const bool spent = failures_ >= environment_.retries;
    if (spent && now - firstFailure_ >= patience) {
        fail(failure, "{} Try again later{}.", error.what(),
             monitor_.progress().done > 0 ? ": the download will resume" : "");
    }

    const std::chrono::milliseconds backOff =
        environment_.firstRetryDelay * (1 << std::min(failures_++, spent ? 5 : 3));
    const Clock::time_point retryAt = now + std::max<Clock::duration>(backOff, asked);
    monitor_.setDelay(error.what(), retryAt);
    monitor_.report();
    return retryAt;
}

}  // namespace dray::hub
