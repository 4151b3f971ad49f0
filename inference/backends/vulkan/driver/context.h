#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <string_view>

#include "inference/backends/vulkan/driver/traits.h"
#include "inference/core/error.h"

namespace dray::vulkan {

struct QueuePlace {
    uint32_t family = 0;
    uint32_t index = 0;

    bool operator==(const QueuePlace&) const = default;
};

// One for shaders, apart from the desktop's if it can be, and one for copies, which is the same if it must be.
std::pair<QueuePlace, QueuePlace> chooseQueues(std::span<const VkQueueFamilyProperties> families);

struct Queue {
    QueuePlace place;
    VkQueue handle = VK_NULL_HANDLE;
    mutable std::mutex mutex;
    mutable bool busy = false;  // perhaps
};

// One side of a barrier.
struct Scope {
    VkPipelineStageFlags stages = 0;
    VkAccessFlags reads = 0;
    VkAccessFlags writes = 0;
};
constexpr Scope kShaders{VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT, VK_ACCESS_SHADER_WRITE_BIT};
constexpr Scope kCopies{VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT, VK_ACCESS_TRANSFER_WRITE_BIT};
constexpr Scope kShadersAndCopies{kShaders.stages | kCopies.stages, kShaders.reads | kCopies.reads,
                                  kShaders.writes | kCopies.writes};
constexpr Scope kHost{VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT};

// A logical device, its functions and its queues.
class Context {
public:
    explicit Context(const DeviceInfo& info);
    ~Context();

    const DeviceInfo& info() const { return info_; }
    const Traits& traits() const { return traits_; }
    VkDevice handle() const { return handle_; }
    const VolkDeviceTable& vk() const { return table_; }
    const Queue& computeQueue() const { return compute_; }
    const Queue& copyQueue() const { return copy_.place == compute_.place ? compute_ : copy_; }
    bool keepsStatistics() const;

    // `doing` completes "while ...".
    void check(VkResult result, std::string_view doing) const;
    bool lost() const { return lost_; }
    void throwIfLost() const;
    // Waits until both queues are idle, or dead.
    void drain() const noexcept;

    void begin(VkCommandBuffer commands, VkCommandBufferUsageFlags usage) const;
    void barrier(VkCommandBuffer commands, const Scope& before, const Scope& after) const;
    void end(VkCommandBuffer commands) const;

private:
    void create(std::span<const VkDeviceQueueCreateInfo> queues);

    DeviceInfo info_;
    Traits traits_;
    VkDevice handle_ = VK_NULL_HANDLE;
    VolkDeviceTable table_{};
    Queue compute_;
    Queue copy_;
    mutable std::atomic<bool> lost_ = false;
};

// Owns one of a device's objects.
template <typename Handle, auto Destroy>
class Owned {
public:
    explicit Owned(const Context& context) : context_(context) {}
    ~Owned() { (context_.vk().*Destroy)(context_.handle(), handle_, nullptr); }
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;

    const Handle& get() const { return handle_; }
    // By a function of the form f(device, &request, allocator, &handle).
    template <typename Function, typename Request>
    VkResult create(Function function, const Request& request) {
        Handle made = VK_NULL_HANDLE;
        const VkResult result = function(context_.handle(), &request, nullptr, &made);
        if (result == VK_SUCCESS) handle_ = made;
        return result;
    }

private:
    const Context& context_;
    Handle handle_ = VK_NULL_HANDLE;
};

}  // namespace dray::vulkan
