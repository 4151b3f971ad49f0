#include <charconv>
#include <unordered_set>

#include "inference/text/settings_file.h"
#include "inference/text/tokenizer/json_steps.h"
#include "inference/text/tokenizer/rules.h"
#include "inference/text/tokenizer/sentencepiece_model.h"
#include "inference/text/tokenizer/split_rules.h"
#include "inference/text/tokenizer/tiktoken_files.h"
#include "inference/text/tokenizer/tokenizer_json.h"

namespace dray {
namespace {

using Tree = nlohmann::json;

// How far past the count of tokens an id may lie.
constexpr uint64_t kMaxIdGap = 1 << 16;

// Old files write a token as an object.
const std::string& spellingOf(const Tree& token) { return textOf(token.is_object() ? token.at("content") : token); }

class CheckpointReader {
public:
    explicit CheckpointReader(const std::filesystem::path& folder)
        : folder_(folder),
          config_(readSettingsFile(folder / "tokenizer_config.json")),
          oldNames_(readSettingsFile(folder / "special_tokens_map.json")),
          oldAddedTokens_(readSettingsFile(folder / "added_tokens.json")) {}

    TokenizerRules read() {
        // Beside the makers' own files, a tokenizer.json is someone's translation.
        const auto json = folder_ / "tokenizer.json";
        const bool wantsTiktoken = !isPresent(json) || fieldOf(config_, "tokenizer_class") == "TikTokenTokenizer";
        if (const auto grok = folder_ / "tokenizer.tok.json"; isPresent(grok)) {
            rules_.namedTokens = {{"eos_token", "<|eos|>"}, {"pad_token", "<|pad|>"}};
            readTiktoken(readGrokVocabulary(grok), grok);
        } else if (const auto kimi = folder_ / "tiktoken.model"; wantsTiktoken && isPresent(kimi)) {
            rules_.namedTokens = {{"bos_token", "[BOS]"}, {"eos_token", "[EOS]"}};
            readTiktoken(readKimiVocabulary(kimi), kimi);
            refuseGaps(kimi);
        } else if (isPresent(json)) {
            readingFile(json, [&] { readJson(TokenizerJson(json)); });
        } else if (const auto model = folder_ / "tokenizer.model"; isPresent(model)) {
            readSentencePiece(SentencePieceModel(model));
        } else if (isPresent(folder_ / "tekken.json")) {
            fail(Fault::Unsupported,
                 "The model's only tokenizer is Mistral's tekken.json, which Dray does not read. Use a GGUF version.");
        } else {
            fail(
                Fault::BadFile,
                "{} has neither tokenizer.json nor tokenizer.model, tiktoken.model or tokenizer.tok.json. Download the "
                "model's tokenizer too.",
                folder_.string());
        }
        rules_.merging.index(rules_.vocabulary);
        return std::move(rules_);
    }

private:
    bool configFlag(const char* key, bool fallback) const {
        return readingFile(folder_ / "tokenizer_config.json", [&] { return flagOf(config_, key, fallback); });
    }

    TokenEntry& entryAt(uint64_t id) {
        if (id >= idLimit_) {
            fail(Fault::BadFile, "The tokenizer in {} has the id {}, far past its other tokens.", folder_.string(), id);
        }
        if (id >= entries_.size()) entries_.resize(id + 1);
        return entries_[id];
    }

    void addToken(uint64_t id, const Tree& token) {
        const bool special = flagOf(token, "special");
        if (flagOf(token, "single_word")) {
            fail(Fault::Unsupported, "The model's token {:.80} is marked single_word, which Dray does not support.",
                 spellingOf(token));
        }
        entryAt(id) = {spellingOf(token), special ? TokenKind::Control : TokenKind::Added, flagOf(token, "lstrip"),
                       flagOf(token, "rstrip"), flagOf(token, "normalized", !special)};
    }

