#include "inference/backends/cuda/cuda_backend.h"

#include <algorithm>
#include <deque>

#include "inference/backends/books.h"
#include "inference/backends/cuda/card_buffer.h"
#include "inference/backends/cuda/lowering/lower.h"
#include "inference/backends/gpu_weights.h"

namespace dray::cuda {
namespace {

struct CudaProgram final : Program {
    // All that a token's recording depends on.
    struct Key {
        std::vector<Address> caches;
        int firstWanted;
        bool addsToOutput;

        bool operator==(const Key&) const = default;
    };

    CudaProgram(const Segment& nodes, const Bindings& memory) : segment(nodes), bindings(memory) {
        for (const Node& node : segment.nodes) {
            std::ranges::copy(cachesOf(node.operation), std::back_inserter(caches));
            readsTokens = readsTokens || std::holds_alternative<op::GatherRows>(node.operation);
        }
    }

    Segment segment;
    const Bindings& bindings;
    std::vector<CacheId> caches;
    bool readsTokens = false;
    mutable std::deque<std::pair<Key, std::unique_ptr<Recording>>> recordings;
};

class CudaBackend final : public Backend {
public:
    CudaBackend(CardInfo info, bool usesCublas, int threads)
        : info_(std::move(info)), usesCublas_(usesCublas), pool_(threads) {}

    uint64_t bytesFor(const GraphWeight& weight) const override {
        if (weight.role == GraphWeight::Role::Vector) return vectorBytesOnGpu(weight.weight);
        return tilesOnGpu(weight).bytesOfAll();
    }

    // With few rows and with many, the need grows with the rows.
    uint64_t workspaceFor(const Segment& segment) const override {
        const auto with = [&](int rows) {
            return lower(segment, {.rows = rows, .usesCublas = usesCublas_}).workspaceBytes;
        };
        return std::max(with(std::min(kFewRows, segment.maxRows)), with(segment.maxRows));
    }

    bool keepsTiles() const override { return true; }
    uint64_t ramOverhead() const override { return Card::kPinnedBytes + Queue::kPinnedBytes + kDriverRam; }

    std::unique_ptr<Buffer> allocate(uint64_t bytes) override { return std::make_unique<CardBuffer>(card(), bytes); }

    std::unique_ptr<Buffer> upload(const GraphWeight& weight, const UploadProgress& progress) override {
        auto buffer = allocate(bytesFor(weight));
        sendWeight(weight, *buffer, pool_, progress);
        return buffer;
    }

    std::vector<std::unique_ptr<Program>> compile(std::span<const Segment> segments, const Bindings& bindings,
                                                  std::span<const CacheLayout> /*caches*/) override {
        std::vector<std::unique_ptr<Program>> programs;
        uint64_t workspaceBytes = kInboxOffset;
        for (const Segment& segment : segments) {
            workspaceBytes = std::max(workspaceBytes, workspaceFor(segment));
            programs.push_back(std::make_unique<CudaProgram>(segment, bindings));
        }
        workspace_ = std::make_unique<CardBuffer>(card(), workspaceBytes);
        workspace_->write(kBooksOffset, std::as_bytes(books()));
        sentSlots_.reset();
        return programs;
    }

    void enqueue(const Program& program, const Batch& batch) override {
        if (batch.stop.stop_requested()) throw Error(Fault::Stopped, "Stopped.");
        const auto& compiled = static_cast<const CudaProgram&>(program);
        sendVariables(compiled, batch);
        if (batch.rows() > 1) return queue().run(launchesOf(compiled, batch));
        queue().replay(recordingOf(compiled, batch));
    }

    void enqueueWrite(Place target, std::span<const std::byte> bytes) override {
        queue().write(addressAt(target, bytes.size()), bytes);
    }
    void enqueueCopy(Place source, Place target, uint64_t bytes) override {
        queue().copy(addressAt(source, bytes), addressAt(target, bytes), bytes);
    }
    void enqueueRead(Place source, std::span<std::byte> bytes) override {
        queue().read(addressAt(source, bytes.size()), bytes);
    }
    Fence flush() override { return queue_ ? queue_->flush() : Fence{}; }
    void wait(Fence fence) override {
        if (queue_) queue_->wait(fence);
    }

private:
    static constexpr uint64_t kDriverRam = 256 * kMiB;  // an allowance for the driver and cuBLAS; not measured

    static Address addressAt(Place place, uint64_t bytes) {
        return static_cast<const CardBuffer&>(*place.buffer).at(place.offset, bytes);
    }

    const std::shared_ptr<Card>& card() {
        if (!card_) card_ = info_.module->open(info_.index);
        return card_;
    }

    Queue& queue() {
        if (!queue_) queue_ = card()->newQueue();
        return *queue_;
    }

    void sendVariables(const CudaProgram& program, const Batch& batch) {
        const auto send = [&](uint64_t offset, auto values) {
            enqueueWrite({workspace_.get(), offset}, std::as_bytes(values));
        };
        if (const Slots now{batch.firstSlot, batch.visibleSlots}; !program.caches.empty() && sentSlots_ != now) {
            send(kSlotsOffset, std::span(&now, 1));
            sentSlots_ = now;
        }
        if (program.readsTokens) send(kInboxOffset, batch.tokens);
        if (!program.segment.leased) return;
        const std::vector<Address> tables = leasedTablesOf(program.segment, batch, CardBuffer::startOf);
        send(kInboxOffset, std::span(tables));
    }

    std::vector<Launch> launchesOf(const CudaProgram& program, const Batch& batch) const {
        Lowered lowered = lower(program.segment, {batch.rows(), batch.firstWanted, batch.addsToOutput, usesCublas_,
                                                  batch.caches, &program.bindings, CardBuffer::startOf(*workspace_)});
        if (lowered.workspaceBytes > workspace_->bytes()) {
            fail(Fault::OutOfMemory, "A batch of {} tokens needs more scratch memory on {} than was planned.",
                 batch.rows(), info_.gpu.name);
        }
        return std::move(lowered.launches);
    }

    const Recording& recordingOf(const CudaProgram& program, const Batch& batch) {
        constexpr size_t kMostRecordings = 8;
        CudaProgram::Key key{{}, batch.firstWanted, batch.addsToOutput};
        for (const CacheId cache : program.caches)
            key.caches.push_back(CardBuffer::startOf(*batch.caches[cache].buffer));
        for (const auto& [known, recording] : program.recordings) {
            if (known == key) return *recording;
        }
        if (program.recordings.size() == kMostRecordings) program.recordings.pop_front();
        return *program.recordings.emplace_back(std::move(key), queue().record(launchesOf(program, batch))).second;
    }

    CardInfo info_;
    bool usesCublas_;
    ThreadPool pool_;
    std::shared_ptr<Card> card_;
    std::unique_ptr<CardBuffer> workspace_;
    std::unique_ptr<Queue> queue_;  // it waits for its work before the workspace goes
    std::optional<Slots> sentSlots_;
};

}  // namespace

std::unique_ptr<Backend> makeCudaBackend(const CardInfo& card, std::string_view variant, int threads) {
    return std::make_unique<CudaBackend>(card, variant != kVariants.back(), threads);
}

}  // namespace dray::cuda
