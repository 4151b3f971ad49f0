#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

namespace dray {

// Threads that take items of work as they become free, so that a slow or descheduled one holds up little.
// They spin briefly between jobs, then sleep. One thread at a time may use a pool.
class ThreadPool {
public:
    // The caller counts as one of the threads. The others start with the first job.
    explicit ThreadPool(int threads) : size_(threads) {}
    ~ThreadPool();

    int size() const { return size_; }
    // How often the calling thread has shared a job with the threads of any pool, and waited for them.
    static int64_t barriers();

    // Calls work(item, thread) for every item below `count`; the caller is thread 0. Rethrows the first
    // exception. Throws Fault::Stopped if a stop is requested, leaving the remaining items undone.
    template <typename Work>
    void forEach(int64_t count, const std::stop_token& stop, const Work& work) {
        run({count, &stop, &work, [](const void* context, int64_t item, int thread) {
                 (*static_cast<const Work*>(context))(item, thread);
             }});
    }

private:
    struct Job {
        int64_t count = 0;
        const std::stop_token* stop = nullptr;
        const void* context = nullptr;
        void (*call)(const void* context, int64_t item, int thread) = nullptr;
    };

    void run(const Job& job);
    void startWorkers();
    void serve(int thread);
    void takeItems(int thread);
    void runItem(int64_t item, int thread);

    const int size_;
    Job job_;  // valid for whoever holds an unfinished item
    std::mutex errorMutex_;
    std::exception_ptr error_;
    std::atomic<bool> failed_ = false;
    std::atomic<bool> closing_ = false;
    std::atomic<int> sleepers_ = 0;
    std::atomic<uint32_t> alarm_ = 0;
    alignas(64) std::atomic<int64_t> untaken_ = 0;
    alignas(64) std::atomic<int64_t> unfinished_ = 0;
    std::vector<std::thread> workers_;
};

}  // namespace dray
