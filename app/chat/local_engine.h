#pragma once

#include <memory>

#include "app/chat/chat_engine.h"
#include "inference/runtime/sequence.h"

namespace dray::app {

// Dray's own engine. It keeps the model's state between turns, so a turn costs only its new tokens, and on
// disk, so that one in a reopened conversation does too.
class LocalEngine : public ChatEngine {
public:
    // Frees the old model first, so that the new one is planned with its memory.
    LoadedModel load(const std::string& model, const LoadSettings& settings, const Control& control) override;
    void unload() override;
    EncodedPicture encode(const Picture& picture, Detail detail, const Control& control) override;
    Generation reply(const ChatRequest& request, const ReplySink& sink, const Control& control) override;
    void prepare(const ChatRequest& request, const Control& control) override;

    // The loaded model's state, and through it the model. Throws Error if none is loaded.
    Sequence& sequence();

private:
    void recall(const ChatRequest& request, const Control& control);
    void keep(const ChatRequest& request);

    std::unique_ptr<Sequence> sequence_;
    Id held_;                     // the conversation whose state is newer here than on disk
    double promptPerSecond_ = 0;  // the best so far
};

}  // namespace dray::app
