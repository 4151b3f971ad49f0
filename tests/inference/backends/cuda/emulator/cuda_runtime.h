#pragma once

// In place of NVIDIA's header: as much of the language and the runtime as Dray's module uses, for the host's compiler.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>

#define CUDART_VERSION 13000
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads, blocks)
#define __shared__ static  // blocks run one at a time

struct dim3 {
    dim3(unsigned count = 1) : x(count) {}
    unsigned x;
};
struct alignas(8) uint2 {
    unsigned x, y;
};
struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

extern dim3 threadIdx, blockIdx, blockDim;

namespace emulator {

// Waits for the whole warp, and gives what each of its lanes brought.
const uint64_t* meetWarp(unsigned mask, uint64_t value);
void runGrid(unsigned blocks, unsigned threads, const std::function<void()>& kernel);
[[noreturn]] void reject(const char* mistake);

}  // namespace emulator

void __syncthreads();
inline void __syncwarp() { emulator::meetWarp(~0U, 0); }

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int bits) {
    uint64_t word = 0;
    std::memcpy(&word, &value, sizeof value);
    word = emulator::meetWarp(mask, word)[threadIdx.x % 32 ^ bits];
    std::memcpy(&value, &word, sizeof value);
    return value;
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
    const uint64_t* votes = emulator::meetWarp(mask, vote ? 1 : 0);
    unsigned all = 0;
    for (int lane = 0; lane < 32; ++lane) all |= votes[lane] << lane;
    return all;
}

inline int __dp4a(int a, int b, int sum) {
    for (int shift = 0; shift < 32; shift += 8) sum += int8_t(a >> shift) * int8_t(b >> shift);
    return sum;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned picked = 0;
    for (int i = 0; i < 4; ++i) picked |= ((uint64_t{high} << 32 | low) >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
    return picked;
}

template <typename T>
T __ldg(const T* address) {
    return *address;
}
inline int __popc(unsigned bits) { return std::popcount(bits); }
inline float __fmul_rn(float a, float b) { return a * b; }
inline unsigned __float_as_uint(float x) { return std::bit_cast<unsigned>(x); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline int min(int a, int b) { return a < b ? a : b; }

enum cudaError_t {
    cudaSuccess,
    cudaErrorInvalidValue,
    cudaErrorMemoryAllocation,
    cudaErrorInvalidConfiguration,
    cudaErrorInsufficientDriver,
    cudaErrorNoDevice,
    cudaErrorLaunchFailure,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum cudaDeviceAttr { cudaDevAttrMemoryPoolsSupported };
enum cudaStreamCaptureMode { cudaStreamCaptureModeThreadLocal };
enum { cudaHostAllocDefault, cudaStreamNonBlocking, cudaEventDisableTiming };

using cudaStream_t = struct EmulatedStream*;
using cudaEvent_t = struct EmulatedEvent*;
using cudaGraph_t = struct EmulatedGraph*;
using cudaGraphExec_t = struct EmulatedGraph*;

struct cudaDeviceProp {
    char name[256];
    struct {
        char bytes[16];
    } uuid;
    size_t totalGlobalMem;
    int major, minor, integrated;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    cudaStream_t stream;
};

cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int card);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int card);
cudaError_t cudaSetDevice(int card);
cudaError_t cudaDeviceReset();
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t /*status*/) { return "an emulated failure"; }

cudaError_t cudaMemGetInfo(size_t* free, size_t* total);
cudaError_t cudaMalloc(void** memory, size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaMallocAsync(void** memory, size_t bytes, cudaStream_t stream);
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream);
cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned flags);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* runnable, cudaGraph_t graph, unsigned flags);
cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph);

namespace emulator {

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);

}  // namespace emulator

template <typename Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Arguments),
                               const Arguments& arguments) {
    static_assert(sizeof(Arguments) <= 4096 && std::is_trivially_copyable_v<Arguments>);
    const unsigned blocks = config->gridDim.x;
    const unsigned threads = config->blockDim.x;
    if (blocks == 0 || threads == 0 || threads > 1024) return cudaErrorInvalidConfiguration;
    return emulator::enqueue(config->stream, [=] { emulator::runGrid(blocks, threads, [&] { kernel(arguments); }); });
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
