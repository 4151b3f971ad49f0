#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "app/history/conversation.h"
#include "inference/vision/sight.h"

namespace dray::app {

// How a model sees, or why it does not.
struct Vision {
    static constexpr int kLeastRoom = 32;  // tokens for the pictures' markers, a question and the start of an answer

    static constexpr const char* kElsewhere = "remote";

    std::filesystem::path projector;  // that a GGUF model is given, even if it is of no use
    std::string blindness;            // as Model::blindness; it may be empty if the model simply has no encoder
    // As Sight has them.
    std::function<PictureLayout(Size, Detail)> layout;
    std::string fingerprint;
    int width = 0;

    static Vision through(const Sight& sight, const std::filesystem::path& projector) {
        return {projector, "", std::bind_front(&Sight::layout, sight), sight.fingerprint(), sight.width()};
    }

    bool sees() const { return layout != nullptr; }

    // A remote engine is sent the pictures themselves.
    bool isElsewhere() const { return fingerprint == kElsewhere; }

    // In tokens.
    int cost(std::span<const Attachment> pictures) const {
        int tokens = 0;
        for (const Attachment& picture : pictures) tokens += layout(picture.size, picture.detail).rows();
        return tokens;
    }

    bool fits(std::span<const Attachment> pictures, int tokens) const { return cost(pictures) + kLeastRoom <= tokens; }

    // The most detail that they can keep and still fit.
    std::optional<Detail> detailToFit(std::vector<Attachment> pictures, int tokens) const {
        for (const Detail most : {Detail::Full, Detail::Medium, Detail::Low}) {
            for (Attachment& picture : pictures) picture.detail = std::min(picture.detail, most);
            if (fits(pictures, tokens)) return most;
        }
        return std::nullopt;
    }
};

}  // namespace dray::app
