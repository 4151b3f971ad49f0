#include "inference/text/tokenizer/rules.h"

#include <algorithm>
#include <utility>

#include "inference/core/error.h"
#include "inference/text/unicode.h"

namespace dray {
namespace {

// A model's EOS is often not the token that ends its turns.
constexpr auto kEndMarkers = std::to_array<std::string_view>({"<|eot_id|>",
                                                              "<|eom_id|>",
                                                              "<|end_of_text|>",
                                                              "<|endoftext|>",
                                                              "<|im_end|>",
                                                              "<|end|>",
                                                              "<|return|>",
                                                              "<|call|>",
                                                              "<|separator|>",
                                                              "<end_of_turn>",
                                                              "<end_of_utterance>",
                                                              "<eos>",
                                                              "<turn|>",
                                                              "<|tool_response>",
                                                              "</s>",
                                                              "<EOT>",
                                                              "[EOT]",
                                                              "[EOS]",
                                                              "[e~[",
                                                              "<｜end▁of▁sentence｜>"});

constexpr std::array kKindsByPieceType{TokenKind::Unused, TokenKind::Normal, TokenKind::Control, TokenKind::Control,
                                       TokenKind::Added,  TokenKind::Unused, TokenKind::Byte};

bool isEndMarker(std::string_view spelling) { return std::ranges::find(kEndMarkers, spelling) != kEndMarkers.end(); }

// Some GGUF files of Gemma 3 even have these among the normal tokens, where no text would ever reach them.
bool isGemmaMarker(std::string_view spelling) {
    return spelling == "<start_of_turn>" || spelling == "<end_of_turn>" || spelling == "<start_of_image>" ||
           spelling == "<end_of_image>";
}

// Makers leave some markers of turns, such as DeepSeek's <｜User｜>, among the ordinary added tokens.
bool looksLikeControl(std::string_view spelling) {
    if (spelling == "</s>") return false;  // an HTML tag to Gemma
    // Gemma 4's come in pairs, as in <|channel> and <channel|>.
    const bool barred = spelling.starts_with("<|") || spelling.ends_with("|>");
    return isEndMarker(spelling) || (barred && spelling.starts_with('<') && spelling.ends_with('>')) ||
           (spelling.starts_with("<｜") && spelling.ends_with("｜>"));
}

}  // namespace

void TokenizerRules::setTokens(std::vector<TokenEntry> entries, Alphabet alphabet) {
    if (entries.empty()) fail(Fault::BadFile, "The model's vocabulary is empty.");
    for (TokenEntry& entry : entries) {
        if (isGemmaMarker(entry.spelling) || (entry.kind == TokenKind::Added && looksLikeControl(entry.spelling))) {
            entry.kind = TokenKind::Control;
        }
    }
    vocabulary = Vocabulary(entries, alphabet);

    std::vector<SpecialTokens::Entry> control;
    std::vector<SpecialTokens::Entry> added;
    std::vector<SpecialTokens::Entry> normalized;
    for (Token token = 0; token < vocabulary.size(); ++token) {
        const TokenEntry& entry = entries[token];
        if (entry.kind != TokenKind::Control && entry.kind != TokenKind::Added) continue;
        auto& list = entry.kind == TokenKind::Control ? control : entry.normalized ? normalized : added;
        list.push_back({std::string(entry.spelling), token, entry.stripsLeft, entry.stripsRight});
        if (entry.kind == TokenKind::Control && isEndMarker(entry.spelling)) endTokens.push_back(token);
    }
    for (SpecialTokens::Entry& entry : normalized) {
        const std::string spelling = std::exchange(entry.text, {});
        if (validUtf8Length(spelling) != spelling.size()) continue;
        applySteps(normalizer, spelling, TextPlace::Start,
                   [&](std::string_view text, TextPlace) { entry.text = text; });
    }
    controlTokens = SpecialTokens(std::move(control));
    addedTokens = SpecialTokens(std::move(added));
    normalizedTokens = SpecialTokens(std::move(normalized));

    // In gpt-oss, <|end|> closes one message of several.
    if (vocabulary.findSpecial("<|return|>") != kNoToken && vocabulary.findSpecial("<|call|>") != kNoToken) {
        std::erase(endTokens, vocabulary.findSpecial("<|end|>"));
    }
}

Token TokenizerRules::named(const std::string& name) const {
    const auto found = namedTokens.find(name);
    if (found == namedTokens.end()) return kNoToken;
    const Token special = vocabulary.findSpecial(found->second);
    return special != kNoToken ? special : vocabulary.find(found->second);
}

void markAsControl(TokenEntry& entry) {
    const bool bracketed = entry.spelling.size() > 2 && (entry.spelling[0] == '<' || entry.spelling[0] == '[');
    if (entry.kind == TokenKind::Added || (bracketed && !entry.spelling.starts_with("<0x"))) {
        entry.kind = TokenKind::Control;
    }
}

std::vector<Step> spaceMarking(bool addsPrefix, bool onlyAtStart) {
    std::vector<Step> steps{step::Replace{" ", std::string(kSpaceMark)}};
    if (addsPrefix) steps.emplace_back(step::Prepend{.prefix = std::string(kSpaceMark), .onlyAtStart = onlyAtStart});
    return steps;
}

TokenKind kindOfPieceType(int64_t type) {
    if (type < 0 || type >= std::ssize(kKindsByPieceType)) {
        fail(Fault::BadFile, "The model's vocabulary has a token of the unknown type {}.", type);
    }
    return kKindsByPieceType[type];
}

int64_t pieceTypeOf(TokenKind kind) {
    return kKindsByPieceType.rend() - std::find(kKindsByPieceType.rbegin(), kKindsByPieceType.rend(), kind) - 1;
}

}  // namespace dray
