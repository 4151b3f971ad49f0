#include "downloader/refusal.h"

#include "downloader/text.h"

namespace dray::hub {
namespace {

constexpr uint64_t kMaxWaitSeconds = 600;
constexpr size_t kMaxQuoteLength = 200;

// A body may be JSON, XML or HTML. Its words are enough.
std::string messageOf(const Response& response) {
    std::string_view body = response.body;
    if (const std::string_view text = after(after(body, "\"error\""), "\""); !text.empty()) {
        body = text.substr(0, text.find('"'));
    }
    const std::string header = response.header("X-Error-Message");
    if (!header.empty()) return header.substr(0, kMaxQuoteLength);
    std::string words;
    bool inTag = false;
    for (const char c : body) {
        inTag = inTag || c == '<';
        const bool gap = inTag || c == ' ' || isControl(c);
        if (!gap || !words.ends_with(' ')) words += gap ? ' ' : c;
        inTag = inTag && c != '>';
        if (words.size() == kMaxQuoteLength) break;
    }
    return std::string(trimmed(words));
}

}  // namespace

std::string describeAnswer(const Response& response) {
    const std::string said = messageOf(response);
    return fmt::format("HTTP {}{}{}", response.status, said.empty() ? "" : ": ", said);
}

bool refusesToken(const Response& response) {
    return response.fromHub && response.status == 401 && messageOf(response).starts_with("Invalid credentials");
}

std::chrono::seconds waitAskedBy(const Response& response) {
    const std::string limit = response.header("RateLimit");
    const bool spent = leadingNumber(after(limit, ";r=")) == 0;
    const uint64_t seconds = spent ? leadingNumber(after(limit, ";t=")).value_or(0) + 1
                                   : leadingNumber(response.header("Retry-After")).value_or(0);
    return std::chrono::seconds(std::min(seconds, kMaxWaitSeconds));
}

Error errorFor(const Response& response, const std::string& endpoint, const ModelName& name, TokenState token) {
    const long status = response.status;
    const std::string code = response.header("X-Error-Code");
    const std::string& repository = name.repository;
    const std::string page = fmt::format("{}/{}", endpoint, repository);
    const std::string tokens = endpoint + "/settings/tokens";

    if (status == 429) {
        return {Failure::Passing, token == TokenState::Sent
                                      ? "The Hub is limiting your requests."
                                      : "The Hub is limiting requests from this address; a token raises the limit."};
    }
    if (status == 408 || status >= 500 || !response.fromHub) {
        return {Failure::Passing, fmt::format("The server failed ({}).", describeAnswer(response))};
    }
    if (token == TokenState::Refused && (status == 401 || status == 403)) {
        return {
            Failure::NeedsToken,
            fmt::format("The Hub refused your token, and {} is not public. Make a new one at {}.", repository, tokens),
            tokens};
    }
    // A mirror may pass the status on without the code.
    const bool gated = code == "GatedRepo" || (code.empty() && (status == 401 || status == 403) &&
                                               response.url.find("/resolve/") != std::string::npos);
    if (gated && token == TokenState::None) {
        return {
            Failure::NeedsToken,
            fmt::format("{} is gated and needs a token. Make one at {}, and put it in Dray's settings or in HF_TOKEN.",
                        repository, tokens),
            tokens};
    }
    if (gated) {
        return {
            Failure::NeedsConsent,
            fmt::format("{} is gated: accept the terms at {}, and try again once access is granted.", repository, page),
            page};
    }
    if (code == "RevisionNotFound") {
        return {
            Failure::NotFound,
            fmt::format("{} has no revision {}. Check the name, or leave the revision out.", repository, name.revision),
            page};
    }
    if (code == "EntryNotFound") {
        return {Failure::NotFound, fmt::format("A file of {} has just gone from the Hub. Try again.", repository),
                page};
    }
    if (code == "RepoNotFound" || status == 401 || status == 404) {
        return {Failure::NotFound,
                fmt::format("The Hub has no model {}, or it is private. Check the name; a private model needs a token, "
                            "in Dray's settings or in HF_TOKEN.",
                            repository)};
    }
    return {Failure::NoAccess,
            fmt::format("The Hub refused to give {} ({}). Check the name, and its page at {}.", repository,
                        describeAnswer(response), page),
            page};
}

}  // namespace dray::hub
