#include "inference/backends/cuda/module/handles.h"

#include <map>
#include <mutex>

namespace dray::cuda {
namespace {

struct Users {
    std::mutex mutex;
    std::map<int, int> ofCard;
};

Users& users() {
    static Users all;
    return all;
}

}  // namespace

Session::Session(int index, std::string name) : index_(index), name_(std::move(name)) {
    const std::scoped_lock lock(users().mutex);
    select();
    ++users().ofCard[index_];
}

// A context takes hundreds of mebibytes of the card, and keeps the error that lost it.
Session::~Session() {
    const std::scoped_lock lock(users().mutex);
    if (--users().ofCard[index_] > 0) return;
    selectQuietly();
    cudaDeviceReset();
}

void Session::check(cudaError_t status, const char* doing) const {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // or cuBLAS would take it for its own
    failed(status == cudaErrorMemoryAllocation, doing, cudaGetErrorString(status));
}

void Session::failed(bool outOfMemory, const char* doing, const char* reason) const {
    if (outOfMemory) fail(Fault::OutOfMemory, "{} ran out of memory while {}.", name_, doing);
    fail(Fault::DeviceLost,
         "CUDA failed on {} while {}: {}. Load the model again, restart Dray, or use another device.", name_, doing,
         reason);
}

Stream Session::newStream() const {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a queue");
    return Stream(stream);
}

Event Session::newEvent() const {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making a fence");
    return Event(event);
}

Pinned Session::newPinned(uint64_t bytes) const {
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, bytes, cudaHostAllocDefault), "pinning RAM");
    return Pinned(static_cast<std::byte*>(memory));
}

}  // namespace dray::cuda
