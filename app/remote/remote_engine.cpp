#include "app/remote/remote_engine.h"

#include <QElapsedTimer>
#include <nlohmann/json.hpp>

#include "app/chat/prompt.h"
#include "app/remote/call.h"
#include "app/remote/endpoint.h"
#include "app/remote/event_stream.h"
#include "app/remote/remote_request.h"
#include "app/settings/remote_name.h"
#include "inference/text/reasoning.h"

namespace dray::remote {
namespace {

constexpr int kUsualContext = 128 << 10;

// Null where there is none.
Json memberAt(const Json& chunk, const char* place) {
    const Json::json_pointer pointer(place);
    return chunk.contains(pointer) ? chunk[pointer] : Json();
}

// Turns a stream's chunks into a reply.
class ReplyReader {
public:
    ReplyReader(const std::string& address, const GenerationSettings& settings, const ReplySink& sink)
        : result{settings.begunText, settings.begunReasoning},
          address_(address),
          sink_(sink),
          repeatable_(settings.begunText) {
        // An engine with no parser for reasoning leaves its markers in the text.
        if (settings.begunText.empty()) markers_.emplace(nullptr);
        clock_.start();
    }

    // False after the last event.
    bool add(std::string_view bytes) {
        for (const std::string& event : events_.add(bytes)) {
            if (event == "[DONE]") {
                finished_ = true;
                return false;
            }
            addChunk(parseJson(event, "What " + address_ + " sent"));
        }
        return true;
    }

    void finish() {
        if (!finished_) fail(Fault::Io, "The connection to {} ended before the reply did.", address_);
        if (markers_) say(markers_->finish());
    }

    Generation result;

private:
    void addChunk(const Json& chunk) {
        if (chunk.contains("error") || memberAt(chunk, "/object") == "error") throw errorIn(chunk, address_);
        const auto textAt = [&](const char* place) {
            const Json text = memberAt(chunk, place);
            return text.is_string() ? text.get<std::string>() : "";
        };
        std::string reasoning = textAt("/choices/0/delta/reasoning_content");
        if (reasoning.empty()) reasoning = textAt("/choices/0/delta/reasoning");
        std::string text = textAt("/choices/0/delta/content");
        if (!text.empty() || !reasoning.empty()) countToken();
        // llama-server begins with the text that it was given to go on from.
        if (!text.empty() && text.starts_with(repeatable_)) text.erase(0, repeatable_.size());
        if (!textAt("/choices/0/delta/content").empty()) repeatable_.clear();
        say({std::move(reasoning)});
        say(markers_ ? markers_->add(text) : ReplyParts{.answer = text});

        const std::string reason = textAt("/choices/0/finish_reason");
        if (reason == "abort" || reason == "error") fail(Fault::Io, "{} broke the reply off.", address_);
        finished_ = finished_ || !reason.empty();
        if (reason == "length") result.stop = StopReason::MaxTokens;
        for (const auto& [place, count] : {std::pair{"/usage/prompt_tokens", &result.promptTokens},
                                           {"/usage/completion_tokens", &result.remoteTokens}}) {
            if (const Json number = memberAt(chunk, place); number.is_number_unsigned() && number < INT32_MAX)
                *count = number;
        }
    }

    void countToken() {
        const double seconds = static_cast<double>(clock_.nsecsElapsed()) / 1e9;
        if (result.promptSeconds == 0) result.promptSeconds = seconds;
        result.generationSeconds = seconds - result.promptSeconds;
        ++result.remoteTokens;
    }

    void say(const ReplyParts& parts) {
        result.reasoning += parts.reasoning;
        result.text += parts.answer;
        if (sink_ && !parts.reasoning.empty()) sink_({ReplyEvent::Kind::Reasoning, parts.reasoning});
        if (sink_ && !parts.answer.empty()) sink_({ReplyEvent::Kind::Text, parts.answer});
    }

    const std::string& address_;
    const ReplySink& sink_;
    std::string repeatable_;
    EventStream events_;
    std::optional<ReasoningSplitter> markers_;
    QElapsedTimer clock_;
    bool finished_ = false;
};

class RoutingEngine final : public app::ChatEngine {
public:
    RoutingEngine(std::unique_ptr<app::ChatEngine> local, app::Attachments attachments)
        : local_(std::move(local)), attachments_(std::move(attachments)) {}

