#include "inference/runtime/sequence.h"

#include <algorithm>

#include "inference/runtime/checkpoints.h"
#include "inference/runtime/executor.h"
#include "inference/runtime/state_file.h"
#include "inference/text/picture_prompt.h"

namespace dray {

Sequence::Sequence(std::shared_ptr<const Model> model)
    : model_(std::move(model)),
      state_(std::make_unique<SequenceState>(model_->executor_->newState())),
      checkpoints_(std::make_unique<Checkpoints>(state_->caches, model_->plan().context)),
      file_(std::make_unique<StateFile>(model_->identity_, state_->caches, model_->plan().context)),
      picturesAreSpans_(model_->executor_->graph().seesAhead()) {}

Sequence::~Sequence() = default;

size_t Sequence::keepPrefixOf(std::span<const Token> prompt) {
    if (!prompt.empty()) prompt = prompt.first(prompt.size() - 1);
    rewind(std::ranges::mismatch(tokens_, prompt).in1 - tokens_.begin());
    return tokens_.size();
}

void Sequence::rewind(size_t length) {
    tokens_.resize(std::min(length, tokens_.size()));
    tokens_.resize(checkpoints_->goBackTo(static_cast<int>(tokens_.size())));
}

void Sequence::keepCheckpoint() { checkpoints_->save(static_cast<int>(tokens_.size())); }

uint64_t Sequence::fingerprint() const { return file_->fingerprint(); }

uint64_t Sequence::savedBytes() const { return file_->bytesFor(tokens_.size()); }

void Sequence::save(const std::filesystem::path& path, uint64_t mostBytes) {
    keepCheckpoint();
    file_->write(path, tokens_, places_, *checkpoints_, mostBytes);
}

void Sequence::restore(const std::filesystem::path& path, const std::stop_token& stop) {
    StateFile::Contents contents;
    try {
        contents = file_->read(path, stop);
    } catch (...) {
        rewind(0);
        throw;
    }
    if (contents.tokens.empty()) return;
    tokens_ = std::move(contents.tokens);
    places_ = std::move(contents.places);
    checkpoints_->adopt(std::move(contents.copies));
    rewind(tokens_.size());
}

std::span<const float> Sequence::append(std::span<const Token> tokens, const Control& control, PictureRows rows,
                                        std::span<const size_t> checkpoints) {
    std::span<const float> last;
    advance(tokens, rows, checkpoints, Logits::Last, [&](std::span<const float> logits) { last = logits; }, control);
    return last;
}

void Sequence::appendAndScore(std::span<const Token> tokens, const LogitsSink& sink, const Control& control) {
    advance(tokens, {}, {}, Logits::All, sink, control);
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

size_t Sequence::spanLength(std::span<const Token> tokens, PictureRows rows) const {
    const int longest = model_->plan().span;
    if (picturesAreSpans_ && tokens[0] < 0) {
        if (rows[0].count <= longest) return std::min<size_t>(rows[0].count - rows[0].index, tokens.size());
        fail(Fault::Unsupported,
             "The picture has {} tokens, and this model reads at most {} together. Use less detail.", rows[0].count,
             longest);
    }
    const auto isPicture = [this](Token token) { return picturesAreSpans_ && token < 0; };
    const int64_t count = std::ranges::find_if(tokens, isPicture) - tokens.begin();
    // Spans of equal length leave no short, slow one at the end.
    return divideUp(count, divideUp(count, longest));
}

void Sequence::place(std::span<const Token> tokens, PictureRows rows) {
    const bool onGrid = model_->executor_->graph().pictureUse().onGrid;
    places_.resize(tokens_.size());
    auto row = rows.begin();
    for (const Token token : tokens) {
        const TokenPlace last = places_.empty() ? TokenPlace{-1, -1, -1} : places_.back();
        const int next = std::max({last.position, last.row, last.column}) + 1;
        TokenPlace& place = places_.emplace_back(TokenPlace{next, next, next});
        if (token >= 0) continue;
        if (onGrid) {
            const int first = row->index == 0 ? next : last.position;
            place = {first, first + row->index / row->columns, first + row->index % row->columns};
        }
        place.picture = row++->values;
    }
}

void Sequence::advance(std::span<const Token> tokens, PictureRows rows, std::span<const size_t> checkpoints,
                       Logits logits, const LogitsSink& sink, const Control& control) {
    check(tokens, rows);
    place(tokens, rows);
    Executor& executor = *model_->executor_;
    if (!checkpoints_->needed()) checkpoints = {};
    // A stop halfway through a reply's token would cost all of the reply's state.
    const std::stop_token stop = tokens.size() == 1 && checkpoints_->recurrent() ? std::stop_token() : control.stop;
    const int64_t total = std::ssize(tokens);
    for (int64_t done = 0; done < total;) {
        for (; !checkpoints.empty() && std::cmp_less_equal(checkpoints[0], done); checkpoints = checkpoints.subspan(1))
            keepCheckpoint();
        const std::span<const Token> ahead = checkpoints.empty() ? tokens : tokens.first(checkpoints[0]);
        const bool isPicture = picturesAreSpans_ && tokens[done] < 0;
        const auto length = static_cast<int64_t>(spanLength((isPicture ? tokens : ahead).subspan(done), rows));
        const int64_t wanted = logits == Logits::All ? length : int64_t{done + length == total};
        const Executor::Span span{tokens.subspan(done, length), static_cast<int>(tokens_.size()),
                                  static_cast<int>(wanted), std::span(places_).subspan(tokens_.size(), length),
                                  isPicture};
        Control{stop}.throwIfStopped();
        checkpoints_->willReach(span.firstSlot + static_cast<int>(length));
        try {
            executor.run(span, *state_, stop, sink, [&](int stages) {
                control.report(
                    {Progress::Phase::ReadingPrompt, done + length * stages / executor.graph().headStage(), total});
            });
        } catch (const Error& error) {
            rewind(error.fault() == Fault::Stopped || !checkpoints_->recurrent() ? tokens_.size() : 0);
            throw;
        }
        tokens_.insert(tokens_.end(), span.tokens.begin(), span.tokens.end());
        rows = rows.subspan(countPictureRows(span.tokens));
        done += length;
    }
}

}  // namespace dray
