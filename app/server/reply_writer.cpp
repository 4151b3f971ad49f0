#include "app/server/reply_writer.h"

#include <QDateTime>
#include <QRandomGenerator>
#include <nlohmann/json.hpp>

#include "inference/text/unicode.h"

namespace dray::server {
namespace {

std::string randomId(const char* prefix) {
    return fmt::format("{}{:016x}{:08x}", prefix, QRandomGenerator::global()->generate64(),
                       QRandomGenerator::global()->generate());
}

std::string eventOf(const Json& data) { return "data: " + textOf(data) + "\n\n"; }

const char* finishOf(const Generation& result) {
    if (result.stop == StopReason::MaxTokens || result.stop == StopReason::ContextFull) return "length";
    return result.calls.empty() ? "stop" : "tool_calls";
}

// A beginning that the client gave is part of its prompt.
Json usageOf(const Generation& result) {
    const int64_t prompt = result.promptTokens + result.begunTokens;
    const int64_t written = std::ssize(result.tokens) - result.begunTokens;
    return {{"prompt_tokens", prompt},
            {"completion_tokens", written},
            {"total_tokens", prompt + written},
            {"prompt_tokens_details", {{"cached_tokens", result.reusedTokens}}}};
}

Json jsonOf(const TokenOdds::Entry& entry) {
    return {{"token", entry.bytes},
            {"logprob", entry.logProbability},
            {"bytes", std::vector<uint8_t>(entry.bytes.begin(), entry.bytes.end())}};
}

}  // namespace

ReplyWriter::ReplyWriter(const ApiRequest& request, std::string model)
    : request_(request),
      model_(std::move(model)),
      id_(randomId(isChat() ? "chatcmpl-" : "cmpl-")),
      created_(QDateTime::currentSecsSinceEpoch()),
      text_(request.echoes ? *request.chat.plainText : "") {}

Json ReplyWriter::envelope(bool chunk, Json choices) const {
    const char* object = !isChat() ? "text_completion" : chunk ? "chat.completion.chunk" : "chat.completion";
    Json all = {
        {"id", id_}, {"object", object}, {"created", created_}, {"model", model_}, {"choices", std::move(choices)}};
    if (request_.streamsUsage) all["usage"] = nullptr;
    return all;
}

Json ReplyWriter::takeOdds() {
    if (!request_.wantsOdds) return {};
    Json all = Json::object();
    for (const char* name :
         isChat() ? std::vector{"content"} : std::vector{"tokens", "token_logprobs", "top_logprobs", "text_offset"}) {
        all[name] = Json::array();
    }
    for (const auto& [chosen, likeliest] : std::exchange(odds_, {})) {
        Json others = isChat() ? Json::array() : Json::object();
        for (const TokenOdds::Entry& other : likeliest) {
            isChat() ? others.push_back(jsonOf(other)) : void(others.emplace(other.bytes, other.logProbability));
        }
        if (isChat()) {
            all["content"].emplace_back(jsonOf(chosen))["top_logprobs"] = std::move(others);
            continue;
        }
        all["tokens"].push_back(chosen.bytes);
        all["token_logprobs"].push_back(chosen.logProbability);
        all["top_logprobs"].push_back(std::move(others));
        all["text_offset"].push_back(textOffset_);
        textOffset_ += chosen.bytes.size() - std::ranges::count_if(chosen.bytes, isContinuationByte);
    }
    return all;
}

// Plain text has only the content of what is said.
Json ReplyWriter::choice(const char* key, Json said, const Generation* result) {
    return Json::array({{{"index", 0},
                         {isChat() ? key : "text", isChat() ? std::move(said) : said.value("content", Json(""))},
                         {"logprobs", takeOdds()},
                         {"finish_reason", result != nullptr ? Json(finishOf(*result)) : Json()}}});
}

std::string ReplyWriter::chunk(Json delta, const Generation* result) {
    return eventOf(envelope(true, choice("delta", std::move(delta), result)));
}

Json ReplyWriter::callsOf(const Generation& result, bool indexed) const {
    Json calls = Json::array();
    for (const auto& [name, arguments] : result.calls) {
        Json call = {
            {"id", randomId("call_")}, {"type", "function"}, {"function", {{"name", name}, {"arguments", arguments}}}};
        if (indexed) call["index"] = calls.size();
        calls.push_back(std::move(call));
    }
    return calls;
}

std::string ReplyWriter::events(News news) {
    std::string text;
    if (!std::exchange(begun_, true) && (isChat() || !text_.empty()))
        text = chunk({{"role", "assistant"}, {"content", text_}});
    std::ranges::move(news.odds, std::back_inserter(odds_));
    for (const ReplyEvent& event : news.events) {
        text += chunk({{event.kind == ReplyEvent::Kind::Text ? "content" : "reasoning_content", event.text}});
    }
    if (news.refusal) return text + eventOf(news.refusal->toJson());
    if (!news.result) return text;
    for (const Json& call : callsOf(*news.result, true)) text += chunk({{"tool_calls", Json::array({call})}});
    text += chunk(Json::object(), &*news.result);
    if (request_.streamsUsage) {
        Json last = envelope(true, Json::array());
        last["usage"] = usageOf(*news.result);
        text += eventOf(last);
    }
    return text + "data: [DONE]\n\n";
}

void ReplyWriter::collect(News news) {
    std::ranges::move(news.odds, std::back_inserter(odds_));
    for (const ReplyEvent& event : news.events)
        (event.kind == ReplyEvent::Kind::Text ? text_ : reasoning_) += event.text;
}

Json ReplyWriter::whole(const Generation& result) {
    Json message = {{"role", "assistant"}, {"content", text_}};
    if (!reasoning_.empty()) message["reasoning_content"] = reasoning_;
    if (!result.calls.empty()) {
        const std::string_view said = withoutTrailingSpace(text_);
        message["content"] = said.empty() ? Json() : Json(said);
        message["tool_calls"] = callsOf(result, false);
    }
    Json all = envelope(false, choice("message", std::move(message), &result));
    all["usage"] = usageOf(result);
    return all;
}

}  // namespace dray::server
