#pragma once

#include <algorithm>
#include <functional>

#include "downloader/monitor.h"

namespace dray::hub {

// Holds all of a download's connections together to a number of bytes a second, which may change at any time.
class SpeedLimit {
public:
    explicit SpeedLimit(std::function<uint64_t()> limit) : limit_(std::move(limit)) {}

    // 0 is no limit.
    uint64_t bytesPerSecond() const { return limit_(); }

    // Waits until `bytes` more are within the limit.
    void admit(uint64_t bytes, Monitor& monitor) {
        for (owed_ += static_cast<double>(bytes); !settle();) monitor.wait(kTick);
    }

private:
    static constexpr double kBurstSeconds = 0.1;

    bool settle() {
        const auto rate = static_cast<double>(limit_());
        const Clock::time_point now = Clock::now();
        const double paid = rate * std::chrono::duration<double>(now - settled_).count();
        settled_ = now;
        owed_ = rate == 0 ? 0 : std::max(owed_ - paid, -rate * kBurstSeconds);
        return owed_ <= 0;
    }

    std::function<uint64_t()> limit_;
    double owed_ = 0;
    Clock::time_point settled_ = Clock::now();
};

}  // namespace dray::hub
