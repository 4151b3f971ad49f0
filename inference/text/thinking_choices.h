#pragma once

#include <vector>

#include "inference/core/json.h"
#include "inference/text/thinking.h"

// Thinking is set through the chat template's variables, of which most templates know only some, or none.
namespace dray {

class TextModel;

void setThinking(Json& variables, Thinking thinking);

// Those that make a difference to this model's prompt, from the least. Empty if none does.
std::vector<Thinking> thinkingChoicesOf(const TextModel& model);

}  // namespace dray
