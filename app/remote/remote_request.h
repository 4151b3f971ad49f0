#pragma once

#include "app/chat/prompter.h"
#include "app/history/attachments.h"

// What a remote engine is sent. It applies the chat template itself.
namespace dray::remote {

// Without `attachments`, pictures have no data.
Json bodyFor(const app::ChatRequest& request, const std::string& model, const app::Attachments* attachments);

// The size that a picture is sent at, with a guess at its cost.
PictureLayout layoutOfSent(Size size, Detail detail);

// Its counts are guesses, as the tokenizer is elsewhere.
std::shared_ptr<const app::Prompter> prompterFor(const std::string& model);

}  // namespace dray::remote
