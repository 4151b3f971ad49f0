#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "inference/graph/backend.h"
#include "inference/platform/pages.h"
#include "inference/runtime/disk_use.h"

namespace dray {

// Reads matrices from their files into a host backend's buffers and order, in pieces, many at once.
class WeightReader {
public:
    enum class Urgency {
        Now,
        Soon,
        Idly,  // with few reads in flight, so that little is in the way of one that is needed now
    };
    struct Matrix {
        const Weight* weight;
        int64_t index;  // among the weight's
        Place target;
    };
    struct Job;
    using Ticket = std::shared_ptr<Job>;

    explicit WeightReader(const Backend& host);

    Ticket submit(std::span<const Matrix> matrices, Urgency urgency);
    void hasten(const Ticket& ticket);
    // Whether `wait` would return or throw at once.
    bool hasEnded(const Ticket& ticket) const;
    // Throws what reading it threw, or Fault::Stopped.
    void wait(const Ticket& ticket, const std::stop_token& stop);
    // No more of it is begun.
    void drop(const Ticket& ticket);
    // Drops it, and waits until its targets are left alone. Returns whether they are whole.
    bool settle(const Ticket& ticket);

    DiskUse use() const;  // but for hits and misses

private:
    using Clock = std::chrono::steady_clock;
    struct Piece;

    std::deque<Ticket>* nextQueue();
    void serve(const std::stop_token& stop, std::byte* space);
    int64_t read(const Piece& piece, std::byte* space) const;
    void clock();

    bool tiles_;
    Pages spaces_;  // one for each thread. Together they get huge pages, into which a drive reads much faster.
    mutable std::mutex mutex_;
    std::condition_variable_any work_;
    std::condition_variable_any ended_;
    std::array<std::deque<Ticket>, 3> queues_;  // by urgency; each has pieces to begin
    int inFlight_ = 0;
    Clock::time_point clocked_;
    DiskUse use_;
    std::vector<std::jthread> threads_;  // last, so that they end first
};

}  // namespace dray