    app::LoadedModel load(const std::string& model, const LoadSettings& settings, const Control& control) override {
        remote_ = app::RemoteName::of(model);
        if (!remote_) return local_->load(model, settings, control);
        local_->unload();
        const std::vector<ListedModel> listed = listModels(remote_->address, keyFor(remote_->address), control.stop);
        const auto found = std::ranges::find(listed, remote_->id, &ListedModel::id);
        if (found == listed.end())
            fail(Fault::Unsupported, "{} no longer has the model {}.", remote_->address, remote_->id);
        // No engine says whether a model sees, so it is given the chance.
        app::LoadedModel loaded{.summary = {.name = remote_->title(),
                                            .context = found->context > 0 ? found->context : kUsualContext,
                                            .vision = true},
                                .vision = {.layout = layoutOfSent, .fingerprint = app::Vision::kElsewhere},
                                .prompter = prompterFor(remote_->id)};
        loaded.plan.context = static_cast<int>(loaded.summary.context);
        return loaded;
    }

    void unload() override {
        remote_.reset();
        local_->unload();
    }

    EncodedPicture encode(const Picture& picture, Detail detail, const Control& control) override {
        return local_->encode(picture, detail, control);
    }

    Generation reply(const app::ChatRequest& request, const ReplySink& sink, const Control& control) override {
        return remote_ ? ask(request, sink, control) : local_->reply(request, sink, control);
    }

    void prepare(const app::ChatRequest& request, const Control& control) override {
        if (!remote_) local_->prepare(request, control);
    }

private:
    // A remote model cannot be interrupted in its reasoning, so "answer now" asks again, with thinking off.
    Generation ask(app::ChatRequest request, const ReplySink& sink, const Control& control) {
        const std::stop_token answerNow = request.settings.answerNow;
        if (answerNow.stop_requested()) request.thinking = Thinking::Off;
        ReplyReader reader(remote_->address, request.settings, sink);
        bool hurried = false;
        const auto take = [&](std::string_view bytes) {
            hurried = answerNow.stop_requested() && request.thinking != Thinking::Off && reader.result.text.empty();
            return !hurried && reader.add(bytes);
        };
        try {
            const std::string body =
                bodyFor(request, remote_->id, &attachments_).dump(-1, ' ', false, Json::error_handler_t::replace);
            perform({remote_->address, keyFor(remote_->address), "/chat/completions", body, take}, control.stop);
            if (!hurried) reader.finish();
        } catch (const Error& error) {
            if (error.fault() == Fault::ContextFull) throw;
            if (reader.result.remoteTokens == 0 && withholdsEarlierPictures(request, error))
                return ask(request, sink, control);
            if (error.fault() != Fault::Stopped) throw BrokenReply({Fault::Io, error.what()}, reader.result);
            reader.result.stop = StopReason::Stopped;
        }
        request.settings.begunReasoning = reader.result.reasoning;
        return hurried ? ask(request, sink, control) : reader.result;
    }

    // So a conversation that has had pictures can go on with a model that turns out not to see.
    static bool withholdsEarlierPictures(app::ChatRequest& request, const Error& error) {
        const QString words = error.what();
        const bool isAboutThem =
            words.contains("image", Qt::CaseInsensitive) || words.contains("multimodal", Qt::CaseInsensitive);
        if (!isAboutThem || app::picturesIn(request.messages).empty() || !request.messages.back().pictures.empty())
            return false;
        app::withholdPictures(request.messages);
        return true;
    }

    std::unique_ptr<app::ChatEngine> local_;
    app::Attachments attachments_;
    std::optional<app::RemoteName> remote_;
};

}  // namespace

std::unique_ptr<app::ChatEngine> withRemoteModels(std::unique_ptr<app::ChatEngine> local,
                                                  app::Attachments attachments) {
    return std::make_unique<RoutingEngine>(std::move(local), std::move(attachments));
}

}  // namespace dray::remote
