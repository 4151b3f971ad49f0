#include "inference/core/error.h"
#include "tests/inference/text/small_tokenizers.h"
#include "tests/support/property.h"

namespace tokenizer_files_test {

using namespace dray;
using namespace dray::test;

namespace {

constexpr const char* kFullPatch = R"({
    "normalizer": {"type": "Sequence", "normalizers": [{"type": "NFC"}, {"type": "Prepend", "prepend": "▁"},
                   {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]},
    "pre_tokenizer": {"type": "Sequence", "pretokenizers": [
        {"type": "Split", "pattern": {"Regex": "[^\\s\\u0041]+(?!\\S)|\\p{N}{1,3}"}, "behavior": "Isolated"},
        {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": true}]},
    "post_processor": {"type": "Sequence", "processors": [{"type": "ByteLevel"}, {"type": "TemplateProcessing",
        "single": [{"SpecialToken": {"id": "<s>"}}, {"Sequence": {"id": "A"}}, {"SpecialToken": {"id": "</s>"}}],
        "special_tokens": {"<s>": {"ids": [1]}, "</s>": {"ids": [2]}}}]}})";

constexpr const char* kByteLevelPatch = R"({"pre_tokenizer": {"type": "ByteLevel"}})";

size_t anyIndex(size_t size) { return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, size)); }

void damage(std::string& bytes) {
    for (int edit = *rc::gen::inRange(1, 4); edit > 0 && !bytes.empty(); --edit) {
        bytes.replace(anyIndex(bytes.size()), anyIndex(3), anyIndex(3), static_cast<char>(anyIndex(256)));
    }
}

// Puts another value in the place of one, at any depth.
void damage(Json& tree) {
    static const Json values =
        Json::parse(R"([null, true, -1, 0, 7, 1e30, 4294967296, "", "a", "(", "a b", [], [[]], ["a"], {}, {"a": 1}])");
    Json* place = &tree;
    do {
        place = &*std::next(place->begin(), std::ptrdiff_t(anyIndex(place->size())));
    } while (place->is_structured() && !place->empty() && anyIndex(5) > 0);
    *place = values[anyIndex(values.size())];
}

// Any other exception fails the property.
void loadsOrThrowsError(const ModelSource& source) {
    try {
        const Tokenizer tokenizer(source);
        const Tokens tokens = tokenizer.encode("<s> Hello,  wörld 1234 <think>中\xFF\n", Tokenizer::Specials::AsTokens);
        for (const Token token : tokens) RC_ASSERT(token >= 0 && token < tokenizer.size());
        tokenizer.decode(tokens);
    } catch (const Error& error) {
        RC_ASSERT(std::string_view(error.what()).size() < 1000U);
    }
}

}  // namespace

class TokenizerFilesTest : public QObject {
    Q_OBJECT

    static std::string errorFor(const Folder& folder) {
        return errorOf([&] { Tokenizer(checkpointIn(folder.path())).encode(std::string(40, 'a') + "!b"); });
    }

private slots:
    void refusesByName() {
        const auto split = [](const char* pattern) {
            return Json{
                {"pre_tokenizer", {{"type", "Split"}, {"pattern", {{"Regex", pattern}}}, {"behavior", "Isolated"}}}}
                .dump();
        };
        const std::vector<std::pair<std::string, std::string>> cases{
            {R"({"model": {"type": "Unigram", "vocab": [["a", -1.5]]}})", "Unigram"},
            {R"({"model": {"end_of_word_suffix": "</w>"}})", "end_of_word_suffix"},
            {R"({"model": {"merges": [["a", "nothing"]]}})", "nothing"},
            {R"({"model": {"merges": [["a"]]}})", "damaged"},
            {R"({"model": {"vocab": {"far": 4000000000}}})", "4000000000"},
            {R"({"model": null})", "'model' not found"},
            {R"({"normalizer": {"type": "Lowercase"}})", "Lowercase"},
            {R"({"normalizer": {"type": "Replace", "pattern": {"Regex": " +"}, "content": " "}})",
             "regular expression"},
            {R"({"normalizer": {"type": "Replace", "pattern": {"String": "a"}, "content": "        "},
                 "pre_tokenizer": {"type": "Metaspace", "replacement": "▁"}})",
             "times as long"},
            {R"({"pre_tokenizer": {"type": "Whitespace"}})", "Whitespace"},
            {R"({"post_processor": {"type": "BertProcessing"}})", "BertProcessing"},
            {R"({"added_tokens": [{"id": 5, "content": "word", "single_word": true}]})", "single_word"},
            {split(R"(\w+)"), R"("\w")"},
            {split("[a-z&&b]"), "&&"},
            {split("(a"), "not valid"},
        };
        const Folder folder;
        for (const auto& [patch, name] : cases) {
            writeTokenizer(folder, "characters.json", Json::parse(patch));
            DRAY_VERIFY_CONTAINS(errorFor(folder), name);
        }
    }

