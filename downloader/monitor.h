#pragma once

#include <chrono>
#include <future>
#include <string>

#include "downloader/control.h"

namespace dray::hub {

using Clock = std::chrono::steady_clock;

// Nothing waits longer than this between calls of Monitor::tick.
constexpr std::chrono::milliseconds kTick{25};

template <typename Result>
bool isReady(const std::shared_future<Result>& future) {
    return future.wait_for(Clock::duration::zero()) == std::future_status::ready;
}

// A download's line to its caller: reports go out, and a stop comes in.
class Monitor {
public:
    explicit Monitor(Control control) : control_(std::move(control)) {}

    // Throws Failure::Stopped if asked to, and reports if a report is due.
    void tick();
    void wait(std::chrono::milliseconds duration);
    template <typename Result>
    Result await(const std::shared_future<Result>& future) {
        while (future.wait_for(kTick) != std::future_status::ready) tick();
        return future.get();
    }
    void report();

    const Progress& progress() const { return progress_; }
    void begin(uint64_t done, uint64_t total);
    // Counts bytes that have just arrived, and reached the disk.
    void advance(uint64_t bytes);
    // For bytes that another download brought, or that were thrown away.
    void setDone(uint64_t bytes) { progress_.done = bytes; }
    // With `retryAt`, reports count down to it.
    void setDelay(std::string reason, std::optional<Clock::time_point> retryAt = {});

private:
    Control control_;
    Progress progress_;
    std::optional<Clock::time_point> retryAt_;
    Clock::time_point lastReport_ = Clock::now();
    double recentBytes_ = 0;  // these two fade, so that their ratio is the speed of the last few seconds
    double recentSeconds_ = 0;
};

}  // namespace dray::hub
