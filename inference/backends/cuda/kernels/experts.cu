// Choosing experts, grouping their tokens, and mixing their results.

#include "inference/backends/cuda/kernels/choices.h"
#include "inference/backends/cuda/kernels/numbers.h"

namespace dray::cuda {
namespace {

// A merit and a number, in the order of preference: the lower number wins a tie. No rank is 0.
using Rank = unsigned long long;
constexpr Rank kAboveAll = ~Rank{0};

INLINE Rank rankOf(float merit, int number) {
    const unsigned bits = __float_as_uint(merit + 0.0F);
    return Rank{bits >= 0x80000000U ? ~bits : bits | 0x80000000U} << 32 | ~static_cast<unsigned>(number);
}

INLINE int numberIn(Rank rank) { return static_cast<int>(~static_cast<unsigned>(rank)); }

// For a whole warp.
template <typename RankAt>
INLINE Rank bestBelow(Rank limit, int count, RankAt rankAt) {
    Rank best = 0;
    for (int i = lane(); i < count; i += kWarp) {
        const Rank rank = rankAt(i);
        if (rank < limit && rank > best) best = rank;
    }
    return warpMax(best);
}

// Stores each group's merit after the experts', and gives the rank of the worst group that may be chosen from.
INLINE Rank rankGroups(const Route& job, float* merits) {
    const int experts = job.logits.width;
    const int size = experts / job.groups;
    for (int group = lane(); group < job.groups; group += kWarp) {
        float best = -kLargestFloat;
        float second = -kLargestFloat;
        for (int i = group * size; i < (group + 1) * size; ++i) {
            second = fmaxf(second, fminf(best, merits[i]));
            best = fmaxf(best, merits[i]);
        }
        merits[experts + group] = job.bias != 0 && size > 1 ? best + second : best;
    }
    __syncwarp();
    Rank worst = kAboveAll;
    for (int i = 0; i < job.groupsUsed; ++i) {
        worst = bestBelow(worst, job.groups, [&](int group) { return rankOf(merits[experts + group], group); });
    }
    return worst;
}

// A warp to a token, as host/route.cpp does it. Whatever the logits hold, the experts exist and differ.
__global__ void route(const Route job) {
    if (warpInGrid() >= job.logits.count) return;
    const int token = static_cast<int>(warpInGrid());
    const int experts = job.logits.width;
    const auto logitOf = [&](int expert) { return capped(rowOf(job.logits, token)[expert], job.cap); };
    float peak = -kLargestFloat;
    float total = 0;
    if (!job.sigmoid) {
        for (int i = lane(); i < experts; i += kWarp) peak = fmaxf(peak, logitOf(i));
        peak = warpMax(peak);
        for (int i = lane(); i < experts; i += kWarp) total += expf(logitOf(i) - peak);
        total = warpSum(total);
    }
    const auto scoreOf = [&](int i) { return job.sigmoid ? sigmoid(logitOf(i)) : expf(logitOf(i) - peak) / total; };

    float* merits = rowOf(job.merits, token);
    for (int i = lane(); i < experts; i += kWarp) {
        const float merit = scoreOf(i) + (job.bias != 0 ? at<float>(job.bias)[i] : 0);
        merits[i] = fabsf(merit) <= kLargestFloat ? merit : -kLargestFloat;
    }
    __syncwarp();
    const Rank worstGroup = job.groups > 1 ? rankGroups(job, merits) : 0;
    const auto rankAt = [&](int expert) {
        const int group = expert / (experts / job.groups);
        const bool open = job.groups == 1 || rankOf(merits[experts + group], group) >= worstGroup;
        return open ? rankOf(merits[expert], expert) : 0;
    };

    float* out = rowOf(job.out, token);
    float sum = 1e-20F;
    Rank last = kAboveAll;
    for (int choice = 0; choice < job.used; ++choice) {
        last = bestBelow(last, experts, rankAt);
        sum += scoreOf(numberIn(last));
        if (lane() == choice % kWarp) out[choice] = static_cast<float>(numberIn(last));
    }
    for (int choice = lane(); choice < job.used; choice += kWarp) {
        out[job.used + choice] = scoreOf(static_cast<int>(out[choice])) / (job.renormalises ? sum : 1) * job.scale;
    }
}

// A warp to an expert. It counts the choices of earlier ones, and so finds its places with no atomic operation.
__global__ void sort(const Sort job) {
    if (warpInGrid() >= job.experts) return;
    const int expert = static_cast<int>(warpInGrid());
    const auto expertOf = [&](int choice) {
        return choice < job.choices.count ? expertIn(*rowOf(job.choices, choice), job.experts) : job.experts;
    };
    int start = 0;
    for (int choice = lane(); choice < job.choices.count; choice += kWarp) start += expertOf(choice) < expert ? 1 : 0;
    start = warpSum(start);

    int end = start;
    for (int first = 0; first < job.choices.count; first += kWarp) {
        const bool own = expertOf(first + lane()) == expert;
        const unsigned owners = __ballot_sync(kWholeWarp, own);
        if (own) at<int>(job.order)[end + __popc(owners & ((1U << lane()) - 1))] = first + lane();
        end += __popc(owners);
    }

    Run* runs = at<Run>(job.runs) + start / Run::kLongest + expert;
    for (int i = lane(); i <= end / Run::kLongest - start / Run::kLongest; i += kWarp) {
        const int first = start + i * Run::kLongest;
        const int left = end > first ? end - first : 0;
        runs[i] = {expert, first, left < Run::kLongest ? left : Run::kLongest};
    }
}

__global__ void mix(const Mix job) {
    const Cell cell = cellIn(job.out.width);
    if (cell.row >= job.out.count || cell.column >= job.out.width) return;
    const float* chosen = rowOf(job.route, cell.row);
    const int used = job.route.width / 2;
    float& out = rowOf(job.out, cell.row)[cell.column];
    float sum = job.adds ? out : 0;
    for (int i = 0; i < used; ++i) {
        if (matrixOf(job.experts, expertIn(chosen[i], job.experts.count)) == 0) continue;
        sum += chosen[used + i] * rowOf(job.results, cell.row * used + i)[cell.column];
    }
    out = sum;
}

}  // namespace

cudaError_t launch(const Route& arguments, cudaStream_t stream) {
    return launchWarps(route, arguments, arguments.logits.count, stream);
}

cudaError_t launch(const Sort& arguments, cudaStream_t stream) {
    return launchWarps(sort, arguments, arguments.experts, stream);
}

cudaError_t launch(const Mix& arguments, cudaStream_t stream) {
    return launchWarps(mix, arguments, int64_t{arguments.out.count} * warpsFor(arguments.out.width), stream);
}

}  // namespace dray::cuda
