#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dray {

// Rendered text that remembers where each stretch came from. Only the template's own may become control tokens.
struct PromptText {
    enum class Origin { Template, Message };
    struct Piece {
        std::string text;
        Origin origin;
    };
    std::vector<Piece> pieces;  // none is empty, and neighbours differ in origin

    void append(std::string_view text, Origin origin) {
        if (text.empty()) return;
        if (pieces.empty() || pieces.back().origin != origin) pieces.push_back({"", origin});
        pieces.back().text += text;
    }

    // What the template wrote after the last of the messages' text.
    std::string_view templateEnding() const {
        return pieces.empty() || pieces.back().origin != Origin::Template ? std::string_view() : pieces.back().text;
    }

    std::string joined() const {
        std::string text;
        for (const Piece& piece : pieces) text += piece.text;
        return text;
    }
};

}  // namespace dray
