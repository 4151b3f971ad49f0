// A block's threads as fibers. Each runs until it must meet its warp or its block, and a warp runs as far ahead as it
// may. Every other block runs them backwards. So a missing barrier changes results, and a divergent one ends the test.

#include <cuda_runtime.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>

dim3 threadIdx, blockIdx, blockDim;

// Saves the registers that a call must keep, and goes on from another stack. swapcontext would make a system call.
extern "C" void switchStacks(void** saved, void* next);
asm(R"(
    .text
    .hidden switchStacks
    .globl switchStacks
switchStacks:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    pop %rax
    jmp *%rax
)");

namespace emulator {
namespace {

constexpr unsigned kLanes = 32;
constexpr size_t kStackWords = 8192;

enum class Stop { AtWarp, AtBlock, AtEnd };

struct Fiber {
    std::unique_ptr<void*[]> stack;
    void* top = nullptr;
    Stop stop = Stop::AtEnd;
};

std::array<Fiber, 1024> fibers;
void* schedulerTop = nullptr;
const std::function<void()>* body = nullptr;
// Lanes bring values for the next meeting while others still read the last one's.
uint64_t brought[2][kLanes];
unsigned meetings = 0;

void pause(Stop stop) {
    Fiber& fiber = fibers[threadIdx.x];
    fiber.stop = stop;
    switchStacks(&fiber.top, schedulerTop);
}

void live() {
    for (;;) {
        (*body)();
        pause(Stop::AtEnd);
    }
}

Stop resume(unsigned thread) {
    Fiber& fiber = fibers[thread];
    if (!fiber.stack) {
        fiber.stack = std::make_unique<void*[]>(kStackWords);
        fiber.stack[kStackWords - 2] = reinterpret_cast<void*>(&live);
        fiber.top = static_cast<void*>(&fiber.stack[kStackWords - 8]);
    }
    threadIdx.x = thread;
    switchStacks(&schedulerTop, fiber.top);
    return fiber.stop;
}

unsigned inOrder(unsigned index, unsigned count) { return blockIdx.x % 2 == 0 ? index : count - 1 - index; }

Stop runWarp(unsigned warp) {
    for (;; ++meetings) {
        const Stop stop = resume(warp * kLanes + inOrder(0, kLanes));
        for (unsigned lane = 1; lane < kLanes; ++lane) {
            if (resume(warp * kLanes + inOrder(lane, kLanes)) != stop)
                reject("only some of a warp's lanes came to a meeting");
        }
        if (stop != Stop::AtWarp) return stop;
    }
}

void runBlock() {
    const unsigned warps = blockDim.x / kLanes;
    for (Stop stop = Stop::AtBlock; stop != Stop::AtEnd;) {
        stop = runWarp(inOrder(0, warps));
        for (unsigned warp = 1; warp < warps; ++warp) {
            if (runWarp(inOrder(warp, warps)) != stop) reject("only some of a block's warps came to a barrier");
        }
    }
}

}  // namespace

void reject(const char* mistake) {
    std::fprintf(stderr, "Emulated CUDA: %s.\n", mistake);
    std::abort();
}

const uint64_t* meetWarp(unsigned mask, uint64_t value) {
    if (mask != ~0U) reject("only whole warps can meet");
    uint64_t* values = brought[meetings % 2];
    values[threadIdx.x % kLanes] = value;
    pause(Stop::AtWarp);
    return values;
}

void runGrid(unsigned blocks, unsigned threads, const std::function<void()>& kernel) {
    if (threads % kLanes != 0) reject("a block must be whole warps");
    body = &kernel;
    blockDim.x = threads;
    for (blockIdx.x = blocks; blockIdx.x-- > 0;) runBlock();
}

}  // namespace emulator

void __syncthreads() { emulator::pause(emulator::Stop::AtBlock); }  // NOLINT(bugprone-reserved-identifier)
