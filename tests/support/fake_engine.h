#pragma once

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
    // Set it before a load.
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
    // The next load, or else the end of the next reply, throws this.
    void failOnce(Fault fault, const std::string& message) {
        const std::lock_guard lock(mutex_);
        error_ = Error(fault, message);
    }
    std::vector<app::PromptMessage> lastPrompt() const {
        const std::lock_guard lock(mutex_);
        return lastPrompt_;
    }
    PlanSettings lastWishes() const {
        const std::lock_guard lock(mutex_);
        return lastWishes_;
    }
    void release() {
        holdLoading = false;
        holdReading = false;
        piecesAllowed = std::numeric_limits<int>::max();
        deaf = false;
    }

private:
    friend class FakeEngine;

    mutable std::mutex mutex_;
    std::vector<ReplyEvent> pieces_{{ReplyEvent::Kind::Text, "Hello"}, {ReplyEvent::Kind::Text, " there."}};
    std::optional<Error> error_;
    std::vector<app::PromptMessage> lastPrompt_;
    PlanSettings lastWishes_;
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
        return {{.name = std::filesystem::path(model).stem().string(), .quantisation = "Q4_K_M"},
                script_.plan(settings.plan)};
    }

    void unload() override { script_.loaded = false; }

    Generation reply(const app::ChatRequest& request, const ReplySink& sink, const Control& control) override {
        std::unique_lock lock(script_.mutex_);
        script_.lastPrompt_ = request.messages;
        const std::vector<ReplyEvent> pieces = script_.pieces_;
        lock.unlock();

        Generation generation{.stop = StopReason::Stopped, .promptTokens = 40, .generationSeconds = 0.5};
        control.report({Progress::Phase::ReadingPrompt, 10, generation.promptTokens});
        holdWhile(control, [&] { return script_.holdReading.load(); });
        for (const ReplyEvent& piece : pieces) {
            const auto token = static_cast<Token>(generation.tokens.size());
            holdWhile(control, [&] { return token >= script_.piecesAllowed; });
            if (control.stop.stop_requested()) return generation;
            if (int at = token; script_.losesDeviceAt.compare_exchange_strong(at, -1)) {
                throw BrokenReply({Fault::DeviceLost, "The GPU was lost."}, generation);
            }
            (piece.kind == ReplyEvent::Kind::Text ? generation.text : generation.reasoning) += piece.text;
            generation.tokens.push_back(token);
            if (generation.tokens.size() > request.settings.begun.size()) sink(piece);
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
};

}  // namespace dray::test
