#include "inference/text/tools/call_splitter.h"

#include "inference/text/tools/call_reader.h"
#include "inference/text/unicode.h"

namespace dray {

std::string CallSplitter::add(std::string_view text) {
    if (tooLate_) return std::string(text);
    if (opening_.found()) {
        held_ += text;
        return {};
    }
    const std::string before = opening_.add(text);
    if (opening_.found()) held_ = std::string(syntax_->opening) + opening_.takeRest();
    tooLate_ = syntax_->onlyAtStart && !withoutLeadingSpace(before).empty();
    return tooLate_ ? before + std::exchange(held_, {}) + opening_.takeRest() : before;
}

bool CallSplitter::awaits(std::string_view marker) const {
    return !syntax_->onlyAtStart && (opening_.found() || syntax_->opening.find(marker) != std::string_view::npos);
}

std::string CallSplitter::finish(const Json& tools, std::vector<ToolCall>& calls) {
    calls = readCalls(*syntax_, held_, tools);
    return calls.empty() ? held_ + opening_.takeRest() : "";
}

}  // namespace dray
