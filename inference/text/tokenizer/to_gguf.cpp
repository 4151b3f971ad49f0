#include "inference/text/tokenizer/to_gguf.h"

#include <algorithm>
#include <unordered_set>

#include "inference/core/error.h"
#include "inference/formats/model_source.h"
#include "inference/text/tokenizer/rules.h"
#include "inference/text/tokenizer/split_rules.h"

namespace dray {
namespace {

// No two split rules cut this alike.
constexpr std::string_view kProbe =
    "Hello,   world!  I'm sure it's THEY'RE we'Ve camelCase XMLHttpRequest snake_case ÉcoleNormale ПриветМир\n\n\n"
    "a \r\n\r\n  b\t\tc \n1 12 123 1234 1234567 3.14159 x1y22z٣٤٥٦ x   12  ½\n\n1. path/to//file.txt;\n/usr ...\n\n"
    "(a+b)*c<=d $x^2 `q`|~ 中文、汉字。々ひらがなカタカナー한국어abc漢Def！ e\u0301 \u00e9 नमस्ते 🚀 👩🏽\u200d💻 "
    "the the and of to in that is was for\u00a0\u00a0on\u3000 ?!?! end  ";

std::string keyOf(std::string_view name) { return fmt::format("tokenizer.ggml.{}", name); }

// Where the pieces of the probe end.
std::vector<size_t> cutsOf(std::span<const Step> steps) {
    std::vector<size_t> cuts{0};
    applySteps(steps, kProbe, TextPlace::Start,
               [&](std::string_view piece, TextPlace) { cuts.push_back(cuts.back() + piece.size()); });
    return cuts;
}

class GgufTokenizerWriter {
public:
    GgufTokenizerWriter(const Tokenizer& tokenizer, int size)
        : tokenizer_(tokenizer), rules_(tokenizer.rules()), vocabulary_(rules_.vocabulary), size_(size) {}

    Metadata write(std::span<const int64_t> endTokens) {
        writeTokens();
        writeRoles(endTokens);
        if (!(vocabulary_.alphabet() == Alphabet::Bytes ? writeByteLevel() : writeSentencePiece())) {
            fail(Fault::Unsupported,
                 "The model's tokenizer prepares text in a way that a GGUF file cannot express. Run the checkpoint "
                 "itself.");
        }
        return std::move(file_.metadata);
    }

private:
    void set(std::string_view name, Metadata::Value value) { file_.metadata.set(keyOf(name), std::move(value)); }

    bool isFaithful() const { return Tokenizer(file_).encode(kProbe) == tokenizer_.encode(kProbe); }

    // llama.cpp wants a token for each output, and no spelling twice.
    void writeTokens() {
        for (Token token = size_; token < vocabulary_.size(); ++token) {
            if (vocabulary_.kind(token) != TokenKind::Normal) continue;
            fail(Fault::BadFile, "The tokenizer has {} tokens and the model only {}: they do not belong together.",
                 vocabulary_.size(), size_);
        }
        std::vector<std::string> spellings(size_);
        std::vector<int64_t> types(size_);
        std::unordered_set<std::string> taken;
        for (const bool normal : {false, true}) {
            for (Token token = 0; token < size_; ++token) {
                TokenKind kind = vocabulary_.kind(token);
                if ((kind == TokenKind::Normal) != normal) continue;
                if (kind != TokenKind::Unused) spellings[token] = vocabulary_.spelling(token);
                if (spellings[token].empty() || !taken.insert(spellings[token]).second) {
                    spellings[token] = fmt::format("[PAD{}]", token);
                    kind = TokenKind::Unused;
                }
                const bool unknown = token == rules_.merging.unknown && kind == TokenKind::Control;
                types[token] = unknown ? kUnknownPieceType : pieceTypeOf(kind);
            }
        }
        set("tokens", std::move(spellings));
        set("token_type", std::move(types));
    }

    void setRole(std::string_view role, int64_t token) {
        if (token >= 0 && token < size_) set(fmt::format("{}_token_id", role), token);
    }

