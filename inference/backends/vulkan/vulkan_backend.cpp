#include "inference/backends/vulkan/vulkan_backend.h"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <set>

#include "inference/backends/books.h"
#include "inference/backends/gpu_weights.h"
#include "inference/backends/vulkan/device_matrix.h"
#include "inference/backends/vulkan/lowering/lower.h"
#include "inference/backends/vulkan/stream.h"
#include "inference/core/error.h"

namespace dray::vulkan {
namespace {

using namespace lowering;

struct VulkanProgram final : Program {
    // All that a token's recording depends on.
    struct Step {
        std::vector<uint64_t> caches;
        int firstWanted;
        bool addsToOutput;
        int lastSlot;  // that its cost is reckoned for

        bool operator==(const Step&) const = default;
    };

    VulkanProgram(const Segment& nodes, const Bindings& memory) : segment(nodes), bindings(memory) {}

    Segment segment;
    const Bindings& bindings;
    std::vector<CacheId> caches;  // that it uses
    mutable std::deque<std::pair<Step, std::shared_ptr<const Recording>>> replays;
};

bool readsTokens(const Node& node) { return std::holds_alternative<op::GatherRows>(node.operation); }

class VulkanBackend final : public Backend {
public:
    VulkanBackend(DeviceInfo info, int threads) : info_(std::move(info)), pool_(threads) {}

    uint64_t bytesFor(const GraphWeight& weight) const override {
        if (weight.role == GraphWeight::Role::Vector) return vectorBytesOnGpu(weight.weight);
        const MatrixLayout layout(weight, info_.largestBuffer);
        return layout.bytesOfAll() + layout.tableBytes();
    }

    uint64_t workspaceFor(const Segment& segment) const override {
        uint64_t bytes = 0;
        for (const Pass& pass : passesThatStandForAll(segment)) {
            bytes = std::max(bytes, lower(info_, segment, pass).workspaceBytes);
        }
        return bytes;
    }

    ArenaLayout::Holds arenaHolds() const override { return ArenaLayout::Holds::Boundaries; }
    uint64_t largestBuffer() const override { return info_.largestBuffer; }
    bool keepsTiles() const override { return true; }
    uint64_t ramOverhead() const override { return Device::kStagingBytes; }

    std::unique_ptr<Buffer> allocate(uint64_t bytes) override { return device().allocate(bytes); }

    std::unique_ptr<Buffer> upload(const GraphWeight& weight, const UploadProgress& progress) override {
        std::unique_ptr<Buffer> buffer =
            weight.role == GraphWeight::Role::Vector
                ? allocate(vectorBytesOnGpu(weight.weight))
                : std::make_unique<DeviceMatrix>(device(), MatrixLayout(weight, info_.largestBuffer));
        sendWeight(weight, *buffer, pool_, progress);
        return buffer;
    }

    std::vector<std::unique_ptr<Program>> compile(std::span<const Segment> segments, const Bindings& bindings,
                                                  std::span<const CacheLayout> caches) override {
        layouts_.assign(caches.begin(), caches.end());
        std::vector<std::unique_ptr<Program>> programs;
        std::set<Kernel> kernels;
        uint64_t workspaceBytes = kInboxOffset;
        for (const Segment& segment : segments) {
            auto program = std::make_unique<VulkanProgram>(segment, bindings);
            for (Pass pass : passesThatStandForAll(segment)) {
                pass.layouts = layouts_;
                Lowered lowered = lower(info_, segment, pass);
                workspaceBytes = std::max(workspaceBytes, lowered.workspaceBytes);
                for (Dispatch& dispatch : lowered.dispatches) kernels.insert(std::move(dispatch.kernel));
                if (pass.rows == 1 && pass.firstWanted == 0) program->caches = lowered.caches;
            }
            programs.push_back(std::move(program));
        }
        workspace_ = device().allocate(workspaceBytes);
        sentSlots_.reset();
        workspace_->write(kBooksOffset, std::as_bytes(books()));
        device().prepare(std::vector(kernels.begin(), kernels.end()));
        return programs;
    }

