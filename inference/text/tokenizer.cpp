#include "inference/text/tokenizer.h"

#include <algorithm>

#include "inference/core/error.h"
#include "inference/core/units.h"
#include "inference/formats/model_source.h"
#include "inference/text/tokenizer/rules.h"
#include "inference/text/unicode.h"

namespace dray {
namespace {

constexpr uint64_t kMaxTextBytes = 64 * kMiB;

using Matches = std::vector<SpecialTokens::Match>;

void checkLength(std::string_view text) {
    if (text.size() <= kMaxTextBytes) return;
    fail(Fault::BadRequest, "The text is {}, and the tokenizer takes at most {} at a time.", describeBytes(text.size()),
         describeBytes(kMaxTextBytes));
}

// One text's way through the rules. Each stage hands what it leaves to the next.
class Encoder {
public:
    explicit Encoder(const TokenizerRules& rules) : rules_(rules), merger_(rules.vocabulary, rules.merging, tokens_) {}

    std::vector<Token> encode(std::string_view text, const Matches& controlTokens) {
        checkLength(text);
        cutOut(controlTokens, text, TextPlace::Start, &Encoder::addText);
        return std::move(tokens_);
    }

private:
    using Stage = void (Encoder::*)(std::string_view, TextPlace);

    void cutOut(const Matches& matches, std::string_view text, TextPlace place, Stage next) {
        size_t done = 0;
        bool stripsStart = false;
        const auto passOn = [&](size_t end, bool stripsEnd) {
            std::string_view gap = text.substr(done, end - done);
            if (stripsStart) gap = withoutLeadingSpace(gap);
            if (stripsEnd) gap = withoutTrailingSpace(gap);
            if (!gap.empty()) (this->*next)(gap, done == 0 ? place : TextPlace::Inside);
        };
        for (const auto& [start, entry] : matches) {
            passOn(start, entry->stripsLeft);
            tokens_.push_back(entry->token);
            done = start + entry->text.size();
            stripsStart = entry->stripsRight;
        }
        passOn(text.size(), false);
    }

    void cutOut(const SpecialTokens& specials, std::string_view text, TextPlace place, Stage next) {
        Matches matches;
        specials.findAll(text, 0, matches);
        cutOut(matches, text, place, next);
    }

    void addText(std::string_view text, TextPlace place) {
        cutOut(rules_.addedTokens, text, place, &Encoder::addBytes);
    }

    void addBytes(std::string_view text, TextPlace place) {
        while (true) {
            const size_t valid = validUtf8Length(text);
            applySteps(rules_.normalizer, text.substr(0, valid), place,
                       [this](std::string_view normal, TextPlace where) {
                           cutOut(rules_.normalizedTokens, normal, where, &Encoder::addNormalized);
                       });
            if (valid == text.size()) return;
            merger_.addUnknown(text.substr(valid, 1));
            text.remove_prefix(valid + 1);
            place = TextPlace::AfterBadBytes;
        }
    }

    void addNormalized(std::string_view text, TextPlace place) {
        applySteps(rules_.splitter, text, place,
                   [this](std::string_view piece, TextPlace) { merger_.addPiece(piece); });
    }

    const TokenizerRules& rules_;
    std::vector<Token> tokens_;
    Merger merger_;
};

}  // namespace

Tokenizer::Tokenizer(const ModelSource& source)
    : rules_(std::make_shared<TokenizerRules>(source.container == Container::Gguf
                                                  ? readGgufTokenizer(source.metadata)
                                                  : readCheckpointTokenizer(source.folder))) {}

std::vector<Token> Tokenizer::encode(std::string_view text, Specials specials) const {
    Matches controlTokens;
    if (specials == Specials::AsTokens) rules_->controlTokens.findAll(text, 0, controlTokens);
    return Encoder(*rules_).encode(text, controlTokens);
}

std::vector<Token> Tokenizer::encode(const PromptText& prompt) const {
    Matches controlTokens;
    size_t offset = 0;
    for (const PromptText::Piece& piece : prompt.pieces) {
        if (piece.origin == PromptText::Origin::Template)
            rules_->controlTokens.findAll(piece.text, offset, controlTokens);
        offset += piece.text.size();
    }
    return Encoder(*rules_).encode(prompt.joined(), controlTokens);
}

std::string Tokenizer::decode(std::span<const Token> tokens) const {
    std::string text;
    for (const Token token : tokens) rules_->vocabulary.appendText(token, text);
    if (addsSpace() && text.starts_with(' ')) text.erase(0, 1);
    return text;
}

bool Tokenizer::addsSpace() const {
    const auto prependsSpace = [](const Step& step) {
        const auto* prepend = std::get_if<step::Prepend>(&step);
        return prepend != nullptr && (prepend->prefix == " " || prepend->prefix == kSpaceMark);
    };
    return std::ranges::any_of(rules_->normalizer, prependsSpace) ||
           std::ranges::any_of(rules_->splitter, prependsSpace);
}

const Vocabulary& Tokenizer::vocabulary() const { return rules_->vocabulary; }
int Tokenizer::size() const { return rules_->vocabulary.size(); }
std::optional<Token> Tokenizer::bos() const {
    return rules_->bos == kNoToken ? std::nullopt : std::optional(rules_->bos);
}
bool Tokenizer::addsBos() const { return rules_->addsBos && rules_->bos != kNoToken; }
std::span<const Token> Tokenizer::endTokens() const { return rules_->endTokens; }
const std::map<std::string, std::string>& Tokenizer::namedTokens() const { return rules_->namedTokens; }

}  // namespace dray
