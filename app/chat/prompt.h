#pragma once

#include <vector>

#include "app/chat/chat_engine.h"

namespace dray::app {

// What a model may be shown of a branch. It is a copy, so any thread may have it.
struct Thread {
    // Of the branch that ends at `last`. Deleted messages and empty replies are left out. So is a message that was
    // refused as too long, or no later one could be answered.
    Thread(const Conversation& conversation, const Id& last, std::optional<std::string> ownTemplate);

    // For the messages from `first` on, after the system prompt. Reasoning is left out, and messages of one role that
    // meet are joined, because many templates insist that the roles alternate.
    ChatRequest request(size_t first = 0) const;
    // Zero if there is no such message.
    size_t indexOf(const Id& message) const;

    std::vector<Message> messages;
    ReplySettings settings;
    std::optional<std::string> chatTemplate;
    size_t firstSeen = 0;  // by the latest reply, if old turns are being left out
};

// With the pictures' rows.
int64_t tokensOf(ChatRequest request, const Prompter& prompter, const Vision& vision);

// The first of the thread's messages to show so that a reply has room, beside the `begun` tokens that it has. Leaving
// out turns makes the model read all the others anew, so it is done seldom and by much. It blocks.
size_t firstThatFits(const Thread& thread, const LoadedModel& model, int64_t begun, const std::stop_token& stop);

std::vector<Attachment> picturesIn(const std::vector<PromptMessage>& prompt);

// For a model that cannot see: a note takes each picture's place, so that it does not make one up.
void withholdPictures(std::vector<PromptMessage>& prompt);

// Why `model` must not answer `question`, which ends a prompt that has `pictures`. Earlier ones it need not see.
std::optional<Failure> obstacleTo(const Message& question, std::span<const Attachment> pictures,
                                  const LoadedModel& model);

}  // namespace dray::app
