#pragma once

#include "inference/text/stop_finder.h"
#include "inference/text/tools/syntax.h"

namespace dray {

// Lets an answer's text pass until calls to tools open, and holds back all from there on.
class CallSplitter {
public:
    explicit CallSplitter(const ToolSyntax& syntax) : syntax_(&syntax), opening_({std::string(syntax.opening)}) {}

    std::string add(std::string_view text);
    // Whether a control token that is spelled so may belong to the calls.
    bool awaits(std::string_view marker) const;
    // Gives back what was held, unless calls could be read in it.
    std::string finish(const Json& tools, std::vector<ToolCall>& calls);

private:
    const ToolSyntax* syntax_;
    StopFinder opening_;
    std::string held_;
    bool tooLate_ = false;
};

}  // namespace dray
