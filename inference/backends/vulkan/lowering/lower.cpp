#include "inference/backends/vulkan/lowering/lower.h"

#include <algorithm>

#include "inference/backends/vulkan/device_buffer.h"
#include "inference/backends/vulkan/lowering/head_jobs.h"
#include "inference/backends/vulkan/lowering/head_norms.h"
#include "inference/backends/vulkan/lowering/operations.h"

namespace dray::vulkan::lowering {

Lowered lower(const DeviceInfo& device, const Segment& segment, const Pass& pass) {
    Context context(device, segment, pass);
    HeadJobs jobs(context);
    for (const Node& node : segment.nodes) {
        if (context.isDone(node) || context.windowOf(node).count == 0) {
            context.finish(node);
        } else if (!jobs.take(node) && !waitsForGate(context, node)) {
            jobs.flush();
            context.finish(node);
            std::visit(
                [&]<typename Kind>(const Kind& operation) {
                    if constexpr (!HeadJobs::kTakesEvery<Kind>) lowerNode(context, node, operation);
                },
                node.operation);
        }
        context.releaseUnread();
    }
    jobs.flush();
    return context.result();
}

// Scratch memory is sized for the most rows of their kind, few or many, so only the kinds matter to it.
std::vector<Pass> passesThatStandForAll(const Segment& segment) {
    const bool mixed =
        std::ranges::any_of(segment.nodes, &Node::everyRow) && !std::ranges::all_of(segment.nodes, &Node::everyRow);
    std::vector<Pass> passes;
    int last = 0;
    for (const int wanted : {1, kFewRows, kFewRows + 2, segment.maxRows}) {
        const int rows = std::min(wanted, segment.maxRows);
        if (rows <= last || (rows == kFewRows && !mixed && rows < segment.maxRows)) continue;
        last = rows;
        passes.push_back({.rows = rows});
        for (const int skipped : {1, rows - 1, rows}) {
            if (mixed && skipped > passes.back().firstWanted) passes.push_back({.rows = rows, .firstWanted = skipped});
        }
    }
    return passes;
}

uint64_t addressOf(const Buffer& buffer) { return static_cast<const DeviceBuffer&>(buffer).address(); }

}  // namespace dray::vulkan::lowering
