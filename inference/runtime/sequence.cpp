#include "inference/runtime/sequence.h"

#include <algorithm>

#include "inference/runtime/executor.h"
#include "inference/text/picture_prompt.h"

namespace dray {

Sequence::Sequence(std::shared_ptr<const Model> model)
    : model_(std::move(model)), state_(std::make_unique<SequenceState>(model_->executor_->newState())) {}

Sequence::~Sequence() = default;

size_t Sequence::keepPrefixOf(std::span<const Token> prompt) {
    if (!prompt.empty()) prompt = prompt.first(prompt.size() - 1);
    rewind(std::ranges::mismatch(tokens_, prompt).in1 - tokens_.begin());
    return tokens_.size();
}

void Sequence::rewind(size_t length) { tokens_.resize(std::min(length, tokens_.size())); }

std::span<const float> Sequence::append(std::span<const Token> tokens, const Control& control, PictureRows rows) {
    std::span<const float> last;
    advance(tokens, rows, Logits::Last, [&](std::span<const float> logits) { last = logits; }, control);
    return last;
}

void Sequence::appendAndScore(std::span<const Token> tokens, const LogitsSink& sink, const Control& control) {
    advance(tokens, {}, Logits::All, sink, control);
}

void Sequence::check(std::span<const Token> tokens, PictureRows rows) const {
    if (tokens.empty()) fail(Fault::BadRequest, "The prompt is empty.");
    if (std::ssize(tokens_) + std::ssize(tokens) > model_->plan().context) {
        fail(Fault::ContextFull, "{} tokens do not fit in the context of {}. Choose a larger context.",
             tokens_.size() + tokens.size(), model_->plan().context);
    }
    const bool hasRows = countPictureRows(tokens) == rows.size();
    for (const Token token : tokens) {
        if ((token < 0 && !hasRows) || token >= model_->vocabularySize()) {
            fail(Fault::BadRequest, "Token {} is outside the model's vocabulary of {}.", token,
                 model_->vocabularySize());
        }
    }
}

void Sequence::advance(std::span<const Token> tokens, PictureRows rows, Logits logits, const LogitsSink& sink,
                       const Control& control) {
    check(tokens, rows);
    Executor& executor = *model_->executor_;
    const int64_t total = std::ssize(tokens);
    for (int64_t done = 0; done < total;) {
        // Spans of equal length leave no short, slow one at the end.
        const int64_t length = divideUp(total - done, divideUp(total - done, model_->plan().span));
        const int64_t wanted = logits == Logits::All ? length : int64_t{done + length == total};
        const Executor::Span span{tokens.subspan(done, length), static_cast<int>(tokens_.size()),
                                  static_cast<int>(wanted), rows};
        executor.run(span, *state_, control.stop, sink, [&](int stages) {
            control.report(
                {Progress::Phase::ReadingPrompt, done + length * stages / executor.graph().headStage(), total});
        });
        tokens_.insert(tokens_.end(), span.tokens.begin(), span.tokens.end());
        rows = rows.subspan(countPictureRows(span.tokens));
        done += length;
    }
}

}  // namespace dray
