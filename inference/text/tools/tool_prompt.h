#pragma once

#include "inference/text/picture_prompt.h"
#include "inference/text/tools/syntax.h"

// Tools in a prompt. Variables have them as OpenAI's interface does, but with objects for arguments: each tool is
// {"function": {"name", "description", "parameters"}}, and each call {"id", "function": {"name", "arguments"}}.
namespace dray {

// What a chat template does with tools, as trying it shows.
struct ToolHabits {
    // Throws Fault::Unsupported if the template writes calls in a way that Dray cannot read.
    ToolHabits(std::string_view templateSource, const Render& render);

    const ToolSyntax* syntax = nullptr;
    bool showsTools = false;
    bool showsCalls = false;
    bool showsResults = false;
    bool needsArgumentsAsText = false;
    bool needsNullContent = false;
};

bool offersTools(const Json& variables);
// Or has calls or their results in its messages.
bool involvesTools(const Json& variables);

// What the template leaves out is written into the messages.
PromptText renderWithTools(Json variables, const ToolHabits& habits, const Render& render);

}  // namespace dray
