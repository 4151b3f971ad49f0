#pragma once

#include "inference/backends/cuda/module.h"
#include "inference/core/error.h"

namespace dray::cuda {

// It keeps its card open.
class CardBuffer final : public Buffer {
public:
    CardBuffer(std::shared_ptr<Card> card, uint64_t bytes)
        : card_(std::move(card)), bytes_(bytes), start_(bytes > 0 ? card_->allocate(bytes) : 0) {}
    ~CardBuffer() override {
        if (start_ != 0) card_->release(start_);
    }
    CardBuffer(const CardBuffer&) = delete;
    CardBuffer& operator=(const CardBuffer&) = delete;

    static Address startOf(const Buffer& buffer) { return static_cast<const CardBuffer&>(buffer).start_; }

    uint64_t bytes() const { return bytes_; }
    // Throws unless so many bytes from there on are inside it.
    Address at(uint64_t offset, uint64_t bytes) const {
        if (offset > bytes_ || bytes > bytes_ - offset) {
            fail(Fault::BadRequest, "A copy of {} bytes at {} overruns a card's buffer of {}. Please report this.",
                 bytes, offset, bytes_);
        }
        return start_ + offset;
    }

    void write(uint64_t offset, std::span<const std::byte> bytes) override {
        card_->write(at(offset, bytes.size()), bytes);
    }
    void read(uint64_t offset, std::span<std::byte> bytes) const override {
        card_->read(at(offset, bytes.size()), bytes);
    }

private:
    std::shared_ptr<Card> card_;
    uint64_t bytes_;
    Address start_;
};

}  // namespace dray::cuda
