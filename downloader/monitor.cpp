#include "downloader/monitor.h"

#include <algorithm>
#include <cmath>
#include <thread>

#include "downloader/error.h"

namespace dray::hub {
namespace {

constexpr std::chrono::milliseconds kReportPeriod{100};
constexpr double kSpeedWindowSeconds = 3;

}  // namespace

void Monitor::tick() {
    if (control_.stop.stop_requested()) throw Error(Failure::Stopped, "Stopped.");
    if (Clock::now() - lastReport_ >= kReportPeriod) report();
}

void Monitor::wait(std::chrono::milliseconds duration) {
    for (const auto end = Clock::now() + duration; Clock::now() < end;) {
        tick();
        std::this_thread::sleep_for(std::min(duration, kTick));
    }
}

void Monitor::report() {
    const auto now = Clock::now();
    const double seconds = std::chrono::duration<double>(now - lastReport_).count();
    lastReport_ = now;
    recentSeconds_ += seconds;
    progress_.bytesPerSecond = progress_.delay.empty() && recentSeconds_ > 0 ? recentBytes_ / recentSeconds_ : 0;
    progress_.secondsLeft.reset();
    if (progress_.bytesPerSecond >= 1) {
        progress_.secondsLeft =
            std::ceil(static_cast<double>(progress_.total - progress_.done) / progress_.bytesPerSecond);
    }
    // After a delay, the speed is measured afresh.
    const double fade = !progress_.delay.empty() ? 0 : std::exp(-seconds / kSpeedWindowSeconds);
    recentBytes_ *= fade;
    recentSeconds_ *= fade;
    if (!control_.onProgress) return;
    Progress shown = progress_;
    if (retryAt_) {
        const auto left = std::chrono::ceil<std::chrono::seconds>(*retryAt_ - now).count();
        shown.delay += left > 0 ? fmt::format(" Trying again in {} s.", left) : " Trying again.";
    }
    control_.onProgress(shown);
}

void Monitor::begin(uint64_t done, uint64_t total) {
    progress_ = {.done = done, .total = total};
    retryAt_.reset();
    recentBytes_ = 0;
    report();
    recentSeconds_ = 0;
}

void Monitor::advance(uint64_t bytes) {
    progress_.done += bytes;
    recentBytes_ += static_cast<double>(bytes);
    setDelay({});
}

void Monitor::setDelay(std::string reason, std::optional<Clock::time_point> retryAt) {
    progress_.delay = std::move(reason);
    retryAt_ = retryAt;
}

}  // namespace dray::hub
