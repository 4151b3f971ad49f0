#pragma once

#include <memory>

#include "app/chat/vision.h"
#include "app/history/attachments.h"
#include "inference/core/units.h"

namespace dray::app {

// What encoders made of pictures, kept with the pictures. Past its size, those longest unused go. Calls block.
class EncodingCache {
public:
    explicit EncodingCache(Attachments attachments, uint64_t mostBytes = 2 * kGiB)
        : attachments_(std::move(attachments)), mostBytes_(mostBytes) {}

    // Null if there is none of the right length.
    std::shared_ptr<const EncodedPicture> find(const Attachment& picture, const Vision& vision) const;
    // Does nothing if the disk refuses.
    void keep(const Attachment& picture, const Vision& vision, const EncodedPicture& encoded) const;

private:
    std::filesystem::path fileFor(const Attachment& picture, const Vision& vision) const;
    void makeRoom(uint64_t bytes) const;

    Attachments attachments_;
    uint64_t mostBytes_;
};

}  // namespace dray::app
