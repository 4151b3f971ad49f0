#include "inference/platform/thread_pool.h"

#include <chrono>
#include <system_error>
#include <utility>

#include "inference/core/error.h"

namespace dray {
namespace {

// Longer than the pause between two tokens, so that a reply never pays for waking the workers.
constexpr std::chrono::milliseconds kSpinTime{2};

thread_local int64_t barrierCount = 0;

// Spins until `ready`, or for about `limit`. Yielding lets a descheduled thread finish its item.
template <typename Ready>
bool spinUntil(Ready ready, std::chrono::nanoseconds limit) {
    const auto start = std::chrono::steady_clock::now();
    do {
        for (int turn = 0; turn < 512; ++turn) {
            if (ready()) return true;
#ifdef __x86_64__
            __builtin_ia32_pause();
#endif
        }
        std::this_thread::yield();
    } while (std::chrono::steady_clock::now() - start < limit);
    return false;
}

}  // namespace

ThreadPool::~ThreadPool() {
    closing_ = true;
    ++alarm_;
    alarm_.notify_all();
    for (std::thread& worker : workers_) worker.join();
}

int64_t ThreadPool::barriers() { return barrierCount; }

void ThreadPool::startWorkers() {
    try {
        while (std::ssize(workers_) + 1 < size_) workers_.emplace_back(&ThreadPool::serve, this, workers_.size() + 1);
    } catch (const std::system_error& error) {
        fail(Fault::OutOfMemory, "Cannot start {} threads: {}. Ask for fewer.", size_, error.what());
    }
}

void ThreadPool::run(const Job& job) {
    job_ = job;
    if (job.count <= 1 || size_ == 1) {
        for (int64_t item = 0; item < job.count; ++item) runItem(item, 0);
    } else {
        startWorkers();
        ++barrierCount;
        unfinished_.store(job.count, std::memory_order_relaxed);
        untaken_ = job.count;
        if (sleepers_ > 0) {
            ++alarm_;
            alarm_.notify_all();
        }
        takeItems(0);
        spinUntil([&] { return unfinished_.load(std::memory_order_acquire) == 0; }, std::chrono::nanoseconds::max());
    }
    if (failed_.load(std::memory_order_relaxed)) {
        failed_ = false;
        std::rethrow_exception(std::exchange(error_, nullptr));
    }
    if (job.stop->stop_requested()) throw Error(Fault::Stopped, "Stopped.");
}

void ThreadPool::serve(int thread) {
    const auto called = [&] { return untaken_ > 0 || closing_; };
    while (!closing_) {
        if (spinUntil(called, kSpinTime)) {
            takeItems(thread);
            continue;
        }
        const uint32_t alarm = alarm_;
        ++sleepers_;
        if (!called()) alarm_.wait(alarm);
        --sleepers_;
    }
}

void ThreadPool::takeItems(int thread) {
    int64_t finished = 0;
    for (int64_t left = 0; (left = untaken_.fetch_sub(1, std::memory_order_acquire)) > 0; ++finished) {
        runItem(job_.count - left, thread);
    }
    if (finished > 0) unfinished_.fetch_sub(finished, std::memory_order_release);
}

void ThreadPool::runItem(int64_t item, int thread) {
    if (failed_.load(std::memory_order_relaxed) || job_.stop->stop_requested()) return;
    try {
        job_.call(job_.context, item, thread);
    } catch (...) {
        const std::scoped_lock lock(errorMutex_);
        if (!failed_.exchange(true)) error_ = std::current_exception();
    }
}

}  // namespace dray
