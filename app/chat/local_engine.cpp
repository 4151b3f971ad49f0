#include "app/chat/local_engine.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/chat/local_prompter.h"
#include "inference/core/units.h"
#include "inference/runtime/encoder.h"

namespace dray::app {

LoadedModel LocalEngine::load(const std::string& model, const LoadSettings& settings, const Control& control) {
    unload();
    sequence_ = std::make_unique<Sequence>(Model::load(model, settings, control));
    const Model& loaded = sequence_->model();
    promptPerSecond_ = loaded.plan().generatedPerSecond;
    return {loaded.summary(), loaded.plan(),
            loaded.encoder() != nullptr ? Vision::through(loaded.encoder()->sight(), settings.projector)
                                        : Vision{settings.projector, loaded.blindness()},
            prompterOf(loaded.text())};
}

void LocalEngine::unload() {
    sequence_.reset();
    held_.clear();
}

EncodedPicture LocalEngine::encode(const Picture& picture, Detail detail, const Control& control) {
    const Model& model = sequence().model();
    if (model.encoder() == nullptr) throw Error(Fault::BadRequest, model.blindness());
    return model.encoder()->encode(picture, detail, control);
}

Generation LocalEngine::reply(const ChatRequest& request, const ReplySink& sink, const Control& control) {
    recall(request, control);
    Generation generation = request.plainText
                                ? continueText(sequence(), *request.plainText, request.settings, sink, control)
                                : generateReply(sequence(), variablesOf(request), request.settings, sink, control);
    promptPerSecond_ = std::max(promptPerSecond_, generation.promptPerSecond());
    if (!request.forTitle) keep(request);
    return generation;
}

// Pictures are encoded for a turn, so a conversation that has some is only brought from disk.
void LocalEngine::prepare(const ChatRequest& request, const Control& control) {
    recall(request, control);
    const auto hasPictures = [](const PromptMessage& message) { return !message.pictures.empty(); };
    if (std::ranges::any_of(request.messages, hasPictures)) return;
    readAhead(sequence(), variablesOf(request), request.settings, control);
    keep(request);
}

void LocalEngine::recall(const ChatRequest& request, const Control& control) {
    if (request.keeping && request.keeping->conversation == held_) return;
    held_.clear();
    if (!request.keeping) return;
    const StateKeeping& keeping = *request.keeping;
    sequence().restore(keeping.states.use(keeping.conversation, sequence().fingerprint()), control.stop);
    if (!control.stop.stop_requested()) held_ = keeping.conversation;
}

// A GPU computes a large state about as fast as a drive writes it, and then the drive is spared.
void LocalEngine::keep(const ChatRequest& request) {
    constexpr double kMostBytesPerSecond = 64 * kMiB;
    if (!request.keeping || held_.empty()) return;
    const auto& [states, conversation, limit, leastSeconds] = *request.keeping;
    const uint64_t bytes = sequence_->savedBytes();
    const double seconds = static_cast<double>(sequence_->tokens().size()) / promptPerSecond_;
    if (limit == 0 || seconds < leastSeconds * std::max(1.0, static_cast<double>(bytes) / kMostBytesPerSecond)) return;
    const std::filesystem::path file = states.use(conversation, sequence_->fingerprint());
    try {
        sequence_->save(file, states.makeRoom(file, bytes, limit));
    } catch (const Error& error) {
        if (error.fault() == Fault::DeviceLost) throw;  // any other costs only time, later
    }
}

Sequence& LocalEngine::sequence() {
    if (!sequence_) fail(Fault::BadRequest, "No model is loaded. Choose one first.");
    return *sequence_;
}

}  // namespace dray::app