    void writeRoles(std::span<const int64_t> endTokens) {
        const Token eos = rules_.named("eos_token");
        setRole("bos", rules_.bos);
        setRole("unknown", rules_.merging.unknown != kNoToken ? rules_.merging.unknown : rules_.named("unk_token"));
        setRole("padding", rules_.named("pad_token"));
        set("add_bos_token", tokenizer_.addsBos());

        // Readers know the usual markers by their spellings, but llama.cpp does not know Grok's.
        std::vector<int64_t> ends;
        if (eos != kNoToken) ends.push_back(eos);
        for (const int64_t token : endTokens) {
            const bool known = std::ranges::count(ends, token) + std::ranges::count(rules_.endTokens, token) > 0;
            if (vocabulary_.contains(token) && (ends.empty() || !known)) ends.push_back(token);
        }
        if (const Token separator = vocabulary_.findSpecial("<|separator|>"); separator != kNoToken) {
            setRole("seperator", separator);  // GGUF's spelling
            ends.push_back(separator);
        }
        constexpr std::array kRoles{"eos", "eot", "eom"};
        for (size_t at = 0; at < std::min(ends.size(), kRoles.size()); ++at) setRole(kRoles[at], ends[at]);
    }

    std::vector<std::string> merges() const {
        std::vector<std::string> pairs;
        const auto add = [&](Token left, Token right) {
            pairs.push_back(vocabulary_.spelling(left) + ' ' + vocabulary_.spelling(right));
        };
        for (const MergeRules::Merge& merge : rules_.merging.merges) add(merge.left, merge.right);
        // tiktoken joins any two tokens that spell a third, in the order of the third's id.
        for (Token token = 0; token < std::ssize(rules_.merging.tokenRanks); ++token) {
            if (vocabulary_.kind(token) != TokenKind::Normal) continue;
            const std::string_view key = vocabulary_.key(token);
            for (size_t cut = 1; cut < key.size(); ++cut) {
                const Token left = vocabulary_.findText(key.substr(0, cut));
                const Token right = left == kNoToken ? kNoToken : vocabulary_.findText(key.substr(cut));
                if (right != kNoToken) add(left, right);
            }
        }
        return pairs;
    }

    // Files write one rule in many ways, so it is known by what it does. The closest come first.
    std::vector<SplitRule> likelyRules(bool composes) const {
        using enum SplitRule::Merging;
        const MergeRules& merging = rules_.merging;
        const auto kind = !merging.tokenRanks.empty() ? ById : merging.prefersWholePiece ? WholePieceFirst : ByList;
        const std::vector<size_t> cuts = cutsOf(rules_.splitter);
        std::multimap<std::tuple<size_t, bool, bool>, SplitRule> byDistance;
        for (SplitRule& rule : allSplitRules()) {
            std::vector<size_t> unshared;
            std::ranges::set_symmetric_difference(cuts, cutsOf(rule.steps()), std::back_inserter(unshared));
            const std::tuple distance(unshared.size(), rule.merging != kind, rule.composes != composes);
            byDistance.emplace(distance, std::move(rule));
        }
        std::vector<SplitRule> rules;
        rules.reserve(byDistance.size());
        for (auto& [distance, rule] : byDistance) rules.push_back(std::move(rule));
        return rules;
    }

    bool writeByteLevel() {
        set("model", std::string("gpt2"));
        set("merges", merges());
        set("clean_spaces", false);  // or llama.cpp drops the space before punctuation as it decodes
        const bool composes = std::ranges::any_of(
            rules_.normalizer, [](const Step& step) { return std::holds_alternative<step::Compose>(step); });
        for (const SplitRule& rule : likelyRules(composes)) {
            set("pre", std::string(rule.names.front()));
            if (composes || rule.composes) set("normalizer.nfc", composes);
            if (isFaithful()) return true;
        }
        return false;
    }

    // Only the order of the scores matters.
    bool writeSentencePiece() {
        const MergeRules& merging = rules_.merging;
        std::vector<double> scores(vocabulary_.size(), -static_cast<double>(merging.merges.size()));
        for (size_t token = 0; token < merging.tokenRanks.size(); ++token)
            scores[token] = -1.0 * merging.tokenRanks[token];
        for (size_t rank = merging.merges.size(); rank-- > 0;) {
            scores[merging.merges[rank].result] = -static_cast<double>(rank);
        }
        scores.resize(size_);
        set("model", std::string("llama"));
        set("pre", std::string("default"));
        set("scores", std::move(scores));
        set("add_space_prefix", tokenizer_.addsSpace());
        return isFaithful();
    }

    const Tokenizer& tokenizer_;
    const TokenizerRules& rules_;
    const Vocabulary& vocabulary_;
    int size_;
    ModelSource file_;
};

}  // namespace

void writeGgufTokenizer(const Tokenizer& tokenizer, int size, std::span<const int64_t> endTokens, Metadata& keys) {
    const Metadata written = GgufTokenizerWriter(tokenizer, size).write(endTokens);
    for (const auto& [key, value] : written.entries()) keys.set(key, value);
}

}  // namespace dray
