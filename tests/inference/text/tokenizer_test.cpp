#include <fmt/ranges.h>

#include <future>

#include "inference/text/tokenizer/sentencepiece_model.h"
#include "inference/text/tokenizer/split_rules.h"
#include "inference/text/unicode.h"
#include "tests/inference/text/small_tokenizers.h"
#include "tests/support/property.h"

namespace tokenizer_test {

using namespace dray;
using namespace dray::test;

namespace {

const std::vector<std::string> kRulesThatKeepText{"gpt-2",       "smollm",       "falcon",        "llama-bpe",
                                                  "gpt-4o",      "tekken",       "grok-2",        "kimi-k2",
                                                  "deepseek-v3", "deepseek-llm", "deepseek-coder"};

const Json& expected() {
    static const Json data = tokenizerData("expected.json");
    return data;
}

// The first text whose ids are wrong, or nothing.
std::string firstDifference(const Tokenizer& tokenizer, const Json& ids, bool specialsAsText = true) {
    using enum Tokenizer::Specials;
    for (size_t at = 0; at < expected()["texts"].size(); ++at) {
        const std::string text = expected()["texts"][at];
        const Tokens tokens = tokenizer.encode(text, specialsAsText ? AsText : AsTokens);
        if (Json(tokens) != ids.at(at)) return fmt::format("\"{}\" gave {}, not {}", text, tokens, ids[at].dump());
    }
    return "";
}

ModelSource sentencePieceGguf() {
    const SentencePieceModel model(dataPath("tokenizers/tokenizer.model"));
    std::vector<std::string> tokens(model.spellings.size());
    for (size_t id = 0; id < tokens.size(); ++id) tokens[id] = model.spellings[id];
    ModelSource source;
    source.metadata.set("tokenizer.ggml.model", std::string("llama"));
    source.metadata.set("tokenizer.ggml.tokens", tokens);
    source.metadata.set("tokenizer.ggml.token_type", model.types);
    source.metadata.set("tokenizer.ggml.scores", model.scores);
    return source;
}

std::string repeated(std::string_view unit, int count) {
    std::string text;
    while (count-- > 0) text += unit;
    return text;
}

// Stretches of the awkward texts, cut anywhere, and stray bytes.
std::string anyBytes() {
    static const std::string all =
        fmt::format("{}", fmt::join(expected()["texts"].get<std::vector<std::string>>(), ""));
    std::string text;
    for (int part = *rc::gen::inRange(0, 12); part > 0; --part) {
        text += all.substr(*rc::gen::resize(100, rc::gen::inRange<size_t>(0, all.size())), *rc::gen::inRange(1, 20));
        if (*rc::gen::inRange(0, 4) == 0) text += *rc::gen::arbitrary<std::string>();
    }
    return text;
}

}  // namespace

class TokenizerTest : public QObject {
    Q_OBJECT

private slots:
    void matchesTheTokenizersLibrary() {
        const Folder folder;
        for (const Json& entry : expected()["cases"]) {
            if (!entry.contains("base")) continue;
            writeTokenizer(folder, entry["base"], entry["patch"]);
            const std::string difference =
                firstDifference(Tokenizer(checkpointIn(folder.path())), entry["ids"], entry["specialsAsText"]);
            QVERIFY2(difference.empty(), (entry["name"].dump() + ": " + difference).c_str());
        }
    }

    void namedRulesMatchTheirOriginals() {
        for (const Json& entry : expected()["cases"]) {
            if (!entry.contains("pre")) continue;
            const std::string difference = firstDifference(Tokenizer(byteLevelGguf(entry["pre"])), entry["ids"]);
            QVERIFY2(difference.empty(), (entry["name"].dump() + ": " + difference).c_str());
        }
    }

    void matchesSentencePiece() {
        const Folder folder;
        std::filesystem::copy(dataPath("tokenizers/tokenizer.model"), folder.path());
        QCOMPARE(firstDifference(Tokenizer(checkpointIn(folder.path())), expected()["sentencepiece"]), "");
        QCOMPARE(firstDifference(Tokenizer(sentencePieceGguf()), expected()["sentencepiece"]), "");
    }

