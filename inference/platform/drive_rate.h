#pragma once

#include <cstdint>

namespace dray {

class File;

// Solid-state drives need this many reads in flight, of about this size, to reach their rate.
constexpr int kReadsInFlight = 16;
constexpr int64_t kReadBytes = 512 << 10;

// In bytes a second, or 0 if it cannot be told. The first call for a drive reads from the file for a tenth of a second.
double readRateOf(const File& file);

}  // namespace dray
