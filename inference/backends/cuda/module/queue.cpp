#include <cublas_v2.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <utility>

#include "inference/backends/cuda/kernels/kernels.h"
#include "inference/backends/cuda/module/card.h"

namespace dray::cuda {
namespace {

struct GraphRecording final : Recording {
    explicit GraphRecording(std::shared_ptr<const Session> owner) : session(std::move(owner)) {}
    ~GraphRecording() override { session->selectQuietly(); }

    std::shared_ptr<const Session> session;
    Owned<cudaGraphExec_t, cudaGraphExecDestroy> graph;  // null if there is nothing to do
};

// A stream, with a ring of pinned RAM for what goes in and out.
class StreamQueue final : public Queue {
public:
    explicit StreamQueue(std::shared_ptr<const Session> session)
        : session_(std::move(session)),
          ring_(session_->newPinned(kPinnedBytes)),
          stream_(session_->newStream()),
          recorder_(session_->newStream()) {}
    ~StreamQueue() override {
        session_->selectQuietly();
        cudaStreamSynchronize(stream_.get());
    }

    void run(std::span<const Launch> launches) override {
        session_->select();
        session_->check(issue(launches, stream_.get()), "starting a kernel");
    }

    // On a stream of its own, which nothing waits for meanwhile. Other threads go on as they please.
    std::unique_ptr<Recording> record(std::span<const Launch> launches) override {
        auto recording = std::make_unique<GraphRecording>(session_);
        if (launches.empty()) return recording;
        session_->select();
        session_->check(cudaStreamBeginCapture(recorder_.get(), cudaStreamCaptureModeThreadLocal), "recording a step");
        const cudaError_t issued = issue(launches, recorder_.get());
        cudaGraph_t captured = nullptr;
        const cudaError_t ended = cudaStreamEndCapture(recorder_.get(), &captured);
        const Owned<cudaGraph_t, cudaGraphDestroy> owner(captured);
        session_->check(issued != cudaSuccess ? issued : ended, "recording a step");
        cudaGraphExec_t graph = nullptr;
        session_->check(cudaGraphInstantiateWithFlags(&graph, captured, 0), "recording a step");
        recording->graph.reset(graph);
        return recording;
    }

    void replay(const Recording& recording) override {
        session_->select();
        if (const auto& graph = static_cast<const GraphRecording&>(recording).graph) {
            session_->check(cudaGraphLaunch(graph.get(), stream_.get()), "starting a step");
        }
    }

    void write(Address target, std::span<const std::byte> bytes) override {
        inPieces(bytes, [&](uint64_t offset, std::span<const std::byte> piece, std::byte* pinned) {
            std::memcpy(pinned, piece.data(), piece.size());
            transfer(pointerTo(target + offset), pinned, piece.size(), cudaMemcpyHostToDevice);
        });
    }

    void copy(Address source, Address target, uint64_t bytes) override {
        session_->select();
        if (bytes > 0) transfer(pointerTo(target), pointerTo(source), bytes, cudaMemcpyDeviceToDevice);
    }

    void read(Address source, std::span<std::byte> bytes) override {
        inPieces(bytes, [&](uint64_t offset, std::span<std::byte> piece, std::byte* pinned) {
            transfer(pinned, pointerTo(source + offset), piece.size(), cudaMemcpyDeviceToHost);
            reads_.push_back({pinned, piece});
        });
    }

    Fence flush() override {
        session_->select();
        Event event = session_->newEvent();
        session_->check(cudaEventRecord(event.get(), stream_.get()), "computing");
        flights_.push_back({Fence{++flushes_}, std::move(event), taken_, std::exchange(reads_, {})});
        return flights_.back().fence;
    }

    void wait(Fence fence) override {
        session_->select();
        while (!flights_.empty() && flights_.front().fence <= fence) land();
    }

private:
    struct Read {
        const std::byte* pinned;
        std::span<std::byte> target;
    };
    struct Flight {
        Fence fence;
        Event event;
        uint64_t taken;  // of the ring, ever
        std::vector<Read> reads;
    };

    cudaError_t issue(std::span<const Launch> launches, cudaStream_t stream) {
        for (const Launch& each : launches) {
            const cudaError_t status = std::visit([&](const auto& one) { return start(one, stream); }, each);
            if (status != cudaSuccess) return status;
        }
        return cudaSuccess;
    }

    static cudaError_t start(const auto& arguments, cudaStream_t stream) { return launch(arguments, stream); }

    // cuBLAS counts by columns, so each of our rows is a column to it.
    cudaError_t start(const HalfProduct& product, cudaStream_t stream) {
        const auto check = [&](cublasStatus_t status) {
            if (status == CUBLAS_STATUS_SUCCESS) return;
            session_->failed(status == CUBLAS_STATUS_ALLOC_FAILED, "multiplying", cublasGetStatusString(status));
        };
        if (!cublas_) {
            cublasHandle_t handle = nullptr;
            check(cublasCreate(&handle));
            cublas_.reset(handle);
            check(cublasSetStream(handle, stream));
        }
        const float one = 1;
        const auto& [weights, x, out, adds] = product;
        const float kept = adds ? 1 : 0;
        check(cublasGemmEx(cublas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, weights.count, x.count, x.width, &one,
                           pointerTo(weights.start), CUDA_R_16F, static_cast<int>(weights.stride / 2),
                           pointerTo(x.start), CUDA_R_16F, static_cast<int>(x.stride / 2), &kept, pointerTo(out.start),
                           CUDA_R_32F, static_cast<int>(out.stride / 4), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
        return cudaSuccess;
    }

    void transfer(void* target, const void* source, uint64_t bytes, cudaMemcpyKind kind) {
        session_->check(cudaMemcpyAsync(target, source, bytes, kind, stream_.get()), "copying data");
    }

    // Calls visit(offset, piece, its room in the ring). A piece ends where the ring does.
    void inPieces(auto bytes, const auto& visit) {
        session_->select();
        for (uint64_t done = 0; done < bytes.size();) {
            const uint64_t at = taken_ % kPinnedBytes;
            const uint64_t size = std::min({bytes.size() - done, kPinnedBytes - at, kPinnedBytes / 4});
            const uint64_t end = taken_ + roundUp(static_cast<int64_t>(size), 256);
            while (end - freed_ > kPinnedBytes) {
                if (flights_.empty()) flush();
                land();
            }
            taken_ = end;
            visit(done, bytes.subspan(done, size), ring_.get() + at);
            done += size;
        }
    }

    void land() {
        const Flight flight = std::move(flights_.front());
        flights_.pop_front();
        freed_ = flight.taken;
        session_->check(cudaEventSynchronize(flight.event.get()), "computing");
        for (const Read& read : flight.reads) std::memcpy(read.target.data(), read.pinned, read.target.size());
    }

    std::shared_ptr<const Session> session_;
    Pinned ring_;
    Stream stream_;
    Stream recorder_;
    Owned<cublasHandle_t, cublasDestroy> cublas_;
    std::deque<Flight> flights_;
    std::vector<Read> reads_;  // since the last flush
    uint64_t flushes_ = 0;
    uint64_t taken_ = 0;
    uint64_t freed_ = 0;
};

}  // namespace

std::unique_ptr<Queue> makeQueue(std::shared_ptr<const Session> session) {
    session->select();
    return std::make_unique<StreamQueue>(std::move(session));
}

}  // namespace dray::cuda