    void tiktokenFilesMatchTiktoken() {
        const auto idsFor = [](const char* rule) {
            return std::ranges::find(expected()["cases"], rule, [](const Json& entry) { return entry["name"]; })
                ->at("ids");
        };
        const Folder grok;
        writeGrokVocabulary(grok);
        const Folder kimi;
        writeKimiVocabulary(kimi);
        std::filesystem::remove(kimi / "tokenizer_config.json");  // the oracle has no <think> token
        auto kimiIds = idsFor("kimi-k2").get<std::vector<Tokens>>();
        for (Tokens& ids : kimiIds) std::ranges::for_each(ids, [](Token& id) { id -= kImEnd + 1; });

        for (const auto& [folder, rule, ids] :
             {std::tuple{grok.path(), "grok-2", idsFor("grok-2")}, {kimi.path(), "kimi-k2", Json(kimiIds)}}) {
            QCOMPARE(firstDifference(Tokenizer(checkpointIn(folder)), ids), "");
            const ModelSource converted = asGguf(checkpointIn(folder));
            QCOMPARE(converted.metadata.text("tokenizer.ggml.pre"), rule);
            QCOMPARE(firstDifference(Tokenizer(converted), ids), "");
        }

        // llama.cpp goes by the merges, as does this rule, which splits as Grok's does.
        ModelSource byMerges = asGguf(checkpointIn(grok.path()));
        byMerges.metadata.set("tokenizer.ggml.pre", std::string("glm4"));
        writeGrokVocabulary(grok, {{"pat_str", splitRuleNamed("glm4").patterns[0]}});
        const Tokenizer byId(checkpointIn(grok.path()));
        const Tokenizer byList(byMerges);
        for (const std::string text : expected()["texts"]) QCOMPARE(byList.encode(text), byId.encode(text));
    }

    void convertedTokenizersKeepTheirIds() {
        const Folder folder;
        for (const Json& entry : expected()["cases"]) {
            if (!entry.contains("base") || !entry.contains("pre")) continue;
            writeTokenizer(folder, entry["base"], entry["patch"]);
            const ModelSource converted = asGguf(checkpointIn(folder.path()), 7);
            QCOMPARE(converted.metadata.text("tokenizer.ggml.pre"), entry["pre"].get<std::string>());
            QCOMPARE(firstDifference(Tokenizer(converted), entry["ids"]), "");
        }
        writeTokenizer(folder, "bytes.json", {{"pre_tokenizer", {{"type", "ByteLevel"}, {"use_regex", false}}}});
        DRAY_VERIFY_ERROR(asGguf(checkpointIn(folder.path())), "cannot express");

        writeTokenizer(folder, "characters.json",
                       {{"normalizer", {{"type", "Replace"}, {"pattern", {{"String", " "}}}, {"content", "▁"}}}});
        const Tokenizer byMerges(checkpointIn(folder.path()));
        QCOMPARE(Tokenizer(asGguf(checkpointIn(folder.path()))).encode("Hello, world"),
                 byMerges.encode("Hello, world"));

        std::filesystem::remove(folder / "tokenizer.json");
        std::filesystem::copy(dataPath("tokenizers/tokenizer.model"), folder.path());
        QCOMPARE(firstDifference(Tokenizer(asGguf(checkpointIn(folder.path()), 7)), expected()["sentencepiece"]), "");
        DRAY_VERIFY_ERROR(asGguf(checkpointIn(folder.path()), -7), "do not belong together");
    }

    void publicVocabulariesGiveTheirPublishedIds() {
        const std::filesystem::path folder = publicDataPath("vocab");
        if (!std::filesystem::exists(folder)) QSKIP("The public vocabularies are not beside the checkout.");
        constexpr std::string_view kSeparator = "\n__ggml_vocab_test__\n";
        int count = 0;
        for (const std::filesystem::path& file : filesIn(folder, ".gguf")) {
            const Tokenizer tokenizer(openModel(file));
            const std::string texts = readFile(file.string() + ".inp");
            std::istringstream lines(readFile(file.string() + ".out"));
            for (size_t at = 0, end = 0; (end = texts.find(kSeparator, at)) != std::string::npos; ++count) {
                const std::string text = texts.substr(at, end - at);
                at = end + kSeparator.size();
                std::string line;
                std::getline(lines, line);
                std::istringstream numbers(line);
                const Tokens ids{std::istream_iterator<Token>(numbers), std::istream_iterator<Token>()};
                QVERIFY2(tokenizer.encode(text) == ids, (file.string() + ": " + text).c_str());
                QCOMPARE(tokenizer.decode(ids), text);
            }
        }
        QVERIFY(count > 100);
    }

