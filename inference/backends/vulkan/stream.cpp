#include "inference/backends/vulkan/stream.h"

#include <algorithm>
#include <limits>

#include "inference/backends/vulkan/counters.h"
#include "inference/backends/vulkan/driver/pipelines.h"
#include "inference/backends/vulkan/driver/submissions.h"

namespace dray::vulkan {
namespace {

Slice sliceAt(Place place, uint64_t skipped, uint64_t bytes) {
    return static_cast<const DeviceBuffer&>(*place.buffer).slice(place.offset + skipped, bytes);
}

void refuseIfTooLarge(const Dispatch& dispatch) {
    if (dispatch.arguments.size() > Dispatch::kMostArguments ||
        dispatch.groups > std::numeric_limits<uint32_t>::max()) {
        fail(Fault::Unsupported, "The work for the shader {} is too large for a GPU. Use the CPU for this model.",
             dispatch.kernel.shader);
    }
}

}  // namespace

class Recording {
public:
    struct Part {
        VkCommandBuffer commands = VK_NULL_HANDLE;
        double macs = 0;
        int64_t launches = 0;
        int64_t barriers = 0;
    };

    Recording(std::shared_ptr<Device> device, std::span<const Dispatch> dispatches, std::span<const Stint> stints)
        : device_(std::move(device)), pool_(*device_->context_, device_->context_->computeQueue()) {
        for (const Stint& stint : stints) parts_.push_back(recordPart(dispatches, stint));
    }

    std::span<const Part> parts() const { return parts_; }

private:
    Part recordPart(std::span<const Dispatch> dispatches, const Stint& stint) {
        const Context& context = *device_->context_;
        Pipelines& pipelines = *device_->pipelines_;
        Part part{pool_.add(), stint.macs, std::ssize(stint.launches)};
        context.begin(part.commands, 0);
        VkPipeline bound = VK_NULL_HANDLE;
        for (const Launch& launch : stint.launches) {
            const Dispatch& dispatch = dispatches[launch.dispatch];
            if (launch.afterBarrier) {
                // Copies come before a recording, but never inside one.
                const bool opens = parts_.empty() && part.barriers == 0;
                context.barrier(part.commands, opens ? kShadersAndCopies : kShaders, kShaders);
                ++part.barriers;
            }
            if (VkPipeline wanted = pipelines.toRun(dispatch.kernel); wanted != bound) {
                context.vk().vkCmdBindPipeline(part.commands, VK_PIPELINE_BIND_POINT_COMPUTE, wanted);
                bound = wanted;
            }
            PushConstants constants{launch.firstGroup};
            std::ranges::copy(dispatch.arguments, constants.arguments.begin());
            context.vk().vkCmdPushConstants(part.commands, pipelines.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                            sizeof constants, &constants);
            context.vk().vkCmdDispatch(part.commands, launch.groups, 1, 1);
        }
        context.end(part.commands);
        return part;
    }

    std::shared_ptr<Device> device_;
    CommandPool pool_;  // its own, since it may be dropped on any thread
    std::vector<Part> parts_;
};

Stream::Stream(std::shared_ptr<Device> device, const DeviceInfo& info)
    : device_(std::move(device)),
      info_(info),
      submissions_(std::make_unique<Submissions>(*device_->context_, Device::kStreamBytes)) {}

Stream::~Stream() = default;

std::shared_ptr<const Recording> Stream::record(std::span<const Dispatch> dispatches) {
    std::ranges::for_each(dispatches, refuseIfTooLarge);
    std::vector<Wave> waves = wavesOf(dispatches);
    if (info_.switches.reverse) std::ranges::for_each(waves, std::ranges::reverse);
    ++counters().recordings;
    return std::make_shared<const Recording>(device_, dispatches,
                                             stintsOf(dispatches, waves, info_.mostGroups, info_.macsPerSubmit));
}

void Stream::run(const std::shared_ptr<const Recording>& recording) {
    // Command buffers that may be queued twice at once are slower on RADV, which cannot chain them.
    if (submissions_->holds(recording.get())) wait(flush());
    for (const Recording::Part& part : recording->parts()) {
        if (submissions_->pendingMacs() + part.macs > info_.macsPerSubmit) submissions_->submit();
        submissions_->add(part.commands, part.macs, recording);
        counters().dispatches += part.launches;
        counters().barriers += part.barriers;
    }
}

void Stream::write(Place target, std::span<const std::byte> bytes) {
    for (uint64_t done = 0; done < bytes.size(); done += submissions_->largestPiece()) {
        const uint64_t size = std::min(bytes.size() - done, submissions_->largestPiece());
        submissions_->write(sliceAt(target, done, size), bytes.subspan(done, size));
    }
}

void Stream::copy(Place source, Place target, uint64_t bytes) {
    if (bytes > 0) submissions_->copy(sliceAt(source, 0, bytes), sliceAt(target, 0, bytes));
}

void Stream::read(Place source, std::span<std::byte> bytes) {
    for (uint64_t done = 0; done < bytes.size(); done += submissions_->largestPiece()) {
        const uint64_t size = std::min(bytes.size() - done, submissions_->largestPiece());
        submissions_->read(sliceAt(source, done, size), bytes.subspan(done, size));
    }
}

Fence Stream::flush() { return Fence{submissions_->submit()}; }

void Stream::wait(Fence fence) {
    ++counters().waits;
    submissions_->wait(static_cast<uint64_t>(fence));
}

}  // namespace dray::vulkan
