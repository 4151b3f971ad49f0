#include "inference/backends/vulkan/driver/commands.h"

#include <chrono>
#include <thread>

#include "inference/backends/vulkan/driver/block.h"

namespace dray::vulkan {
namespace {

// Waking a thread takes tens of microseconds, and a model that is split hands over twice in every layer.
constexpr auto kPolling = std::chrono::milliseconds(1);

}  // namespace

CommandPool::CommandPool(const Context& context, const Queue& queue) : context_(context), pool_(context) {
    const VkCommandPoolCreateInfo request{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                          .queueFamilyIndex = queue.place.family};
    context.check(pool_.create(context.vk().vkCreateCommandPool, request), "recording commands");
}

VkCommandBuffer CommandPool::add() {
    const VkCommandBufferAllocateInfo request{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = pool_.get(),
                                              .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                              .commandBufferCount = 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    context_.check(context_.vk().vkAllocateCommandBuffers(context_.handle(), &request, &commands),
                   "recording commands");
    return commands;
}

void recordCopy(const Context& context, VkCommandBuffer commands, const Slice& source, const Slice& target) {
    const VkBufferCopy region{source.offset, target.offset, source.bytes};
    context.vk().vkCmdCopyBuffer(commands, source.block->buffer(), target.block->buffer(), 1, &region);
}

Timeline::Timeline(const Context& context, const Queue& queue) : context_(context), queue_(queue), semaphore_(context) {
    const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo request{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
    context.check(semaphore_.create(context.vk().vkCreateSemaphore, request), "starting");
}

uint64_t Timeline::submit(std::span<const VkCommandBuffer> commands) {
    context_.throwIfLost();
    const std::scoped_lock lock(queue_.mutex);
    queue_.busy = true;
    const uint64_t number = submitted_ + 1;
    const VkTimelineSemaphoreSubmitInfo values{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                               .signalSemaphoreValueCount = 1,
                                               .pSignalSemaphoreValues = &number};
    const VkSubmitInfo request{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .pNext = &values,
                               .commandBufferCount = static_cast<uint32_t>(commands.size()),
                               .pCommandBuffers = commands.data(),
                               .signalSemaphoreCount = 1,
                               .pSignalSemaphores = &semaphore_.get()};
    context_.check(context_.vk().vkQueueSubmit(queue_.handle, 1, &request, VK_NULL_HANDLE), "taking work");
    return submitted_ = number;
}

uint64_t Timeline::finished() const {
    uint64_t number = 0;
    context_.check(context_.vk().vkGetSemaphoreCounterValue(context_.handle(), semaphore_.get(), &number), "working");
    // Some drivers tell of a reset only by signalling the greatest value.
    if (number == UINT64_MAX) context_.check(VK_ERROR_DEVICE_LOST, "working");
    return number;
}

void Timeline::wait(uint64_t number) const {
    context_.throwIfLost();
    if (context_.info().gpu.kind != Gpu::Kind::Software) {  // which needs the core itself
        const auto deadline = std::chrono::steady_clock::now() + kPolling;
        while (finished() < number && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    }
    while (finished() < number) context_.check(block(number), "working");
}

VkResult Timeline::block(uint64_t number) const noexcept {
    const VkSemaphoreWaitInfo request{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                      .semaphoreCount = 1,
                                      .pSemaphores = &semaphore_.get(),
                                      .pValues = &number};
    return context_.vk().vkWaitSemaphores(context_.handle(), &request, UINT64_MAX);
}

}  // namespace dray::vulkan
