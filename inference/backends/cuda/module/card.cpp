#include "inference/backends/cuda/module/card.h"

#include <array>
#include <atomic>
#include <cstring>
#include <mutex>
#include <optional>

namespace dray::cuda {
namespace {

constexpr size_t kPorts = 2;

// A way through pinned RAM, in two halves: the processor fills one while the other crosses the bus.
class Port {
public:
    explicit Port(const Session& session)
        : session_(session),
          pinned_(session.newPinned(2 * kHalf)),
          stream_(session.newStream()),
          crossed_{session.newEvent(), session.newEvent()} {}

    void write(Address target, std::span<const std::byte> bytes) {
        for (size_t piece = 0; piece * kHalf < bytes.size(); ++piece) {
            const auto part = pieceOf(bytes, piece);
            waitFor(piece);
            std::memcpy(halfOf(piece), part.data(), part.size());
            start(piece, pointerTo(target + piece * kHalf), halfOf(piece), part.size(), cudaMemcpyHostToDevice);
        }
        session_.check(cudaStreamSynchronize(stream_.get()), "receiving data");
    }

    void read(Address source, std::span<std::byte> bytes) {
        const auto fetch = [&](size_t piece) {
            if (piece * kHalf >= bytes.size()) return;
            start(piece, halfOf(piece), pointerTo(source + piece * kHalf), pieceOf(bytes, piece).size(),
                  cudaMemcpyDeviceToHost);
        };
        fetch(0);
        for (size_t piece = 0; piece * kHalf < bytes.size(); ++piece) {
            fetch(piece + 1);
            waitFor(piece);
            const auto part = pieceOf(bytes, piece);
            std::memcpy(part.data(), halfOf(piece), part.size());
        }
    }

private:
    static constexpr size_t kHalf = Card::kPinnedBytes / kPorts / 2;

    template <typename Bytes>
    static Bytes pieceOf(Bytes bytes, size_t piece) {
        return bytes.subspan(piece * kHalf, std::min(kHalf, bytes.size() - piece * kHalf));
    }
    std::byte* halfOf(size_t piece) const { return pinned_.get() + piece % 2 * kHalf; }

    void start(size_t piece, void* target, const void* source, size_t bytes, cudaMemcpyKind kind) {
        session_.check(cudaMemcpyAsync(target, source, bytes, kind, stream_.get()), "copying data");
        session_.check(cudaEventRecord(crossed_[piece % 2].get(), stream_.get()), "copying data");
    }
    void waitFor(size_t piece) { session_.check(cudaEventSynchronize(crossed_[piece % 2].get()), "copying data"); }

    const Session& session_;
    Pinned pinned_;
    Stream stream_;
    std::array<Event, 2> crossed_;
};

class OpenCard final : public Card {
public:
    OpenCard(int index, const std::string& name)
        : session_(std::make_shared<Session>(index, name)), stream_(session_->newStream()) {
        session_->check(cudaDeviceGetAttribute(&hasPools_, cudaDevAttrMemoryPoolsSupported, index), "opening it");
    }
    ~OpenCard() override { session_->selectQuietly(); }

    uint64_t freeBytes() override {
        session_->select();
        size_t free = 0;
        size_t total = 0;
        session_->check(cudaMemGetInfo(&free, &total), "measuring its memory");
        return free;
    }

    // A pool packs buffers closely, where cudaMalloc rounds each large one up to 2 MiB, which no plan counts.
    Address allocate(uint64_t bytes) override {
        session_->select();
        void* memory = nullptr;
        session_->check(hasPools_ != 0 ? cudaMallocAsync(&memory, bytes, stream_.get()) : cudaMalloc(&memory, bytes),
                        "reserving memory");
        session_->check(cudaStreamSynchronize(stream_.get()), "reserving memory");
        return reinterpret_cast<Address>(memory);
    }

    // A pool gives its memory back when the stream is waited for.
    void release(Address address) noexcept override {
        session_->selectQuietly();
        hasPools_ != 0 ? cudaFreeAsync(pointerTo(address), stream_.get()) : cudaFree(pointerTo(address));
        cudaStreamSynchronize(stream_.get());
    }

    void write(Address target, std::span<const std::byte> bytes) override {
        withPort([&](Port& port) { port.write(target, bytes); });
    }
    void read(Address source, std::span<std::byte> bytes) override {
        withPort([&](Port& port) { port.read(source, bytes); });
    }

    std::unique_ptr<Queue> newQueue() override { return makeQueue(session_); }

private:
    void withPort(const auto& work) {
        const size_t index = turn_++ % kPorts;
        const std::scoped_lock lock(mutexes_[index]);
        session_->select();
        work(ports_[index] ? *ports_[index] : ports_[index].emplace(*session_));
    }

    std::shared_ptr<const Session> session_;
    Stream stream_;
    int hasPools_ = 0;
    std::atomic<size_t> turn_ = 0;
    std::array<std::mutex, kPorts> mutexes_;
    std::array<std::optional<Port>, kPorts> ports_;
};

}  // namespace

std::shared_ptr<Card> openCard(int index, const std::string& name) { return std::make_shared<OpenCard>(index, name); }

}  // namespace dray::cuda
