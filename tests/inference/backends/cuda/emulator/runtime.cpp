// Cards, memory and streams. A stream does its work only when it is waited for, so a missing wait changes results.
// Every allocation is one of the heap's, so AddressSanitizer guards it, and starts as NaNs.
//
// EMULATED_CARDS, EMULATED_MEMORY (bytes) and EMULATED_DRIVER (as CUDART_VERSION) describe the machine. Once a wait
// finds EMULATED_LOSS set, its card fails until it is reset.

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

using Work = std::function<void()>;

struct EmulatedGraph {
    std::vector<Work> steps;
};

struct EmulatedStream {
    int card;
    std::deque<Work> pending;
    uint64_t done = 0;
    std::unique_ptr<EmulatedGraph> capture;
};

struct EmulatedEvent {
    EmulatedStream* stream = nullptr;
    uint64_t position = 0;
};

namespace {

using emulator::reject;
using Lock = std::scoped_lock<std::mutex>;

constexpr int kPinned = -1;
constexpr std::align_val_t kAlignment{256};

struct Allocation {
    size_t bytes;
    int card;
};

struct EmulatedCard {
    size_t usedBytes = 0;
    int streams = 0;
    bool lost = false;
};

std::mutex mutex;
std::map<const std::byte*, Allocation> allocations;
std::map<int, EmulatedCard> cards;
thread_local int current = 0;

int64_t setting(const char* name, int64_t otherwise) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::strtoll(text, nullptr, 10) : otherwise;
}

size_t totalBytes() { return setting("EMULATED_MEMORY", int64_t{2} << 30); }

cudaError_t reserve(void** memory, size_t bytes, int card) {
    const Lock lock(mutex);
    if (card != kPinned && cards[card].usedBytes + bytes > totalBytes()) return cudaErrorMemoryAllocation;
    cards[card].usedBytes += bytes;
    *memory = std::memset(::operator new(bytes, kAlignment), 0xFF, bytes);
    allocations[static_cast<std::byte*>(*memory)] = {bytes, card};
    return cudaSuccess;
}

void requireInside(const void* start, size_t bytes, int card) {
    const auto* first = static_cast<const std::byte*>(start);
    const auto next = allocations.upper_bound(first);
    const auto found = next == allocations.begin() ? allocations.end() : std::prev(next);
    if (found == allocations.end() || found->second.card != card ||
        first + bytes > found->first + found->second.bytes) {
        reject("memory is not pinned, or not on the current card");
    }
}

cudaError_t giveBack(void* memory, int card) {
    const Lock lock(mutex);
    requireInside(memory, 1, card);
    cards[card].usedBytes -= allocations.extract(static_cast<std::byte*>(memory)).mapped().bytes;
    ::operator delete(memory, kAlignment);
    return cudaSuccess;
}

cudaError_t runUpTo(EmulatedStream& stream, uint64_t position) {
    if (stream.capture) reject("a stream was waited for while it was captured");
    bool& lost = cards[stream.card].lost;
    lost = lost || setting("EMULATED_LOSS", 0) != 0;
    for (; stream.done < position; ++stream.done, stream.pending.pop_front()) {
        if (!lost) stream.pending.front()();
    }
    return lost ? cudaErrorLaunchFailure : cudaSuccess;
}

}  // namespace

cudaError_t emulator::enqueue(cudaStream_t stream, Work work) {
    const Lock lock(mutex);
    if (stream->card != current) reject("a stream is not the current card's");
    stream->capture ? stream->capture->steps.push_back(std::move(work)) : stream->pending.push_back(std::move(work));
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
    *version = static_cast<int>(setting("EMULATED_DRIVER", CUDART_VERSION));
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
    if (setting("EMULATED_DRIVER", CUDART_VERSION) < CUDART_VERSION) return cudaErrorInsufficientDriver;
    *count = static_cast<int>(setting("EMULATED_CARDS", 2));
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int card) {
    *properties = {"Emulated card", {{static_cast<char>(card + 1)}}, totalBytes(), 9999, 9999, 0};
    return cudaSuccess;
}

// So that both ways of allocating run.
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*attribute*/, int card) {
    *value = card == 0 ? 1 : 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int card) {
    current = card;
    return cudaSuccess;
}

cudaError_t cudaDeviceReset() {
    const Lock lock(mutex);
    if (cards[current].usedBytes > 0 || cards[current].streams > 0) reject("a card was reset while it was in use");
    cards[current].lost = false;
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
    const Lock lock(mutex);
    *total = totalBytes();
    *free = *total - cards[current].usedBytes;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, size_t bytes) { return reserve(memory, bytes, current); }
cudaError_t cudaFree(void* memory) { return giveBack(memory, current); }
cudaError_t cudaMallocAsync(void** memory, size_t bytes, cudaStream_t stream) {
    return reserve(memory, bytes, stream->card);
}
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) { return giveBack(memory, stream->card); }
cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned /*flags*/) { return reserve(memory, bytes, kPinned); }
cudaError_t cudaFreeHost(void* memory) { return giveBack(memory, kPinned); }

cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    {
        const Lock lock(mutex);
        requireInside(target, bytes, kind == cudaMemcpyDeviceToHost ? kPinned : current);
        requireInside(source, bytes, kind == cudaMemcpyHostToDevice ? kPinned : current);
    }
    return emulator::enqueue(stream, [=] { std::memcpy(target, source, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
    const Lock lock(mutex);
    ++cards[current].streams;
    *stream = new EmulatedStream{current};
    return cudaSuccess;
}

// Work that is left still runs, as on a card.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    cudaStreamSynchronize(stream);
    const Lock lock(mutex);
    --cards[stream->card].streams;
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    const Lock lock(mutex);
    return runUpTo(*stream, stream->done + stream->pending.size());
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
    *event = new EmulatedEvent;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    const Lock lock(mutex);
    *event = {stream, stream->done + stream->pending.size()};
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    const Lock lock(mutex);
    return event->stream != nullptr ? runUpTo(*event->stream, event->position) : cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
    stream->capture = std::make_unique<EmulatedGraph>();
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    *graph = stream->capture.release();
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* runnable, cudaGraph_t graph, unsigned /*flags*/) {
    *runnable = new EmulatedGraph(*graph);
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
    for (const Work& step : graph->steps) emulator::enqueue(stream, step);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) { return cudaGraphDestroy(graph); }
