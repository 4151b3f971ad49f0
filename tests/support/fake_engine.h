#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <limits>
#include <mutex>
#include <optional>
#include <thread>

#include "app/chat/chat_engine.h"

namespace dray::test {

// What a FakeEngine is to do, and what it was asked. A test changes it while the engine runs.
class Script {
public:
    std::atomic<bool> holdLoading = false;
    std::atomic<bool> holdReading = false;
    std::atomic<int> piecesAllowed = std::numeric_limits<int>::max();  // it then holds
    std::atomic<bool> deaf = false;                                    // a stop does not end a hold
    std::atomic<bool> loaded = false;
    std::atomic<int> loads = 0;
    std::atomic<StopReason> ending = StopReason::End;
    std::atomic<Progress::Phase> loadingPhase = Progress::Phase::Loading;
    std::atomic<int> losesDeviceAt = -1;  // once, in place of this piece
    std::atomic<bool> sees = false;       // from the next load on
    std::atomic<bool> holdEncoding = false;
    std::atomic<int> encodingsBegun = 0;
    std::atomic<int> encodingsStopped = 0;
    std::atomic<bool> holdTitle = false;
    std::atomic<int> titlesBegun = 0;
    std::atomic<bool> holdPreparing = false;
    std::atomic<int> preparationsBegun = 0;
    std::atomic<int> preparationsStopped = 0;
    // Set these before a load.
    std::vector<Thinking> thinkingChoices;
    std::optional<DiskUse> diskUse;
    std::string title;  // that it gives when it is asked for one
    std::function<Plan(const PlanSettings&)> plan = [](const PlanSettings&) {
        return Plan{
            .context = 4096, .ramBytes = 1 << 30, .ramBudget = uint64_t{3} << 30, .totalRam = uint64_t{4} << 30};
    };

    void say(const std::vector<std::string>& text, const std::vector<std::string>& reasoning = {}) {
        const std::lock_guard lock(mutex_);
        pieces_.clear();
        for (const std::string& piece : reasoning) pieces_.push_back({ReplyEvent::Kind::Reasoning, piece});
        for (const std::string& piece : text) pieces_.push_back({ReplyEvent::Kind::Text, piece});
    }
    // The next load or encoding, or else the end of the next reply, throws this.
    void failOnce(Fault fault, const std::string& message) {
        const std::lock_guard lock(mutex_);
        error_ = Error(fault, message);
    }
    app::ChatRequest lastRequest() const {
        const std::lock_guard lock(mutex_);
        return lastRequest_;
    }
    std::vector<app::PromptMessage> lastPrompt() const { return lastRequest().messages; }
    // For each picture of the last prompt, the colour of its top left pixel as 0xRRGGBB.
    std::vector<int> lastCorners() const {
        const std::lock_guard lock(mutex_);
        return lastCorners_;
    }
    PlanSettings lastWishes() const {
        const std::lock_guard lock(mutex_);
        return lastWishes_;
    }
    void release() {
        holdLoading = false;
        holdReading = false;
        holdTitle = false;
        holdPreparing = false;
        holdEncoding = false;
        piecesAllowed = std::numeric_limits<int>::max();
        deaf = false;
    }

private:
    friend class FakeEngine;

    mutable std::mutex mutex_;
    std::vector<ReplyEvent> pieces_{{ReplyEvent::Kind::Text, "Hello"}, {ReplyEvent::Kind::Text, " there."}};
    std::optional<Error> error_;
    app::ChatRequest lastRequest_;
    std::vector<int> lastCorners_;
    PlanSettings lastWishes_;
};

// It sees a picture at a quarter, a half or the whole of its size, for 60, 250 or 1000 tokens.
inline app::Vision fakeVision() {
    const auto layout = [](Size size, Detail detail) {
        const int shrink = 4 >> static_cast<int>(detail);
        const int rows = std::array{60, 250, 1000}[static_cast<size_t>(detail)];
        return PictureLayout{.seen = {size.width / shrink, size.height / shrink}, .runs = {{"", rows}}};
    };
    return {.layout = layout, .fingerprint = "fake", .width = 2};
}

// A message is a line, and a word a token. Another template stands before the lines, and is faulty if it has "{%".
class FakePrompter : public app::Prompter {
public:
    explicit FakePrompter(std::vector<Thinking> thinking = {}) : thinking_(std::move(thinking)) {}

    std::string text(const app::ChatRequest& request) const override {
        std::string text = request.settings.chatTemplate.value_or("");
        if (text.find("{%") != std::string::npos) fail(Fault::BadTemplate, "The chat template has an error at line 1.");
        for (const auto& message : request.messages) text += fmt::format("{}:{}\n", nameOf(message.role), message.text);
        return text;
    }
    int64_t count(const app::ChatRequest& request) const override {
        return std::ranges::count_if(text(request), [](char c) { return c == ' ' || c == '\n'; });
    }
    app::PromptTraits traits(const std::optional<std::string>& /*chatTemplate*/) const override {
        return {"{{ messages }}", thinking_, kDefaultSampling};
    }

private:
    std::vector<Thinking> thinking_;
};

// Each piece of its script is one token, whose id is its place.
class FakeEngine : public app::ChatEngine {
public:
    explicit FakeEngine(Script& script) : script_(script) {}

