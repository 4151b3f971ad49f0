#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <string>

#include "inference/backends/cuda/launches.h"
#include "inference/core/error.h"

// The runtime's objects, owned, and its errors, thrown.
namespace dray::cuda {

template <auto Destroy>
struct Destroyer {
    void operator()(auto* handle) const { Destroy(handle); }
};
template <typename Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using Pinned = Owned<std::byte*, cudaFreeHost>;

inline void* pointerTo(Address address) {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr): the host never follows it
}

// A card's primary context. The runtime keeps a current card for each thread, so every way in selects it first.
class Session {
public:
    Session(int index, std::string name);
    ~Session();
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    void select() const { check(cudaSetDevice(index_), "opening it"); }
    void selectQuietly() const noexcept { cudaSetDevice(index_); }
    void check(cudaError_t status, const char* doing) const;
    [[noreturn]] void failed(bool outOfMemory, const char* doing, const char* reason) const;

    // Streams do not wait for the default one, which another library in the process may use.
    Stream newStream() const;
    Event newEvent() const;
    Pinned newPinned(uint64_t bytes) const;

private:
    int index_;
    std::string name_;
};

}  // namespace dray::cuda
