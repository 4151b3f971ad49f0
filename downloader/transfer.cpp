#include "downloader/transfer.h"

#include "downloader/exchange.h"
#include "downloader/refusal.h"

namespace dray::hub {
namespace {

constexpr uint64_t kLeastRangeBytes = 2 << 20;
constexpr size_t kWriteBytes = 512 << 10;
// Under a speed limit, more connections would only lie idle until the server dropped them.
constexpr uint64_t kSpeedPerConnection = 4 << 20;
constexpr int kMaxRefusedLinks = 3;

size_t connectionsOf(const Environment& environment) { return std::clamp(environment.connections, 1, 16); }

bool refusesLink(const Response& response) {
    const long status = response.status;
    return !response.fromHub && status >= 400 && status < 500 && status != 408 && status != 429;
}

}  // namespace

Transfer::Transfer(const Environment& environment, Client& client, Monitor& monitor, SpeedLimit& limit,
                   PartialBlob& blob, const std::string& commit, const RepositoryFile& file)
    : environment_(environment),
      client_(client),
      monitor_(monitor),
      limit_(limit),
      blob_(blob),
      file_(file),
      url_(client.urlOf(commit, file)),
      rangeBytes_(
          std::min(std::max(file.size / connectionsOf(environment) + 1, kLeastRangeBytes), environment.rangeBytes)) {}

void Transfer::run() {
    while (blob_.held().prefix() < file_.size) {
        blob_.tend();
        startRanges();
        client_.http().advance();
        for (Range& range : ranges_) write(range);
        for (auto range = ranges_.begin(); range != ranges_.end();) {
            const bool finished = range->exchange->isFinished();
            if (finished) conclude(*range);
            range = finished ? ranges_.erase(range) : std::next(range);
        }
    }
}

bool Transfer::mayStartRange() const {
    if (Clock::now() < retryAt_ || ranges_.size() >= connectionsOf(environment_)) return false;
    if (!parallel_ && std::ranges::count(ranges_, round_, &Range::round) > 0) return false;
    const uint64_t limit = limit_.bytesPerSecond();
    return limit == 0 || ranges_.size() <= limit / kSpeedPerConnection;
}

void Transfer::startRanges() {
    // Staying this near to the hash keeps its reads in the system's cache, and leaves it little to do at the end.
    const uint64_t horizon = blob_.hashed() + 2 * connectionsOf(environment_) * environment_.rangeBytes;
    while (mayStartRange()) {
        Extents claimed = blob_.held();
        for (const Range& range : ranges_) claimed.add(range.extent);
        const Extent gap = claimed.firstGap({0, file_.size});
        if (gap.empty()) return;
        if (gap.begin >= horizon) {
            if (ranges_.empty()) monitor_.setDelay(kChecking);
            return;
        }
        const Extent extent{gap.begin, std::min(gap.end, gap.begin + rangeBytes_)};
        Range& range = ranges_.emplace_back(Range{.extent = extent, .reusesLink = !link_.empty(), .round = round_});
        const auto sink = [this, &range](const Response& response, uint64_t offset, std::string_view bytes) {
            take(range, response, offset, bytes);
        };
        range.exchange = client_.http().start(client_.requestFor(range.reusesLink ? link_ : url_, file_, extent, sink));
    }
}

void Transfer::take(Range& range, const Response& response, uint64_t offset, std::string_view bytes) {
    const bool whole = response.status != 206;
    if (whole) range.extent = {0, file_.size};
    if (!parallel_ && !whole && range.round == round_) {
        parallel_ = true;
        link_ = response.fromHub ? "" : response.url;
    }
    if (range.unwritten.empty()) range.unwrittenAt = offset;
    range.unwritten += bytes;
    const bool limited = limit_.bytesPerSecond() > 0;
    if (!limited && range.unwritten.size() < kWriteBytes) return;
    write(range);
    monitor_.tick();  // libcurl keeps reading for as long as the network is ahead of the disk
    if (limited) limit_.admit(bytes.size(), monitor_);
}

void Transfer::write(Range& range) {
    if (range.unwritten.empty()) return;
    const uint64_t added = blob_.write(range.unwrittenAt, range.unwritten);
    range.unwritten.clear();
    if (added == 0) return;
    range.brought = true;
    refusedLinks_ = 0;
    client_.retries().noteSuccess();
    monitor_.advance(added);
}

void Transfer::conclude(const Range& range) {
    try {
        const Response& response = range.exchange->response();
        if (refusesLink(response) && range.reusesLink) {
            // It has expired. The next range asks the Hub for another, at once.
            if (range.round == round_) forgetLink();
            return;
        }
        if (refusesLink(response) && ++refusedLinks_ == kMaxRefusedLinks) {
            fail(Failure::BadReply,
                 "The Hub's file server refuses to give {} ({}). Check this computer's clock and any proxy.",
                 file_.path, describeAnswer(response));
        }
        client_.requireSuccess(response);
        if (!range.brought && !blob_.held().firstGap(range.extent).empty()) {
            fail(Failure::Passing, "The server sent none of {}.", file_.path);
        }
    } catch (const Error& error) {
        if (range.round != round_ && isPassing(error.failure())) return;
        forgetLink();
        retryAt_ = client_.retries().schedule(error);
    }
}

// Ranges that are under way go on. Once the next has found the file again, others may join it.
void Transfer::forgetLink() {
    link_.clear();
    parallel_ = false;
    ++round_;
}

}  // namespace dray::hub