    void enqueue(const Program& program, const Batch& batch) override {
        if (batch.stop.stop_requested()) throw Error(Fault::Stopped, "Stopped.");
        const auto& compiled = static_cast<const VulkanProgram&>(program);
        sendVariables(compiled, batch);
        stream().run(batch.rows() > 1 ? record(compiled, batch) : replayOf(compiled, batch));
    }

    void enqueueWrite(Place target, std::span<const std::byte> bytes) override { stream().write(target, bytes); }
    void enqueueCopy(Place source, Place target, uint64_t bytes) override { stream().copy(source, target, bytes); }
    void enqueueRead(Place source, std::span<std::byte> bytes) override { stream().read(source, bytes); }
    Fence flush() override { return stream_ ? stream_->flush() : Fence{}; }
    void wait(Fence fence) override {
        if (stream_) stream_->wait(fence);
    }

private:
    Device& device() {
        if (!device_) device_ = Device::open(info_);
        return *device_;
    }

    Stream& stream() {
        device();
        if (!stream_) stream_ = std::make_unique<Stream>(device_, info_);
        return *stream_;
    }

    template <typename T>
    void send(uint64_t offset, std::span<T> values) {
        stream().write({workspace_.get(), offset}, std::as_bytes(values));
    }

    // What differs from one batch to the next goes through memory, so that recordings need not.
    void sendVariables(const VulkanProgram& program, const Batch& batch) {
        if (const std::array slots{batch.firstSlot, batch.visibleSlots};
            !program.caches.empty() && sentSlots_ != slots) {
            send(kSlotOffset, std::span<const int>(slots));
            sentSlots_ = slots;
        }
        if (std::ranges::any_of(program.segment.nodes, readsTokens)) send(kInboxOffset, batch.tokens);
        if (!program.segment.leased) return;
        const std::vector<uint64_t> tables = leasedTablesOf(program.segment, batch, addressOf);
        send(kInboxOffset, std::span(tables));
    }

    std::shared_ptr<const Recording> record(const VulkanProgram& program, const Batch& batch) {
        const Lowered lowered = lower(info_, program.segment,
                                      {.rows = batch.rows(),
                                       .firstWanted = batch.firstWanted,
                                       .firstSlot = batch.firstSlot,
                                       .visibleSlots = batch.visibleSlots,
                                       .addsToOutput = batch.addsToOutput,
                                       .layouts = layouts_,
                                       .caches = batch.caches,
                                       .bindings = &program.bindings,
                                       .workspace = workspace_->address()});
        if (lowered.workspaceBytes > workspace_->bytes()) {
            fail(Fault::OutOfMemory, "A batch of {} tokens needs more scratch memory on {} than was planned.",
                 batch.rows(), info_.gpu.name);
        }
        return stream().record(lowered.dispatches);
    }

    // Submissions are cut by their cost, so a long sequence's step is recorded again each time its length doubles.
    std::shared_ptr<const Recording> replayOf(const VulkanProgram& program, Batch batch) {
        constexpr unsigned kShortSequence = 4096;
        constexpr size_t kMostReplays = 8;
        const unsigned slots = program.caches.empty() ? 1 : batch.firstSlot + 1;
        batch.firstSlot = static_cast<int>(std::bit_ceil(std::max(slots, kShortSequence))) - 1;
        VulkanProgram::Step step{{}, batch.firstWanted, batch.addsToOutput, batch.firstSlot};
        for (const CacheId cache : program.caches) step.caches.push_back(addressOf(*batch.caches[cache].buffer));
        for (const auto& [known, recording] : program.replays) {
            if (known == step) return recording;
        }
        if (program.replays.size() == kMostReplays) program.replays.pop_front();
        return program.replays.emplace_back(std::move(step), record(program, batch)).second;
    }

    DeviceInfo info_;
    ThreadPool pool_;
    std::vector<CacheLayout> layouts_;
    std::shared_ptr<Device> device_;
    std::unique_ptr<DeviceBuffer> workspace_;
    std::unique_ptr<Stream> stream_;  // it waits for its work before the workspace goes
    std::optional<std::array<int, 2>> sentSlots_;
};

}  // namespace

std::unique_ptr<Backend> makeVulkanBackend(const DeviceInfo& info, int threads) {
    return std::make_unique<VulkanBackend>(info, threads);
}

}  // namespace dray::vulkan
