#include "app/chat/local_engine.h"

#include <nlohmann/json.hpp>

#include "app/chat/local_prompter.h"
#include "inference/runtime/encoder.h"

namespace dray::app {

LoadedModel LocalEngine::load(const std::string& model, const LoadSettings& settings, const Control& control) {
    unload();
    sequence_ = std::make_unique<Sequence>(Model::load(model, settings, control));
    const Model& loaded = sequence_->model();
    return {loaded.summary(), loaded.plan(),
            loaded.encoder() != nullptr ? Vision::through(loaded.encoder()->sight(), settings.projector)
                                        : Vision{settings.projector, loaded.blindness()},
            prompterOf(loaded.text())};
}

void LocalEngine::unload() { sequence_.reset(); }

EncodedPicture LocalEngine::encode(const Picture& picture, Detail detail, const Control& control) {
    const Model& model = sequence().model();
    if (model.encoder() == nullptr) throw Error(Fault::BadRequest, model.blindness());
    return model.encoder()->encode(picture, detail, control);
}

Generation LocalEngine::reply(const ChatRequest& request, const ReplySink& sink, const Control& control) {
    return generateReply(sequence(), variablesOf(request), request.settings, sink, control);
}

Sequence& LocalEngine::sequence() {
    if (!sequence_) fail(Fault::BadRequest, "No model is loaded. Choose one first.");
    return *sequence_;
}

}  // namespace dray::app
