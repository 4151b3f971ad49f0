#include "inference/backends/vulkan/driver/allocator.h"

#include <algorithm>
#include <array>

#include "inference/backends/vulkan/counters.h"
#include "inference/core/units.h"

namespace dray::vulkan {
namespace {

constexpr uint64_t kAlignment = 256;
constexpr uint64_t kLeastSpare = kMiB / 4;
constexpr std::array kPages = {2 * kMiB, kMiB / 16};  // drivers round allocations up to these, unseen

uint64_t upTo(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }
uint64_t lengthFor(uint64_t bytes) { return upTo(std::max<uint64_t>(bytes, 1), kAlignment); }

}  // namespace

Block::Block(const Context& context, uint64_t bytes, Use use) : memory_(context), buffer_(context), bytes_(bytes) {
    const VolkDeviceTable& vk = context.vk();
    const std::string doing = fmt::format("reserving {}", describeBytes(bytes));
    const std::array families = {context.computeQueue().place.family, context.copyQueue().place.family};
    VkBufferCreateInfo shape{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                             .size = bytes,
                             .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (use == Use::Device)
        shape.usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    if (families[0] != families[1]) {
        shape.sharingMode = VK_SHARING_MODE_CONCURRENT;
        shape.queueFamilyIndexCount = families.size();
        shape.pQueueFamilyIndices = families.data();
    }
    context.check(buffer_.create(vk.vkCreateBuffer, shape), doing);

    VkMemoryRequirements needs{};
    vk.vkGetBufferMemoryRequirements(context.handle(), buffer(), &needs);
    const VkMemoryAllocateFlagsInfo addressed{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                              .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkPhysicalDeviceMemoryProperties& memory = context.traits().memory;
    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (const uint32_t type : memoryTypesFor(context.traits(), use)) {
        if ((needs.memoryTypeBits >> type & 1) == 0) continue;
        // Asking a heap for more than its size is not allowed, and an integrated GPU's carve-out may be that small.
        if (needs.size > memory.memoryHeaps[memory.memoryTypes[type].heapIndex].size) continue;
        const VkMemoryAllocateInfo request{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                           use == Use::Device ? &addressed : nullptr, needs.size, type};
        result = memory_.create(vk.vkAllocateMemory, request);
        if (result == VK_SUCCESS) break;
    }
    context.check(result, doing);
    context.check(vk.vkBindBufferMemory(context.handle(), buffer(), memory_.get(), 0), doing);
    if (use == Use::Staging) {
        context.check(vk.vkMapMemory(context.handle(), memory_.get(), 0, bytes, 0, &mapped_), doing);
    } else {
        const VkBufferDeviceAddressInfo request{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer()};
        address_ = vk.vkGetBufferDeviceAddress(context.handle(), &request);
    }
}

uint64_t blockSizeFor(uint64_t bytes, const Holdings& holdings, const BlockLimits& limits) {
    const uint64_t allowed = std::max((holdings.used + bytes) / 64, kLeastSpare);
    uint64_t extra = allowed - std::min(holdings.spare, allowed);
    // A quarter of the allocations, at this size, would cover all the memory.
    if (holdings.blocks >= limits.mostBlocks / 2) extra = std::max(extra, limits.memory / (limits.mostBlocks / 4));
    // Models repeat their sizes, so a multiple is the likeliest to be filled.
    const uint64_t multiple = bytes + extra / bytes * bytes;
    const auto* page =
        std::ranges::find_if(kPages, [&](uint64_t size) { return upTo(multiple, size) - bytes <= extra; });
    return std::max(bytes, std::min(page != kPages.end() ? upTo(multiple, *page) : multiple, limits.largest));
}

Allocator::Allocator(const Context& context)
    : context_(context), heldByProcess_(bytesHeldOn(context.info().gpu.uuid)) {}

Slice Allocator::take(uint64_t bytes) {
    const DeviceInfo& info = context_.info();
    context_.throwIfLost();
    if (bytes > info.largestBuffer) {
        fail(Fault::OutOfMemory, "{} cannot hold {} in one piece, only {}. Try a shorter context.", info.gpu.name,
             describeBytes(bytes), describeBytes(info.largestBuffer));
    }
    if (info.switches.faults && --info.switches.faults->allocationsLeft == 0) refuse(bytes);

    const uint64_t length = lengthFor(bytes);
    const std::scoped_lock lock(mutex_);
    Shared* best = nullptr;
    uint64_t shortest = UINT64_MAX;
    for (Shared& shared : blocks_) {
        if (const auto fit = shared.free.bestFit(length); fit && fit->second < shortest) {
            best = &shared;
            shortest = fit->second;
        }
    }
    Shared& chosen = best != nullptr ? *best : addBlockFor(length);
    const uint64_t start = chosen.free.bestFit(length)->first;
    chosen.free.take(start, length);
    chosen.used += length;
    holdings_.used += length;
    holdings_.spare -= length;
    return {&chosen.block, start, bytes};
}

void Allocator::giveBack(const Slice& slice) noexcept {
    // After an error, buffers may go before the work that uses them has ended.
    context_.drain();
    const uint64_t length = lengthFor(slice.bytes);
    const std::scoped_lock lock(mutex_);
    const auto owner = std::ranges::find(blocks_, slice.block, [](const Shared& shared) { return &shared.block; });
    owner->free.add(slice.offset, length);
    owner->used -= length;
    holdings_.used -= length;
    holdings_.spare += length;
    if (owner->used > 0) return;
    const auto bytes = static_cast<int64_t>(owner->block.bytes());
    blocks_.erase(owner);
    count(-bytes);
}

Allocator::Shared& Allocator::addBlockFor(uint64_t bytes) {
    const BlockLimits limits{context_.info().largestBuffer,
                             context_.traits().properties.limits.maxMemoryAllocationCount,
                             context_.info().gpu.totalBytes};
    const uint64_t left = room();
    if (bytes > left) refuse(bytes);
    const uint64_t size = std::min(blockSizeFor(bytes, holdings_, limits), left);
    try {
        blocks_.emplace_back(context_, size + padding_);
    } catch (const Error& error) {
        if (error.fault() != Fault::OutOfMemory || size == bytes) throw;
        blocks_.emplace_back(context_, bytes + padding_);
    }
    Shared& added = blocks_.back();
    const uint64_t skipped = upTo(added.block.address(), kAlignment) - added.block.address();
    if (skipped > padding_) {
        blocks_.pop_back();
        padding_ = kAlignment;
        return addBlockFor(bytes);
    }
    added.free.add(skipped, added.block.bytes() - padding_);
    count(static_cast<int64_t>(added.block.bytes()));
    return added;
}

// Drivers grant more than a card has, and then crawl or reset.
uint64_t Allocator::room() const {
    const DeviceInfo& info = context_.info();
    const uint64_t notOurs = info.gpu.totalBytes - std::min<uint64_t>(heldByProcess_, info.gpu.totalBytes);
    if (info.gpu.kind != Gpu::Kind::Discrete || info.switches.memory > 0) return notOurs;
    return std::min(notOurs, queryRoom(context_.traits()).free.value_or(notOurs));
}

void Allocator::refuse(uint64_t bytes) const {
    fail(Fault::OutOfMemory, "{} has no room for another {}. Close other programs, or put less on this GPU.",
         context_.info().gpu.name, describeBytes(bytes));
}

// A block has come or gone.
void Allocator::count(int64_t heldBytes) {
    holdings_.spare += heldBytes;
    holdings_.blocks = blocks_.size();
    heldByProcess_ += heldBytes;
    counters().allocatedBytes += heldBytes;
}

}  // namespace dray::vulkan
