#pragma once

#include <memory>
#include <string>

#include "app/chat/prompter.h"
#include "app/chat/vision.h"
#include "inference/runtime/model.h"

namespace dray::app {

struct LoadedModel {
    ModelSummary summary;
    Plan plan;
    Vision vision;
    std::shared_ptr<const Prompter> prompter;
};

// Whatever answers conversations. Calls block and throw Error; make them from one thread.
class ChatEngine {
public:
    virtual ~ChatEngine() = default;

    // Makes this the model that answers, in place of any other. For a local engine `model` is a path.
    virtual LoadedModel load(const std::string& model, const LoadSettings& settings, const Control& control) = 0;
    virtual void unload() = 0;

    // Only for a model that sees. A stop throws Fault::Stopped.
    virtual EncodedPicture encode(const Picture& picture, Detail detail, const Control& control) = 0;
    // A stop is no error: it gives StopReason::Stopped and what there was.
    virtual Generation reply(const ChatRequest& request, const ReplySink& sink, const Control& control) = 0;
    // Does what it can for a request that will have these messages, and then the user's.
    virtual void prepare(const ChatRequest& /*request*/, const Control& /*control*/) {}
};

}  // namespace dray::app
