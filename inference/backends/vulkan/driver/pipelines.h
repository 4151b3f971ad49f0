#pragma once

#include <array>
#include <map>
#include <mutex>

#include "inference/backends/vulkan/dispatch.h"
#include "inference/backends/vulkan/driver/context.h"

namespace dray::vulkan {

struct PushConstants {
    uint32_t firstGroup = 0;
    uint32_t padding = 0;
    std::array<uint32_t, Dispatch::kMostArguments> arguments{};
};
static_assert(sizeof(PushConstants) == 128, "the most that every device takes");

// A device's pipelines, for any thread. Building one holds up only those who want the same.
class Pipelines {
public:
    explicit Pipelines(const Context& context);
    ~Pipelines();

    VkPipelineLayout layout() const { return layout_.get(); }
    void prepare(std::span<const Kernel> kernels);
    VkPipeline toRun(const Kernel& kernel);

private:
    struct Entry {
        std::mutex mutex;
        VkPipeline pipeline = VK_NULL_HANDLE;
        std::atomic<bool> noted = false;  // among shadersRun
    };

    Entry& built(const Kernel& kernel);
    VkPipeline build(const Kernel& kernel) const;
    void keepStatistics(const Kernel& kernel, VkPipeline pipeline) const;

    const Context& context_;
    Owned<VkPipelineLayout, &VolkDeviceTable::vkDestroyPipelineLayout> layout_;
    std::mutex mutex_;
    std::map<Kernel, Entry> entries_;
};

}  // namespace dray::vulkan
