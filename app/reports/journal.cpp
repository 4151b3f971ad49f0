#include "app/reports/journal.h"

#include <QElapsedTimer>
#include <QTime>

#include "inference/core/units.h"

namespace dray::app {
namespace {

constexpr size_t kMostLines = 200;

// A message is kept only if it is of a kind that cannot quote the conversation, as a chat template's can.
std::string causeOf(const std::exception& exception) {
    const auto* error = dynamic_cast<const Error*>(&exception);
    if (error == nullptr) return dynamic_cast<const std::bad_alloc*>(&exception) ? "out of memory" : "internal error";
    switch (error->fault()) {
        case Fault::DeviceLost:
        case Fault::OutOfMemory:
        case Fault::ContextFull:
        case Fault::Numerical: return error->what();
        case Fault::BadTemplate:
            return "the chat template refused it (the message may quote the chat, and is left out)";
        default: return fmt::format("fault {} (the message may quote the chat, and is left out)", int(error->fault()));
    }
}

class JournalledEngine : public ChatEngine {
public:
    JournalledEngine(std::unique_ptr<ChatEngine> engine, Journal& journal)
        : engine_(std::move(engine)), journal_(journal) {}

    LoadedModel load(const std::string& model, const LoadSettings& settings, const Control& control) override {
        journal_.add("loading " + model);
        QElapsedTimer clock;
        clock.start();
        LoadedModel loaded = engine_->load(model, settings, control);
        holdsModel_ = true;
        const Plan& plan = loaded.plan;
        std::string places = describeBytes(plan.ramBytes) + " in RAM";
        for (const GpuPlan& gpu : plan.gpus) places += fmt::format(", {} on {}", describeBytes(gpu.bytes), gpu.id);
        journal_.add(fmt::format("loaded in {:.1f} s: context {}, {} of {} layers on GPUs, {}",
                                 static_cast<double>(clock.elapsed()) / 1000, plan.context, plan.gpuLayers, plan.layers,
                                 places));
        for (const std::string& note : plan.notes) journal_.add("note: " + note);
        return loaded;
    }

    void unload() override {
        engine_->unload();
        if (std::exchange(holdsModel_, false)) journal_.add("unloaded");
    }

    EncodedPicture encode(const Picture& picture, Detail detail, const Control& control) override {
        QElapsedTimer clock;
        clock.start();
        EncodedPicture encoded = engine_->encode(picture, detail, control);
        journal_.add(fmt::format("picture: encoded {} tokens in {:.1f} s", encoded.layout.rows(),
                                 static_cast<double>(clock.elapsed()) / 1000));
        return encoded;
    }

    Generation reply(const ChatRequest& request, const ReplySink& sink, const Control& control) override {
        try {
            Generation generation = engine_->reply(request, sink, control);
            journal_.add(fmt::format("reply: read {} tokens ({} reused) at {:.1f}/s, wrote {} at {:.1f}/s",
                                     generation.promptTokens, generation.reusedTokens, generation.promptPerSecond(),
                                     generation.tokens.size(), generation.generatedPerSecond()));
            return generation;
        } catch (const std::exception& exception) {
            journal_.add("reply failed: " + causeOf(exception));
            throw;
        }
    }

    void prepare(const ChatRequest& request, const Control& control) override { engine_->prepare(request, control); }

private:
    std::unique_ptr<ChatEngine> engine_;
    Journal& journal_;
    bool holdsModel_ = false;
};

}  // namespace

void Journal::add(const std::string& line) {
    const std::lock_guard lock(mutex_);
    lines_.push_back(fmt::format("{}  {}\n", QTime::currentTime().toString(Qt::ISODate).toStdString(), line));
    if (lines_.size() > kMostLines) lines_.pop_front();
}

std::string Journal::text() const {
    const std::lock_guard lock(mutex_);
    std::string text;
    for (const std::string& line : lines_) text += line;
    return text;
}

std::unique_ptr<ChatEngine> withJournal(std::unique_ptr<ChatEngine> engine, Journal& journal) {
    return std::make_unique<JournalledEngine>(std::move(engine), journal);
}

}  // namespace dray::app
