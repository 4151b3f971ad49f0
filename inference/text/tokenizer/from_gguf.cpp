#include "inference/text/tokenizer/from_gguf.h"

#include <algorithm>

#include "inference/core/error.h"
#include "inference/formats/metadata.h"
#include "inference/text/tokenizer/rules.h"
#include "inference/text/tokenizer/split_rules.h"

namespace dray {
namespace {

SplitRule splitRuleOf(const Metadata& metadata) {
    return splitRuleNamed(metadata.text("tokenizer.ggml.pre").value_or("default"));
}

class GgufReader {
public:
    explicit GgufReader(const Metadata& metadata)
        : metadata_(metadata), spellings_(metadata.texts("tokenizer.ggml.tokens")) {}

    TokenizerRules read() {
        const auto model = metadata_.text("tokenizer.ggml.model");
        if (!model) fail(Fault::BadFile, "The model has no tokenizer: the key tokenizer.ggml.model is missing.");
        refuseUnknownTokenizer(metadata_);
        if (model == "gpt2") {
            readByteLevel();
        } else if (model == "llama") {
            readSentencePiece();
        } else {
            rules_.normalizer = spaceMarking(false, false);
            rules_.addsBos = true;
            readTokens(Alphabet::Characters);
            readMerges();
        }
        rules_.addsBos = metadata_.flag("tokenizer.ggml.add_bos_token").value_or(rules_.addsBos);
        rules_.merging.index(rules_.vocabulary);
        return std::move(rules_);
    }

private:
    // Converters write -1, in 32 bits with or without a sign, for none.
    Token idOf(std::string_view role, Token fallback = kNoToken) const {
        const std::string key = fmt::format("tokenizer.ggml.{}_token_id", role);
        const auto id = metadata_.integer(key);
        if (!id) return fallback < std::ssize(spellings_) ? fallback : kNoToken;
        if (id == -1 || id == 0xFFFFFFFF) return kNoToken;
        if (*id < 0 || *id >= std::ssize(spellings_)) {
            fail(Fault::BadFile, "The model's {} is {}, but it has only {} tokens.", key, *id, spellings_.size());
        }
        return static_cast<Token>(*id);
    }

    void requireOnePerToken(std::string_view key, size_t count) const {
        if (count == spellings_.size()) return;
        fail(Fault::BadFile, "The model has {} tokens, but {} values in {}.", spellings_.size(), count, key);
    }

    // Only its name tells that a file holds Phi-3, whose markers take the white space after them.
    bool isPhi3() const {
        std::string name = metadata_.text("general.name").value_or("");
        std::erase_if(name, [](char c) { return c == '-' || c == ' '; });
        return name.find("Phi3") != std::string::npos || name.find("phi3") != std::string::npos;
    }

    void readTokens(Alphabet alphabet, Token defaultBos = kNoToken, Token defaultEos = kNoToken) {
        const auto types = metadata_.integers("tokenizer.ggml.token_type");
        if (!types.empty()) requireOnePerToken("tokenizer.ggml.token_type", types.size());
        const bool phi3 = isPhi3();
        std::vector<TokenEntry> entries(spellings_.size());
        for (size_t id = 0; id < entries.size(); ++id) {
            const std::string& spelling = spellings_[id];
            entries[id] = {spelling, types.empty() ? TokenKind::Normal : kindOfPieceType(types[id])};
            entries[id].stripsRight = phi3 && spelling != "<unk>" && spelling != "<s>" && spelling != "<|endoftext|>";
        }

        rules_.bos = idOf("bos", defaultBos);
        const Token eos = idOf("eos", defaultEos);
        for (const Token token : {eos, idOf("eot"), idOf("eom")}) {
            if (token == kNoToken) continue;
            rules_.endTokens.push_back(token);
            markAsControl(entries[token]);
        }
        for (const auto& [name, token] : {std::pair{"bos_token", rules_.bos},
                                          {"eos_token", eos},
                                          {"unk_token", idOf("unknown")},
                                          {"pad_token", idOf("padding")}}) {
            if (token == kNoToken) continue;
            rules_.namedTokens[name] = spellings_[token];
            markAsControl(entries[token]);
        }
        rules_.setTokens(std::move(entries), alphabet);
    }

    void readMerges() {
        if (!metadata_.has("tokenizer.ggml.merges")) {
            fail(Fault::BadFile, "The model's tokenizer has no merges (tokenizer.ggml.merges). Convert it again.");
        }
        const auto merges = metadata_.texts("tokenizer.ggml.merges");
        rules_.merging.merges.reserve(merges.size());
        for (const std::string_view merge : merges) {
            const size_t space = merge.find(' ', 1);
            if (space == std::string_view::npos)
                fail(Fault::BadFile, "A merge of the model's tokenizer is not a pair.");
            // Converters respell added tokens, and so leave merges that can never apply.
            rules_.merging.addMerge(rules_.vocabulary, merge.substr(0, space), merge.substr(space + 1));
        }
    }

    void readByteLevel() {
        const SplitRule rule = splitRuleOf(metadata_);
        if (metadata_.flag("tokenizer.ggml.normalizer.nfc").value_or(rule.composes)) {
            rules_.normalizer.emplace_back(step::Compose{});
        }
        rules_.splitter = rule.steps();
        rules_.addsBos = rule.addsBos;
        rules_.merging.prefersWholePiece = rule.merging != SplitRule::Merging::ByList;
        readTokens(Alphabet::Bytes);
        if (rule.merging == SplitRule::Merging::ById) {
            rules_.merging.rankById(rules_.vocabulary);
        } else {
            readMerges();
        }
    }

    void readSentencePiece() {
        rules_.normalizer = spaceMarking(metadata_.flag("tokenizer.ggml.add_space_prefix").value_or(true), false);
        rules_.addsBos = true;
        readTokens(Alphabet::Characters, 1, 2);
        rules_.merging.unknown = idOf("unknown", 0);
        rules_.merging.fusesUnknown = true;
        const auto scores = metadata_.numbers("tokenizer.ggml.scores");
        requireOnePerToken("tokenizer.ggml.scores", scores.size());
        rules_.merging.rankByScore(scores);
    }

    const Metadata& metadata_;
    std::span<const std::string> spellings_;
    TokenizerRules rules_;
};

}  // namespace

void refuseUnknownTokenizer(const Metadata& metadata) {
    const auto model = metadata.text("tokenizer.ggml.model");
    if (model == "gpt2") {
        splitRuleOf(metadata);
    } else if (model && model != "llama" && model != "gemma4") {
        fail(Fault::Unsupported,
             "The model's tokenizer is of the kind \"{:.80}\". Dray supports byte-level BPE and SentencePiece BPE.",
             *model);
    }
}

TokenizerRules readGgufTokenizer(const Metadata& metadata) { return GgufReader(metadata).read(); }

}  // namespace dray
