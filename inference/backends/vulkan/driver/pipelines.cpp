#include "inference/backends/vulkan/driver/pipelines.h"

#include <algorithm>
#include <set>
#include <thread>
#include <utility>

#include "inference/backends/vulkan/counters.h"
#include "inference/backends/vulkan/pruning.h"
#include "inference/backends/vulkan/shaders.h"
#include "inference/platform/thread_pool.h"

namespace dray::vulkan {
namespace {

constexpr size_t kMostCompilers = 8;  // each may take some hundred megabytes

struct Log {
    std::mutex mutex;
    std::map<Kernel, Statistics> statistics;
    std::set<std::string> shadersRun;
};

Log& processLog() {
    static Log log;
    return log;
}

double valueOf(const VkPipelineExecutableStatisticKHR& statistic) {
    switch (statistic.format) {
        case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR: return statistic.value.b32;
        case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR: return static_cast<double>(statistic.value.i64);
        case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR: return static_cast<double>(statistic.value.u64);
        default: return statistic.value.f64;
    }
}

}  // namespace

Pipelines::Pipelines(const Context& context) : context_(context), layout_(context) {
    const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(PushConstants)};
    const VkPipelineLayoutCreateInfo request{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .pushConstantRangeCount = 1,
                                             .pPushConstantRanges = &constants};
    context.check(layout_.create(context.vk().vkCreatePipelineLayout, request), "starting");
}

Pipelines::~Pipelines() {
    for (const auto& [kernel, entry] : entries_) {
        context_.vk().vkDestroyPipeline(context_.handle(), entry.pipeline, nullptr);
    }
}

void Pipelines::prepare(std::span<const Kernel> kernels) {
    std::set<Kernel> distinct(kernels.begin(), kernels.end());
    {
        const std::scoped_lock lock(mutex_);
        std::erase_if(distinct, [&](const Kernel& kernel) { return entries_.contains(kernel); });
    }
    if (distinct.empty()) return;
    const std::vector missing(distinct.begin(), distinct.end());
    const size_t cores = std::max(1U, std::thread::hardware_concurrency());
    ThreadPool compilers(static_cast<int>(std::min({missing.size(), cores, kMostCompilers})));
    compilers.forEach(std::ssize(missing), {}, [&](int64_t item, int /*thread*/) { built(missing[item]); });
}

VkPipeline Pipelines::toRun(const Kernel& kernel) {
    Entry& entry = built(kernel);
    if (!entry.noted.exchange(true)) {
        const std::scoped_lock lock(processLog().mutex);
        processLog().shadersRun.insert(kernel.shader);
    }
    return entry.pipeline;
}

Pipelines::Entry& Pipelines::built(const Kernel& kernel) {
    std::unique_lock all(mutex_);
    Entry& entry = entries_[kernel];
    all.unlock();
    const std::scoped_lock one(entry.mutex);
    if (entry.pipeline == VK_NULL_HANDLE) {
        entry.pipeline = build(kernel);
        ++counters().pipelines;
        if (context_.keepsStatistics()) keepStatistics(kernel, entry.pipeline);
    }
    return entry;
}

VkPipeline Pipelines::build(const Kernel& kernel) const {
    const Shader* shader = findShader(kernel.shader);
    if (shader == nullptr) fail(Fault::Unsupported, "This build of Dray has no shader {}. Use the CPU.", kernel.shader);
    const std::string doing = fmt::format("compiling the shader {}", kernel.shader);
    Owned<VkShaderModule, &VolkDeviceTable::vkDestroyShaderModule> code(context_);
    const std::vector<uint32_t> words = withOnlyCases(shader->code, kernel.cases);
    const VkShaderModuleCreateInfo source{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                          .codeSize = words.size() * sizeof(uint32_t),
                                          .pCode = words.data()};
    context_.check(code.create(context_.vk().vkCreateShaderModule, source), doing);

    const auto subgroupSize = static_cast<uint32_t>(context_.info().subgroupSize);
    std::vector<uint32_t> values = kernel.constants;
    values.insert(values.begin(), subgroupSize);
    std::vector<VkSpecializationMapEntry> places(values.size());
    for (uint32_t id = 0; id < values.size(); ++id) places[id] = {id, id * 4, 4};
    const VkSpecializationInfo constants{static_cast<uint32_t>(places.size()), places.data(), values.size() * 4,
                                         values.data()};
    VkComputePipelineCreateInfo request{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                  .module = code.get(),
                                                  .pName = "main",
                                                  .pSpecializationInfo = &constants},
                                        .layout = layout()};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, subgroupSize};
    if (kernel.usesSubgroups) {
        const auto& sizes = context_.traits().sizes;
        request.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
        if (sizes.minSubgroupSize != sizes.maxSubgroupSize) chain(request.stage, required);
    }
    if (context_.keepsStatistics()) request.flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
    VkPipeline pipeline = VK_NULL_HANDLE;
    context_.check(
        context_.vk().vkCreateComputePipelines(context_.handle(), VK_NULL_HANDLE, 1, &request, nullptr, &pipeline),
        doing);
    return pipeline;
}

void Pipelines::keepStatistics(const Kernel& kernel, VkPipeline pipeline) const {
    const VkPipelineExecutableInfoKHR executable{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, pipeline, 0};
    const auto listed = listOf(VkPipelineExecutableStatisticKHR{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR},
                               context_.vk().vkGetPipelineExecutableStatisticsKHR, context_.handle(), &executable);
    const std::scoped_lock lock(processLog().mutex);
    for (const auto& statistic : listed) processLog().statistics[kernel][statistic.name] = valueOf(statistic);
}

std::map<Kernel, Statistics> takeStatistics() {
    const std::scoped_lock lock(processLog().mutex);
    return std::exchange(processLog().statistics, {});
}

std::vector<std::string> shadersRun() {
    const std::scoped_lock lock(processLog().mutex);
    return {processLog().shadersRun.begin(), processLog().shadersRun.end()};
}

}  // namespace dray::vulkan
