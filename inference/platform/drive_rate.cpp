#include "inference/platform/drive_rate.h"

#include <sys/stat.h>

#include <chrono>
#include <map>
#include <mutex>

#include "inference/core/error.h"
#include "inference/platform/file.h"
#include "inference/platform/pages.h"
#include "inference/platform/thread_pool.h"

namespace dray {
namespace {

double timeReads(const File& file) {
    using Clock = std::chrono::steady_clock;
    constexpr int64_t kMostReads = 512;
    constexpr int64_t kStride = kReadBytes + File::kDirectSlack;
    const uint64_t step = (file.size() - kReadBytes) / kMostReads;
    const Pages space(kReadsInFlight * kStride);
    std::atomic<int64_t> bytes = 0;
    const Clock::time_point start = Clock::now();
    ThreadPool pool(kReadsInFlight);
    pool.forEach(kMostReads, {}, [&](int64_t item, int thread) {
        if (Clock::now() - start > std::chrono::milliseconds(100)) return;
        file.readDirectly(item * step, kReadBytes, space.data() + thread * kStride);
        bytes += kReadBytes;
    });
    return static_cast<double>(bytes) / std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace

double readRateOf(const File& file) {
    static std::mutex mutex;
    static std::map<dev_t, double> known;
    struct stat status{};
    if (!file.isLocal() || file.size() < kReadsInFlight * kReadBytes || stat(file.path().c_str(), &status) != 0)
        return 0;
    const std::scoped_lock lock(mutex);
    try {
        if (!known.contains(status.st_dev)) known.emplace(status.st_dev, timeReads(file));
        return known[status.st_dev];
    } catch (const Error&) {
        return 0;  // loading will name the cause
    }
}

}  // namespace dray
