#include "inference/runtime/disk/weight_reader.h"

#include <algorithm>
#include <cstring>

#include "inference/backends/host/host_backend.h"
#include "inference/backends/tiles.h"
#include "inference/core/control.h"
#include "inference/platform/drive_rate.h"
#include "inference/platform/file.h"

namespace dray {
namespace {

constexpr int kIdleReadsInFlight = 4;
constexpr uint64_t kSpaceBytes = kReadBytes + File::kDirectSlack;

}  // namespace

struct WeightReader::Piece {
    const Weight* weight;
    int64_t firstRow;
    int64_t rows;
    std::byte* target;
};

struct WeightReader::Job {
    std::vector<Piece> pieces;
    Urgency urgency;
    bool queued = true;
    size_t begun = 0;
    size_t ended = 0;
    std::exception_ptr error;

    bool isQuiet() const { return !queued && ended == begun; }
};

WeightReader::WeightReader(const Backend& host) : tiles_(host.keepsTiles()), spaces_(kReadsInFlight * kSpaceBytes) {
    try {
        for (int thread = 0; thread < kReadsInFlight; ++thread) {
            threads_.emplace_back(std::bind_front(&WeightReader::serve, this), spaces_.data() + thread * kSpaceBytes);
        }
    } catch (const std::system_error& error) {
        if (threads_.empty()) fail(Fault::OutOfMemory, "Cannot start a thread to read from disk: {}.", error.what());
    }
}

WeightReader::Ticket WeightReader::submit(std::span<const Matrix> matrices, Urgency urgency) {
    auto job = std::make_shared<Job>(Job{.urgency = urgency});
    for (const auto& [weight, index, target] : matrices) {
        const int64_t rows = weight->rowsPerMatrix();
        const int64_t most =
            std::max<int64_t>(1, kReadBytes / (Tiles::kRowUnit * weight->rowBytes())) * Tiles::kRowUnit;
        const int64_t step = roundUp(divideUp(rows, divideUp(rows, most)), Tiles::kRowUnit);
        for (int64_t row = 0; row < rows; row += step) {
            job->pieces.push_back(
                {weight, index * rows + row, std::min(step, rows - row), addressOf(target) + row * weight->rowBytes()});
        }
    }
    const std::scoped_lock lock(mutex_);
    queues_[static_cast<size_t>(urgency)].push_back(job);
    work_.notify_one();
    return job;
}

void WeightReader::hasten(const Ticket& ticket) {
    const std::scoped_lock lock(mutex_);
    if (!ticket->queued) return;
    std::erase(queues_[static_cast<size_t>(ticket->urgency)], ticket);
    ticket->urgency = Urgency::Now;
    queues_[0].push_back(ticket);
    work_.notify_one();
}

bool WeightReader::hasEnded(const Ticket& ticket) const {
    const std::scoped_lock lock(mutex_);
    return ticket->isQuiet();
}

void WeightReader::wait(const Ticket& ticket, const std::stop_token& stop) {
    const Clock::time_point start = Clock::now();
    std::unique_lock lock(mutex_);
    const bool ended = ended_.wait(lock, stop, [&] { return ticket->isQuiet(); });
    use_.secondsWaited += std::chrono::duration<double>(Clock::now() - start).count();
    if (!ended) Control{stop}.throwIfStopped();
    if (ticket->error) std::rethrow_exception(ticket->error);
}

void WeightReader::drop(const Ticket& ticket) {
    const std::scoped_lock lock(mutex_);
    std::erase(queues_[static_cast<size_t>(ticket->urgency)], ticket);
    ticket->queued = false;
}

bool WeightReader::settle(const Ticket& ticket) {
    drop(ticket);
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [&] { return ticket->isQuiet(); });
    return !ticket->error && ticket->ended == ticket->pieces.size();
}

DiskUse WeightReader::use() const {
    const std::scoped_lock lock(mutex_);
    return use_;
}

std::deque<WeightReader::Ticket>* WeightReader::nextQueue() {
    for (std::deque<Ticket>& queue : queues_) {
        if (queue.empty()) continue;
        return queue.front()->urgency != Urgency::Idly || inFlight_ < kIdleReadsInFlight ? &queue : nullptr;
    }
    return nullptr;
}

void WeightReader::clock() {
    const Clock::time_point last = std::exchange(clocked_, Clock::now());
    if (inFlight_ > 0) use_.secondsReading += std::chrono::duration<double>(clocked_ - last).count();
}

// A thread that takes a piece wakes the next, so no more wake than there is work for.
void WeightReader::serve(const std::stop_token& stop, std::byte* space) {
    std::unique_lock lock(mutex_);
    while (work_.wait(lock, stop, [this] { return nextQueue() != nullptr; }) && !stop.stop_requested()) {
        std::deque<Ticket>& queue = *nextQueue();
        const Ticket job = queue.front();
        const Piece& piece = job->pieces[job->begun++];
        job->queued = job->begun < job->pieces.size();
        if (!job->queued) queue.pop_front();
        clock();
        ++inFlight_;
        if (nextQueue() != nullptr) work_.notify_one();

        lock.unlock();
        int64_t bytes = 0;
        std::exception_ptr error;
        try {
            bytes = read(piece, space);
        } catch (...) {
            error = std::current_exception();
        }
        lock.lock();

        clock();
        --inFlight_;
        use_.bytesRead += bytes;
        if (error) job->error = std::move(error);
        ++job->ended;
        if (job->isQuiet()) ended_.notify_all();
    }
}

int64_t WeightReader::read(const Piece& piece, std::byte* space) const {
    const Weight& weight = *piece.weight;
    const uint64_t room = roundUp(piece.rows, Tiles::kRowUnit) * weight.rowBytes() + File::kDirectSlack;
    const Pages larger = room > kSpaceBytes ? Pages(room) : Pages();
    std::byte* rows = weight.readDirectly(piece.firstRow, piece.rows, room > kSpaceBytes ? larger.data() : space);
    const int64_t bytes = piece.rows * weight.rowBytes();
    if (tiles_) {
        Tiles(weight).pack(rows, piece.rows, piece.target);
    } else {
        std::memcpy(piece.target, rows, bytes);
    }
    return bytes;
}

}  // namespace dray