    void readAddedTokens() {
        for (const auto& [key, token] : fieldOf(config_, "added_tokens_decoder").items()) {
            uint64_t id = 0;
            if (std::from_chars(key.data(), key.data() + key.size(), id).ec != std::errc()) {
                fail(Fault::BadFile, "An added token in tokenizer_config.json has the id \"{:.40}\".", key);
            }
            addToken(id, token);
        }
    }

    void readNames(const Tree& settings) {
        for (const auto& [key, value] : settings.items()) {
            if (key.ends_with("_token") && (value.is_string() || value.is_object())) {
                rules_.namedTokens[key] = spellingOf(value);
                controlNames_.insert(spellingOf(value));
            } else if (key == "additional_special_tokens" || key == "extra_special_tokens") {
                for (const Tree& token : value) controlNames_.insert(spellingOf(token));
                if (value.is_object()) readNames(value);
            }
        }
    }

    // Completes the entries from the files of settings, and makes the vocabulary.
    void setTokens(Alphabet alphabet) {
        const auto readOldNames = [&] {
            readingFile(folder_ / "special_tokens_map.json", [&] { readNames(oldNames_); });
        };
        // The old file gives way only to a configuration of the newer kind.
        const bool newer = config_.contains("added_tokens_decoder");
        if (newer) readOldNames();
        readingFile(folder_ / "tokenizer_config.json", [&] {
            readAddedTokens();
            readNames(config_);
        });
        if (!newer) readOldNames();
        for (TokenEntry& entry : entries_) {
            if (controlNames_.contains(entry.spelling)) markAsControl(entry);
        }
        rules_.setTokens(std::move(entries_), alphabet);

        if (!rules_.addsBos) {
            rules_.bos = rules_.named("bos_token");
        } else if (!rules_.vocabulary.contains(rules_.bos)) {
            fail(Fault::BadFile, "The post-processor in tokenizer.json adds a token that is not in the vocabulary.");
        }
        if (const Token eos = rules_.named("eos_token"); eos != kNoToken) rules_.endTokens.push_back(eos);
    }

    static void checkModel(const Tree& model) {
        // The oldest files give no type.
        const std::string type = model.value("type", model.contains("unk_id") ? "Unigram" : "BPE");
        if (type != "BPE") {
            fail(Fault::Unsupported, "The model's tokenizer is of the kind \"{:.80}\", and Dray supports only BPE.",
                 type);
        }
        for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"}) {
            const Tree& affix = fieldOf(model, key);
            if (affix.is_null() || textOf(affix).empty()) continue;
            fail(Fault::Unsupported, "The model's tokenizer.json sets {}, which Dray does not support.", key);
        }
    }

    void readJson(const TokenizerJson& file) {
        const Tree& model = file.tree.at("model");
        checkModel(model);
        const Alphabet alphabet = readJsonSteps(file.tree, rules_);
        const Tree& added = fieldOf(file.tree, "added_tokens");
        idLimit_ = file.ids.size() + added.size() + kMaxIdGap;
        entries_.reserve(file.ids.size() + added.size());
        for (size_t at = 0; at < file.ids.size(); ++at) entryAt(file.ids[at]) = {file.spellings[at], TokenKind::Normal};
        for (const Tree& token : added) addToken(idOf(token.at("id")), token);
        setTokens(alphabet);
        rules_.addsBos = rules_.addsBos || configFlag("add_bos_token", false);

        MergeRules& merging = rules_.merging;
        merging.prefersWholePiece = flagOf(model, "ignore_merges");
        merging.fallsBackToBytes = alphabet == Alphabet::Bytes || flagOf(model, "byte_fallback");
        merging.fusesUnknown = flagOf(model, "fuse_unk");
        if (const Tree& unknown = fieldOf(model, "unk_token"); !unknown.is_null()) {
            merging.unknown = rules_.vocabulary.find(textOf(unknown));
        }
        merging.merges.reserve(file.mergeHalves.size() / 2);
        for (size_t at = 0; at < file.mergeHalves.size(); at += 2) {
            if (merging.addMerge(rules_.vocabulary, file.mergeHalves[at], file.mergeHalves[at + 1])) continue;
            fail(Fault::BadFile,
                 "tokenizer.json merges \"{:.40}\" and \"{:.40}\", which its vocabulary does not allow.",
                 file.mergeHalves[at], file.mergeHalves[at + 1]);
        }
    }

