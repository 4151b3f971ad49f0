#include "inference/backends/vulkan/driver/submissions.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "inference/backends/vulkan/counters.h"
#include "inference/backends/vulkan/driver/transfers.h"
#include "inference/core/units.h"

namespace dray::vulkan {
namespace {

constexpr int64_t kCacheLine = 64;

}  // namespace

Submissions::Submissions(const Context& context, uint64_t stagingBytes)
    : context_(context),
      staging_(context, stagingBytes, Use::Staging),
      timeline_(context, context.computeQueue()),
      pool_(context, context.computeQueue()) {}

void Submissions::add(VkCommandBuffer commands, double macs, std::shared_ptr<const void> owner) {
    closeCopies();
    pending_.owners.push_back(std::move(owner));
    pending_.commands.push_back(commands);
    pending_.macs += macs;
}

bool Submissions::holds(const void* owner) const {
    const auto isIn = [&](const Submission& submission) {
        return std::ranges::any_of(submission.owners, [&](const auto& held) { return held.get() == owner; });
    };
    return isIn(pending_) || std::ranges::any_of(running_, isIn);
}

void Submissions::write(const Slice& target, std::span<const std::byte> bytes) {
    const Slice staged = stage(bytes.size());
    std::memcpy(staging_.mapped() + staged.offset, bytes.data(), bytes.size());
    copy(staged, target);
}

void Submissions::read(const Slice& source, std::span<std::byte> bytes) {
    const Slice staged = stage(bytes.size());
    copy(source, staged);
    copiesRead_ = true;
    pending_.reads.emplace_back(staging_.mapped() + staged.offset, bytes);
}

uint64_t Submissions::submit() {
    closeCopies();
    if (pending_.commands.empty()) return timeline_.submitted();
    const auto& faults = context_.info().switches.faults;
    if (faults && --faults->submitsLeft == 0) context_.check(VK_ERROR_DEVICE_LOST, "taking work");
    pending_.number = timeline_.submit(pending_.commands);
    running_.push_back(std::exchange(pending_, {}));
    ++counters().submits;
    return timeline_.submitted();
}

void Submissions::wait(uint64_t number) {
    timeline_.wait(number);
    retire(number);
}

Slice Submissions::stage(uint64_t bytes) {
    const uint64_t capacity = staging_.bytes();
    // The device empties one half while the other is filled.
    if (pending_.stagedBytes >= capacity / 2) submit();
    const auto length = static_cast<uint64_t>(roundUp(static_cast<int64_t>(bytes), kCacheLine));
    const uint64_t skipped = stagingHead_ + length > capacity ? capacity - stagingHead_ : 0;
    while (stagingUsed_ + skipped + length > capacity) {
        if (running_.empty()) submit();
        wait(running_.front().number);
    }
    const uint64_t start = (stagingHead_ + skipped) % capacity;
    stagingHead_ = (start + length) % capacity;
    stagingUsed_ += skipped + length;
    pending_.stagedBytes += skipped + length;
    return {&staging_, start, bytes};
}

void Submissions::copy(const Slice& source, const Slice& target) {
    // No part of the staging is used twice at once, so it counts as empty.
    const auto rangeOf = [&](const Slice& slice) {
        return slice.block == &staging_ ? Range{} : Range{slice.address(), slice.bytes};
    };
    const Range from = rangeOf(source);
    const Range to = rangeOf(target);
    if (copies_ == VK_NULL_HANDLE) {
        if (idle_.empty()) idle_.push_back(pool_.add());
        context_.begin(idle_.back(), VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        copies_ = idle_.back();
        idle_.pop_back();
        pending_.borrowed.push_back(copies_);
        pending_.commands.push_back(copies_);
        context_.barrier(copies_, kShadersAndCopies, kCopies);
        copied_ = {};
    } else if (copied_.blocks({&from, 1}, {&to, 1})) {
        context_.barrier(copies_, kCopies, kCopies);
        copied_ = {};
    }
    copied_.add({&from, 1}, {&to, 1});
    recordCopy(context_, copies_, source, target);
}

void Submissions::closeCopies() {
    if (copies_ == VK_NULL_HANDLE) return;
    if (std::exchange(copiesRead_, false)) context_.barrier(copies_, kCopies, kHost);
    context_.end(std::exchange(copies_, VK_NULL_HANDLE));
}

void Submissions::retire(uint64_t number) {
    for (; !running_.empty() && running_.front().number <= number; running_.pop_front()) {
        const Submission& done = running_.front();
        for (const auto& [staged, bytes] : done.reads) {
            std::memcpy(bytes.data(), staged, bytes.size());
            spoilIfAsked(context_.info(), bytes);
        }
        stagingUsed_ -= done.stagedBytes;
        idle_.insert(idle_.end(), done.borrowed.begin(), done.borrowed.end());
    }
}

}  // namespace dray::vulkan
