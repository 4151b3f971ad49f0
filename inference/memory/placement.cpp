#include "inference/memory/placement.h"

namespace dray {

CacheLayout layoutOf(const Cache& cache, CacheType type, const Backend& backend) {
    const bool quantised = type == CacheType::Q8 && cache.width % infoOf(Format::Q8_0).blockValues == 0;
    return {backend.cacheFormat(quantised ? Format::Q8_0 : Format::F16), cache.heads, cache.width};
}

}  // namespace dray
