#include "ui/markdown/stream.h"

namespace dray::markdown {
namespace {

// "[label]: address" makes links anywhere in a document, even above it.
bool mayDefineLinks(std::string_view source) {
    for (size_t end = source.find("]:"), from = 0; end != std::string_view::npos; end = source.find("]:", end + 2)) {
        const size_t start = source.substr(from, end - from).rfind('[');
        if (start != std::string_view::npos) {
            const char before = from + start == 0 ? '\n' : source[from + start - 1];
            if (std::string_view("\r\n\t >\\").find(before) != std::string_view::npos) return true;
        }
        from = end;
    }
    return false;
}

// After a blank line, such a line closes every list and quote.
bool startsAfresh(std::string_view line) {
    return line.starts_with("**") || (!line.empty() && line.substr(0, 1).find_first_of(" \t\r\n-+*0123456789") != 0);
}

}  // namespace

QList<Block> Stream::parse(std::string_view source) {
    const bool whole = mayDefineLinks(source);
    if (whole || !source.starts_with(settled_)) *this = {};
    if (!whole) settle(source);
    return blocks_ + markdown::parse(source.substr(settled_.size()));
}

void Stream::settle(std::string_view source) {
    size_t end = source.size();
    do {
        const size_t blank = source.substr(0, end - 1).rfind("\n\n");
        if (blank == std::string_view::npos || blank + 2 <= tried_) return;
        end = blank + 2;
    } while (!startsAfresh(source.substr(end)));
    tried_ = end;

    // Only the parser knows whether a fence is open there, so it is shown a word in that line's place.
    const std::string head(source.substr(settled_.size(), end - settled_.size()));
    QList<Block> blocks = markdown::parse(head + "word");
    if (blocks.takeLast() != Block{.spans = {{"word"}}}) return;
    blocks_ += blocks;
    settled_ += head;
}

}  // namespace dray::markdown