    void givesUpOnARunawayPattern() {
        const Folder folder;
        writeTokenizer(folder, "characters.json",
                       Json::parse(R"({"pre_tokenizer": {"type": "Split", "pattern": {"Regex": "(a+)+b"},
                                                         "behavior": "Isolated"}})"));
        DRAY_VERIFY_CONTAINS(errorFor(folder), "gave up");
    }

    void namesAFileThatIsMissingOrForeign() {
        const Folder folder;
        DRAY_VERIFY_CONTAINS(errorFor(folder), "neither tokenizer.json nor tokenizer.model");
        writeFile(folder / "tokenizer.model", "IQ== 0\nIg== 1\n");
        DRAY_VERIFY_CONTAINS(errorFor(folder), "not a SentencePiece model");
        for (const auto& [content, message] : std::vector<std::pair<std::string, std::string>>{
                 {"", "is empty"},
                 {readFile(dataPath("tokenizers/bytes.json")).substr(0, 5000), "not valid JSON"},
                 {std::string(100'000, '['), "nested"},
                 {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "LFS"}}) {
            writeFile(folder / "tokenizer.json", content);
            DRAY_VERIFY_CONTAINS(errorFor(folder), message);
        }
    }

    void namesTheFaultInGgufKeys() {
        const std::vector<std::tuple<std::string, Metadata::Value, std::string>> cases{
            {"pre", std::string("novel"), "\"novel\""},
            {"model", std::string("bert"), "\"bert\""},
            {"model", std::string("llama"), "tokenizer.ggml.scores"},
            {"eos_token_id", int64_t{1} << 40, "eos_token_id"},
            {"token_type", std::vector<int64_t>{1, 1}, "token_type"},
            {"merges", std::vector<std::string>{"ab"}, "not a pair"},
        };
        for (const auto& [key, value, message] : cases) {
            ModelSource source = byteLevelGguf("gpt-2");
            source.metadata.set("tokenizer.ggml." + key, value);
            DRAY_VERIFY_ERROR(Tokenizer{source}, message);
        }
        DRAY_VERIFY_ERROR(Tokenizer{ModelSource{}}, "no tokenizer");
    }

    void takesBosFromThePostProcessor() {
        const Folder folder;
        writeTokenizer(folder, "characters.json", Json::parse(kFullPatch));
        writeFile(folder / "tokenizer.json", "\xEF\xBB\xBF" + readFile(folder / "tokenizer.json") + "\r\n");
        const Tokenizer tokenizer(checkpointIn(folder.path()));
        QVERIFY(tokenizer.addsBos());
        QCOMPARE(tokenizer.bos(), kBos);
    }

    void readsOldAndNewSettings() {
        const Folder folder;
        writeTokenizer(folder, "bytes.json", Json::parse(kByteLevelPatch));
        const Token next = Tokenizer(checkpointIn(folder.path())).size();
        QVERIFY(!Tokenizer(checkpointIn(folder.path())).addsBos());

        writeFile(folder / "special_tokens_map.json", R"({"eos_token": {"content": "<unk>"}, "pad_token": "!"})");
        writeFile(folder / "tokenizer_config.json",
                  fmt::format(R"({{"add_bos_token": true, "bos_token": {{"__type": "AddedToken", "content": "<s>"}},
                                  "unk_token": null, "additional_special_tokens": ["<late>"],
                                  "added_tokens_decoder": {{"{}": {{"content": "<late>"}}}}}})",
                              next));
        const Tokenizer tokenizer(checkpointIn(folder.path()));
        QVERIFY(tokenizer.addsBos());
        QCOMPARE(tokenizer.bos(), kBos);
        QCOMPARE(tokenizer.endTokens().back(), 0);
        QCOMPARE(tokenizer.encode("<late>", Tokenizer::Specials::AsTokens), Tokens{next});
        QVERIFY(tokenizer.encode("<late>").size() > 1);
        QCOMPARE(tokenizer.decode(tokenizer.encode("Hi!")), "Hi!");
    }

    void damagedJsonOnlyThrowsError() {
        const Folder folder;
        Json sound = tokenizerData("characters.json");
        sound.merge_patch(Json::parse(kFullPatch));
        const Json soundConfig = Json::parse(R"({"bos_token": {"content": "<s>"}, "add_bos_token": true,
            "extra_special_tokens": {"image_token": "<tool>"}, "added_tokens_decoder": {"2": {"content": "</s>"}}})");
        QVERIFY(holds([&] {
            Json tree = sound;
            Json config = soundConfig;
            const size_t choice = anyIndex(5);
            if (choice > 0) damage(choice == 1 ? config : tree);
            std::string text = tree.dump();
            if (choice == 0) damage(text);
            writeFile(folder / "tokenizer.json", text);
            writeFile(folder / "tokenizer_config.json", config.dump());
            loadsOrThrowsError(checkpointIn(folder.path()));
        }));
    }

    void damagedSentencePieceOnlyThrowsError() {
        const Folder folder;
        QVERIFY(holds([&] {
            std::string bytes = readFile(dataPath("tokenizers/tokenizer.model"));
            damage(bytes);
            writeFile(folder / "tokenizer.model", bytes);
            loadsOrThrowsError(checkpointIn(folder.path()));
        }));
    }

    void damagedGgufKeysOnlyThrowError() {
        const ModelSource sound = byteLevelGguf("qwen2");
        QVERIFY(holds([&] {
            ModelSource source = sound;
            for (const char* key : {"tokenizer.ggml.tokens", "tokenizer.ggml.merges"}) {
                std::vector<std::string> texts(sound.metadata.texts(key).begin(), sound.metadata.texts(key).end());
                damage(texts[anyIndex(anyIndex(2) == 0 ? kImEnd : texts.size())]);
                source.metadata.set(key, texts);
            }
            loadsOrThrowsError(source);
        }));
    }
};

QTEST_GUILESS_MAIN(TokenizerFilesTest)

}  // namespace tokenizer_files_test

#include "tokenizer_files_test.moc"
