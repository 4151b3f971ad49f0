#include "inference/text/turn_marks.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "inference/core/error.h"

namespace dray {
namespace {

// Reading this many tokens again costs about as much as stopping between them.
constexpr size_t kFewTokens = 16;

std::vector<Token> controlTokensIn(std::string_view text, const Tokenizer& tokenizer) {
    std::vector<Token> tokens = tokenizer.encode(text, Tokenizer::Specials::AsTokens);
    std::erase_if(tokens, [&](Token token) { return tokenizer.vocabulary().kind(token) != TokenKind::Control; });
    return tokens;
}

// How many tokens lead up to the last `mark` and include it; 0 if there is none.
size_t countThrough(Token mark, std::span<const Token> tokens) {
    return mark == kNoToken ? 0 : tokens.rend() - std::find(tokens.rbegin(), tokens.rend(), mark);
}

}  // namespace

TurnMarks turnMarksOf(const Tokenizer& tokenizer, const Render& render) {
    try {
        const std::string text = render(Json::parse(R"({"messages": [{"role": "user", "content": "Hi"},
            {"role": "assistant", "content": "Answer1"}, {"role": "user", "content": "Question2"}]})"))
                                     .joined();
        const size_t answer = text.find("Answer1");
        const size_t question = text.find("Question2", answer);
        if (question == std::string::npos) return {};
        const std::vector<Token> before = controlTokensIn(text.substr(answer, question - answer), tokenizer);
        const std::vector<Token> after = controlTokensIn(text.substr(question), tokenizer);
        return {before.empty() ? kNoToken : before.back(), after.empty() ? kNoToken : after.front()};
    } catch (const Error&) {
        return {};
    }
}

std::vector<size_t> likelyPartings(std::span<const Token> prompt, const TurnMarks& marks) {
    const size_t throughEnd = countThrough(marks.after, prompt);
    const size_t end = throughEnd > 0 ? throughEnd - 1 : prompt.size() - std::min(prompt.size(), kFewTokens);
    const size_t start = countThrough(marks.before, prompt.first(end));
    std::vector<size_t> partings;
    for (const size_t count : {start, end}) {
        if (count > (partings.empty() ? 0 : partings.back()) + kFewTokens) partings.push_back(count);
    }
    return partings;
}

}  // namespace dray
