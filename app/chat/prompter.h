#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/history/conversation.h"
#include "app/history/saved_states.h"
#include "inference/runtime/generate.h"
#include "inference/text/thinking.h"

namespace dray::app {

struct PromptMessage {
    Role role = Role::User;
    std::string text;
    std::vector<Attachment> pictures;  // before the text; GenerationSettings::pictures has their encodings

    bool operator==(const PromptMessage&) const = default;
};

// Where an engine may keep what it computes of a conversation.
struct StateKeeping {
    SavedStates states;
    Id conversation;
    uint64_t limit = 0;
    double leastSeconds = 1;  // what is quicker to compute again is not kept
};

struct ChatRequest {
    std::vector<PromptMessage> messages;  // the whole conversation, every time
    GenerationSettings settings;
    Thinking thinking = Thinking::Default;
    bool forTitle = false;
    std::optional<StateKeeping> keeping;
    // Another program gives one of these in place of `messages`: the chat template's variables, or text to continue.
    std::shared_ptr<const Json> variables;
    std::optional<std::string> plainText;
};

struct PromptTraits {
    std::string chatTemplate;        // the model's own
    std::vector<Thinking> thinking;  // the choices that the template in use has
    SamplingSettings sampling;       // every value that holds when none is set
};

// What a model makes of a request, without its weights. Calls block and throw Error, and may come from any thread.
class Prompter {
public:
    virtual ~Prompter() = default;

    virtual std::string text(const ChatRequest& request) const = 0;
    // In tokens, without the pictures' rows.
    virtual int64_t count(const ChatRequest& request) const = 0;
    virtual PromptTraits traits(const std::optional<std::string>& chatTemplate) const = 0;
};

}  // namespace dray::app