    void readSentencePiece(const SentencePieceModel& model) {
        idLimit_ = model.scores.size() + kMaxIdGap;
        for (size_t id = 0; id < model.scores.size(); ++id) {
            entries_.push_back(
                {.spelling = model.spellings[id], .kind = kindOfPieceType(model.types[id]), .normalized = true});
            if (model.types[id] == kUnknownPieceType) rules_.merging.unknown = static_cast<Token>(id);
        }
        readingFile(folder_ / "added_tokens.json", [&] {
            for (auto token = oldAddedTokens_.begin(); token != oldAddedTokens_.end(); ++token) {
                entryAt(idOf(token.value())) = {token.key(), TokenKind::Added};
            }
        });
        rules_.namedTokens = {{"bos_token", "<s>"}, {"eos_token", "</s>"}, {"unk_token", "<unk>"}};
        setTokens(Alphabet::Characters);  // before the normalizer, as the pieces are spelled with ▁ already
        rules_.normalizer = spaceMarking(configFlag("add_prefix_space", model.addsPrefix), !configFlag("legacy", true));
        rules_.addsBos = configFlag("add_bos_token", true);
        rules_.merging.fusesUnknown = true;
        std::vector<double> scores = model.scores;
        scores.resize(rules_.vocabulary.size(), -std::numeric_limits<double>::infinity());
        rules_.merging.rankByScore(scores);
    }

    void readTiktoken(const TiktokenFile& file, const std::filesystem::path& path) {
        idLimit_ = file.entries.size() + kMaxIdGap;
        for (const auto& [id, spelling, special] : file.entries) {
            if (entryAt(id).kind != TokenKind::Unused) {
                fail(Fault::BadFile, "{} is damaged: it has the id {} twice. Download it again.", path.string(), id);
            }
            entryAt(id) = {spelling, special ? TokenKind::Control : TokenKind::Normal};
        }
        setTokens(Alphabet::Bytes);
        for (int byte = 0; byte <= 0xF4; ++byte) {  // those that UTF-8 uses
            if (byte == 0xC0 || byte == 0xC1 || rules_.vocabulary.ofByte(static_cast<char>(byte)) != kNoToken) continue;
            fail(Fault::BadFile, "{} is damaged: it has no token for byte {}. Download it again.", path.string(), byte);
        }
        rules_.splitter = (file.pattern ? SplitRule{.patterns = {*file.pattern}} : splitRuleNamed(file.rule)).steps();
        rules_.merging.prefersWholePiece = true;
        rules_.merging.rankById(rules_.vocabulary);
    }

    // A list of lines shows that it was cut short only by the ids left free before the added tokens.
    void refuseGaps(const std::filesystem::path& path) const {
        for (Token token = 0; token < rules_.vocabulary.size(); ++token) {
            if (rules_.vocabulary.kind(token) != TokenKind::Unused) continue;
            fail(Fault::BadFile, "{} is cut short: there is no token {}. Download it again.", path.string(), token);
        }
    }

    static uint64_t idOf(const Tree& id) { return id.get_ref<const Tree::number_unsigned_t&>(); }

    std::filesystem::path folder_;
    Tree config_;
    Tree oldNames_;
    Tree oldAddedTokens_;
    std::vector<TokenEntry> entries_;
    uint64_t idLimit_ = 0;
    std::unordered_set<std::string_view> controlNames_;
    TokenizerRules rules_;
};

}  // namespace

TokenizerRules readCheckpointTokenizer(const std::filesystem::path& folder) { return CheckpointReader(folder).read(); }

}  // namespace dray