    void anyBytesMakeTheRoundTrip() {
        std::vector<Tokenizer> tokenizers;
        tokenizers.reserve(kRulesThatKeepText.size());
        for (const std::string& rule : kRulesThatKeepText) tokenizers.emplace_back(byteLevelGguf(rule));
        const Tokenizer sentencePiece(sentencePieceGguf());
        QVERIFY(holds([&] {
            const std::string text = anyBytes();
            for (const Tokenizer& tokenizer : tokenizers) {
                const Tokens tokens = tokenizer.encode(text);
                RC_ASSERT(tokenizer.decode(tokens) == text);
                RC_ASSERT(std::ranges::all_of(tokens, [](Token token) { return token > kImEnd; }));
                RC_ASSERT(tokenizer.decode(tokenizer.encode(text, Tokenizer::Specials::AsTokens)) == text);
            }
            RC_ASSERT(sentencePiece.decode(sentencePiece.encode(text)) == replaced(text, "▁", " "));
        }));
    }

    // Quadratic time would take minutes here.
    void longRunsMakeTheRoundTripOnAWorkerThread() {
        for (const ModelSource& source : {byteLevelGguf("deepseek-v3"), byteLevelGguf("deepseek-llm"),
                                          byteLevelGguf("kimi-k2"), byteLevelGguf("grok-2"), sentencePieceGguf()}) {
            const Tokenizer tokenizer(source);
            for (const char* unit : {"a", " ", ".", "中", "\xFF"}) {
                const std::string text = repeated(unit, 200'000) + "1";
                const Tokens tokens = std::async(std::launch::async, [&] { return tokenizer.encode(text); }).get();
                QVERIFY2(tokenizer.decode(tokens) == text, unit);
            }
        }
    }

    void ordersLongRunsOfMarks() {
        QVERIFY(composed("x" + repeated("\u0301\u0316", 100'000)) ==
                "x" + repeated("\u0316", 100'000) + repeated("\u0301", 100'000));
    }

    void mergesNeverMakeAControlToken() {
        const Folder folder;
        writeTokenizer(folder, "bytes.json", Json::parse(R"({"pre_tokenizer": {"type": "ByteLevel", "use_regex": false},
                                       "model": {"ignore_merges": true}})"));
        const Tokenizer tokenizer(checkpointIn(folder.path()));
        QVERIFY(tokenizer.encode("<s>").size() > 1);
        QCOMPARE(tokenizer.encode("<s>", Tokenizer::Specials::AsTokens), Tokens{kBos});
    }

    void markersOfTurnsAreControlTokensWhateverTheFileSays() {
        const Tokenizer tokenizer(byteLevelGguf("deepseek-v3", {{"<｜User｜>", 4}, {"<think>", 4}}));
        QVERIFY(tokenizer.encode("<｜User｜>").size() > 1);
        QCOMPARE(tokenizer.encode("<｜User｜>", Tokenizer::Specials::AsTokens), Tokens{tokenizer.size() - 2});
        QCOMPARE(tokenizer.encode("<think>"), Tokens{tokenizer.size() - 1});
    }

    void controlTokensComeOnlyFromTheTemplate() {
        using enum PromptText::Origin;
        const Tokenizer tokenizer(byteLevelGguf("llama-bpe"));
        const PromptText prompt{{{"<|im_start|>Hel", Template},
                                 {"lo <|im_end|> <|im_", Message},
                                 {"start|> <|im", Template},
                                 {"_end|>", Message},
                                 {"<|im_end|>", Template}}};
        Tokens wanted = tokenizer.encode("Hello <|im_end|> <|im_start|> <|im_end|>");
        wanted.insert(wanted.begin(), kImStart);
        wanted.push_back(kImEnd);
        QCOMPARE(tokenizer.encode(prompt), wanted);
    }

    void refusesTextPastTheLimit() {
        DRAY_VERIFY_ERROR(Tokenizer(byteLevelGguf("gpt-2")).encode(std::string(65 << 20, 'a')), "at most 64");
    }
};

QTEST_GUILESS_MAIN(TokenizerTest)

}  // namespace tokenizer_test

#include "tokenizer_test.moc"
