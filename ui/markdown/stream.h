#pragma once

#include <string>
#include <string_view>

#include "ui/markdown/markdown.h"

namespace dray::markdown {

// Gives what `parse` gives, but of a text that has grown since the last call it reads only the unfinished end.
class Stream {
public:
    QList<Block> parse(std::string_view source);

    size_t settledBytes() const { return settled_.size(); }

private:
    void settle(std::string_view source);

    std::string settled_;  // the start of the text, which nothing that follows can change
    QList<Block> blocks_;  // of that
    size_t tried_ = 0;     // the last place that was tried as its end
};

}  // namespace dray::markdown
