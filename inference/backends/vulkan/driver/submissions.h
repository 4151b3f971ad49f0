#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "inference/backends/vulkan/dispatch.h"
#include "inference/backends/vulkan/driver/block.h"
#include "inference/backends/vulkan/driver/commands.h"

namespace dray::vulkan {

// Gathers a Stream's commands and copies into submissions, and keeps what each needs until it has run.
class Submissions {
public:
    Submissions(const Context& context, uint64_t stagingBytes);
    ~Submissions() { timeline_.drain(); }

    // The commands must begin with a barrier, or go on from the last.
    void add(VkCommandBuffer commands, double macs, std::shared_ptr<const void> owner);
    bool holds(const void* owner) const;
    double pendingMacs() const { return pending_.macs; }

    uint64_t largestPiece() const { return staging_.bytes() / 4; }  // of a write or a read
    void write(const Slice& target, std::span<const std::byte> bytes);
    void copy(const Slice& source, const Slice& target);
    void read(const Slice& source, std::span<std::byte> bytes);

    // The number to wait for, for everything so far.
    uint64_t submit();
    void wait(uint64_t number);

private:
    struct Submission {
        uint64_t number = 0;
        double macs = 0;
        uint64_t stagedBytes = 0;
        std::vector<VkCommandBuffer> commands;
        std::vector<VkCommandBuffer> borrowed;
        std::vector<std::shared_ptr<const void>> owners;
        std::vector<std::pair<const std::byte*, std::span<std::byte>>> reads;
    };

    Slice stage(uint64_t bytes);
    void closeCopies();
    void retire(uint64_t number);

    const Context& context_;
    Block staging_;  // a ring
    uint64_t stagingHead_ = 0;
    uint64_t stagingUsed_ = 0;
    Timeline timeline_;
    CommandPool pool_;
    std::vector<VkCommandBuffer> idle_;
    VkCommandBuffer copies_ = VK_NULL_HANDLE;  // being recorded
    bool copiesRead_ = false;
    Footprint copied_;
    Submission pending_;
    std::deque<Submission> running_;
};

}  // namespace dray::vulkan
