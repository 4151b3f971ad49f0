#pragma once

#include "inference/text/tools/syntax.h"

namespace dray {

// The whole calls in a reply's text, from their opening on. It forgives white space and markers that are left out.
// `tools` say where a name ends, and which tagged values are strings. A tool that they lack is reported too, so that
// the caller can tell the model, unless the syntax has no marker of its own.
std::vector<ToolCall> readCalls(const ToolSyntax& syntax, std::string_view text, const Json& tools);

}  // namespace dray