    app::LoadedModel load(const std::string& model, const LoadSettings& settings, const Control& control) override {
        {
            const std::lock_guard lock(script_.mutex_);
            script_.lastWishes_ = settings.plan;
        }
        ++script_.loads;
        control.report({script_.loadingPhase, 1 << 20, 4 << 20});
        holdWhile(control, [&] { return script_.holdLoading.load(); });
        control.throwIfStopped();
        throwIfScripted();
        script_.loaded = true;
        app::Vision vision = script_.sees ? fakeVision() : app::Vision{.blindness = "It cannot see pictures."};
        vision.projector = settings.projector;
        const Plan plan = script_.plan(settings.plan);
        context_ = plan.context;
        return {{.name = std::filesystem::path(model).stem().string(), .quantisation = "Q4_K_M", .context = 32768},
                plan,
                vision,
                std::make_shared<FakePrompter>(script_.thinkingChoices)};
    }

    EncodedPicture encode(const Picture& picture, Detail detail, const Control& control) override {
        ++script_.encodingsBegun;
        control.report({Progress::Phase::Encoding, 1, 4});
        holdWhile(control, [&] { return script_.holdEncoding.load(); });
        if (control.stop.stop_requested()) ++script_.encodingsStopped;
        control.throwIfStopped();
        throwIfScripted();
        const app::Vision vision = fakeVision();
        EncodedPicture encoded{vision.layout(picture.size, detail)};
        const uint8_t* corner = picture.row(0);
        encoded.rows.assign(static_cast<size_t>(encoded.layout.rows()) * vision.width,
                            static_cast<float>(corner[0] << 16 | corner[1] << 8 | corner[2]));
        return encoded;
    }

    void unload() override { script_.loaded = false; }

    void prepare(const app::ChatRequest& /*request*/, const Control& control) override {
        ++script_.preparationsBegun;
        control.report({Progress::Phase::ReadingPrompt, 5, 30});
        holdWhile(control, [&] { return script_.holdPreparing.load(); });
        if (control.stop.stop_requested()) ++script_.preparationsStopped;
    }

    Generation reply(const app::ChatRequest& request, const ReplySink& sink, const Control& control) override {
        if (request.forTitle) {
            ++script_.titlesBegun;
            holdWhile(control, [&] { return script_.holdTitle.load(); });
            return {.text = script_.title};
        }
        std::unique_lock lock(script_.mutex_);
        script_.lastRequest_ = request;
        script_.lastCorners_.clear();
        for (const auto& picture : request.settings.pictures)
            script_.lastCorners_.push_back(static_cast<int>(picture->rows.back()));
        const std::vector<ReplyEvent> pieces = script_.pieces_;
        lock.unlock();

        if (const int64_t tokens = FakePrompter().count(request); context_ > 0 && tokens >= context_) {
            fail(Fault::ContextFull, "The prompt is {} tokens, and the context holds {}.", tokens, context_);
        }
        const GenerationSettings& settings = request.settings;
        Generation generation{.stop = StopReason::Stopped, .promptTokens = 40, .generationSeconds = 0.5};
        control.report({Progress::Phase::ReadingPrompt, 10, generation.promptTokens});
        if (script_.diskUse && settings.onDiskUse) settings.onDiskUse(*script_.diskUse);
        holdWhile(control, [&] { return script_.holdReading.load(); });
        for (const ReplyEvent& piece : pieces) {
            const auto token = static_cast<Token>(generation.tokens.size());
            const bool thinks = piece.kind == ReplyEvent::Kind::Reasoning;
            const auto hurried = [&] { return settings.answerNow.stop_requested(); };
            holdWhile(control, [&] { return token >= script_.piecesAllowed && !hurried(); });
            if (thinks && hurried()) continue;
            if (control.stop.stop_requested()) return generation;
            if (int at = token; script_.losesDeviceAt.compare_exchange_strong(at, -1)) {
                throw BrokenReply({Fault::DeviceLost, "The GPU was lost."}, generation);
            }
            const std::string& whole = (thinks ? generation.reasoning : generation.text) += piece.text;
            generation.tokens.push_back(token);
            if (whole.size() > (thinks ? settings.begunReasoning : settings.begunText).size()) sink(piece);
        }
        throwIfScripted();
        generation.stop = script_.ending;
        return generation;
    }

private:
    template <typename Condition>
    void holdWhile(const Control& control, Condition condition) const {
        while (condition() && (script_.deaf || !control.stop.stop_requested())) {
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
        }
    }

    void throwIfScripted() {
        const std::lock_guard lock(script_.mutex_);
        if (const auto error = std::exchange(script_.error_, std::nullopt)) throw Error(*error);
    }

    Script& script_;
    int context_ = 0;
};

}  // namespace dray::test
