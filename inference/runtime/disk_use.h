#pragma once

#include <cstdint>

namespace dray {

// What running from disk has cost.
struct DiskUse {
    int64_t bytesRead = 0;      // wrong guesses included
    int64_t bytesMissed = 0;    // that were needed
    double secondsReading = 0;  // with a read in flight
    double secondsWaited = 0;   // with nothing to compute
    // An expert counts once in a pass, however many tokens chose it.
    int64_t hits = 0;
    int64_t misses = 0;

    double bytesPerSecond() const { return secondsReading > 0 ? static_cast<double>(bytesRead) / secondsReading : 0; }
    double hitRate() const { return hits > 0 ? static_cast<double>(hits) / static_cast<double>(hits + misses) : 0; }
    DiskUse since(const DiskUse& then) const {
        return {bytesRead - then.bytesRead,
                bytesMissed - then.bytesMissed,
                secondsReading - then.secondsReading,
                secondsWaited - then.secondsWaited,
                hits - then.hits,
                misses - then.misses};
    }
    bool operator==(const DiskUse&) const = default;
};

}  // namespace dray
