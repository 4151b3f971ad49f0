#pragma once

#include <vector>

#include "inference/backends/vulkan/lowering/context.h"

namespace dray::vulkan::lowering {

// Rotations and cache writes, with the norms that lead to them. They are so small that they wait for each other and go
// in one dispatch.
class HeadJobs {
public:
    template <typename Kind>
    static constexpr bool kTakesEvery = std::is_same_v<Kind, op::Rope> || std::is_same_v<Kind, op::CacheWrite>;

    explicit HeadJobs(Context& context) : context_(context) {}

    // False for a node of another kind, before which the jobs must be flushed.
    bool take(const Node& node);
    // Copies the start of each head, padded with zeros to `paddedWidth`.
    void pad(const Rows& source, int heads, int headStride, int width, int paddedWidth, const Rows& target);
    void flush();

private:
    // As shaders/place_heads.comp has it.
    struct Job {
        enum class Kind { Floats, HalfCache, ByteCache };

        Rows source;
        int heads = 0;
        int width = 0;
        int sourceWidth = 0;
        int sourceHeadStride = 0;
        std::optional<op::Norm> norm;
        Rows angles;
        op::Rope rope{};
        Kind kind = Kind::Floats;
        Rows target;
        int ringPages = CacheLayout::kEndless;
    };

    bool goesStraightToCache(const Node& node) const;
    bool isNormBeforeRotation(const Node& node) const;
    // It includes the nodes that were left undone on the way to this value.
    Job jobFor(Value value, int heads, const Window& window);
    void write(Value value, CacheId cache, int firstColumn, const Window& window);
    void add(Job job, int firstRow);

    Context& context_;
    std::vector<Job> jobs_;
    std::vector<int> awaited_;  // the tensors that they make
    int firstRow_ = 0;
};

}  // namespace dray::vulkan::lowering
