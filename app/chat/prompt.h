#pragma once

#include <vector>

#include "app/chat/chat_engine.h"

namespace dray::app {

// What the model is shown of the branch that ends at `last`. Reasoning and empty replies are left out, and the
// messages that then meet are joined, because many templates insist that the roles alternate. A message that was
// refused as too long is left out too, or no later one could be answered.
std::vector<PromptMessage> promptFor(const Conversation& conversation, const Id& last);

std::vector<Attachment> picturesIn(const std::vector<PromptMessage>& prompt);

// For a model that cannot see: a note takes each picture's place, so that it does not make one up.
void withholdPictures(std::vector<PromptMessage>& prompt);

// Why `model` must not answer `question`, which ends a prompt that has `pictures`. Earlier ones it need not see.
std::optional<Failure> obstacleTo(const Message& question, std::span<const Attachment> pictures,
                                  const LoadedModel& model);

}  // namespace dray::app
