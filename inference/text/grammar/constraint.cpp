#include "inference/text/grammar/constraint.h"

#include "inference/text/unicode.h"

namespace dray {
namespace {

std::string escapeOf(Token control) { return fmt::format("{}{};", Grammar::kEscape, control); }

}  // namespace

Markers::Markers(const Vocabulary& vocabulary) : vocabulary_(vocabulary) {
    for (Token token = 0; token < vocabulary.size(); ++token) {
        if (vocabulary.kind(token) == TokenKind::Control && !vocabulary.key(token).empty()) controls_.push_back(token);
    }
}

std::string Markers::operator()(std::string_view text) const {
    std::string marked(text);
    for (const Token token : controls_) {
        const std::string_view key = vocabulary_.key(token);
        if (text.find(key) != std::string_view::npos) marked = replaced(marked, key, escapeOf(token));
    }
    return marked;
}

std::string_view Constraint::bytesOf(Token token) {
    const Vocabulary& vocabulary = model_.tokenizer().vocabulary();
    bytes_.clear();
    if (vocabulary.kind(token) == TokenKind::Control) return bytes_ = escapeOf(token);
    if (vocabulary.kind(token) != TokenKind::Unused) vocabulary.appendText(token, bytes_);
    return bytes_.find(Grammar::kEscape) == std::string::npos ? bytes_ : std::string_view();
}

bool Constraint::allows(Token token) {
    if (model_.isEnd(token)) return matcher_.isComplete();
    const std::string_view bytes = bytesOf(token);
    return !bytes.empty() && matcher_.allows(bytes);
}

void Constraint::forbidOthers(std::span<float> logits) {
    bool any = false;
    for (Token token = 0; token < std::ssize(logits); ++token) {
        const bool allowed = allows(token);
        if (!allowed) logits[token] = kForbidden;
        any = any || allowed;
    }
    if (!any) fail(Fault::BadRequest, "No token of this model can go on with the reply as its schema demands.");
}

}  // namespace dray
