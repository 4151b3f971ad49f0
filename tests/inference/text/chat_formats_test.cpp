// Whole turns in the formats of Grok-2, Kimi and DeepSeek, from checkpoints and from GGUF's keys.

#include "inference/text/text_model.h"
#include "tests/inference/text/small_tokenizers.h"
#include "tests/support/property.h"

namespace chat_formats_test {

using namespace dray;
using namespace dray::test;

namespace {

constexpr int kContext = 4096;

std::vector<TextModel> bothForms(const Folder& folder) {
    const ModelSource source = checkpointIn(folder.path());
    return {TextModel(source, std::nullopt), TextModel(asGguf(source), std::nullopt)};
}

// A conversation with a model whose replies are scripted.
class Chat {
public:
    explicit Chat(const TextModel& model, Json variables = Json::object())
        : model_(model), variables_(std::move(variables)) {}

    // Gives "reasoning|answer".
    std::string turn(const std::string& question, const std::string& script) {
        variables_["messages"].push_back({{"role", "user"}, {"content", question}});
        const Prompt prompt = model_.chatPrompt(variables_, held_, kContext);
        held_ = prompt.tokens;
        lastPrompt = model_.tokenizer().decode(prompt.tokens);
        std::string reasoning;
        std::string answer;
        ReplyStream stream(model_.tokenizer().vocabulary(), prompt.reply, {}, [&](const ReplyEvent& event) {
            (event.kind == ReplyEvent::Kind::Reasoning ? reasoning : answer) += event.text;
        });
        for (const Token token : model_.tokenizer().encode(script, Tokenizer::Specials::AsTokens)) {
            if (model_.isEnd(token)) break;
            held_.push_back(token);
            stream.add(token);
        }
        stream.finish();
        variables_["messages"].push_back({{"role", "assistant"}, {"content", answer}});
        return reasoning + "|" + answer;
    }

    std::string lastPrompt;

private:
    const TextModel& model_;
    Json variables_;
    Tokens held_;
};

// As in DeepSeek's files, only the first two are marked special.
void writeDeepSeekVocabulary(const Folder& folder) {
    Json added = Json::array();
    size_t id = tokenizerData("bytes.json")["model"]["vocab"].size();
    for (const char* name :
         {"<｜begin▁of▁sentence｜>", "<｜end▁of▁sentence｜>", "<｜User｜>", "<｜Assistant｜>", "<think>", "</think>"}) {
        added.push_back({{"id", id++}, {"content", name}, {"special", added.size() < 2}, {"normalized", true}});
    }
    writeTokenizer(folder, "bytes.json", {{"added_tokens", added}, {"pre_tokenizer", {{"type", "ByteLevel"}}}});
    writeFile(folder / "tokenizer_config.json", R"({"add_bos_token": true, "unk_token": null,
        "bos_token": {"content": "<｜begin▁of▁sentence｜>"}, "eos_token": {"content": "<｜end▁of▁sentence｜>"}})");
}

std::string publicTemplate(const std::string& name) { return readFile(publicDataPath("templates/" + name + ".jinja")); }

}  // namespace

class ChatFormatsTest : public QObject {
    Q_OBJECT

private slots:
    void grokStopsAtItsSeparator() {
        const Folder folder;
        writeGrokVocabulary(folder);
        for (const TextModel& model : bothForms(folder)) {
            Chat chat(model, Json::parse(R"({"messages": [{"role": "system", "content": " Be brief.\n"}]})"));
            QCOMPARE(chat.turn(" Hi ", " Hello<|separator|>\n\nHuman: more"), "|Hello");
            QCOMPARE(chat.turn("Bye", " Bye<|eos|>more"), "|Bye");
            QCOMPARE(chat.lastPrompt,
                     "System: Be brief.<|separator|>\n\nHuman: Hi<|separator|>\n\nAssistant: Hello<|separator|>\n\n"
                     "Human: Bye<|separator|>\n\nAssistant:");
            QVERIFY(model.tokenizer().encode("<|separator|>").size() > 1);
        }
        QCOMPARE(asGguf(checkpointIn(folder.path())).metadata.integer("tokenizer.ggml.eot_token_id"), 1);
        QVERIFY(TextModel(byteLevelGguf("grok-2"), std::nullopt).hasChatTemplate());
    }

    void kimiNamesItsReservedIds() {
        const Folder folder;
        const Token first = writeKimiVocabulary(folder);
        writeFile(folder / "generation_config.json", fmt::format(R"({{"eos_token_id": {}}})", first + 100));
        for (const TextModel& model : bothForms(folder)) {
            const Tokenizer& tokenizer = model.tokenizer();
            QCOMPARE(tokenizer.size(), first + 256);
            QCOMPARE(tokenizer.encode(fmt::format("<|im_end|><|reserved_token_{}|>", first + 255),
                                      Tokenizer::Specials::AsTokens),
                     (Tokens{first + 2, first + 255}));
            QVERIFY(model.isEnd(first + 1) && model.isEnd(first + 2) && model.isEnd(first + 100));
            QVERIFY(tokenizer.bos() == first && !tokenizer.addsBos());
        }
    }

    void kimiReasonsWhoeverOpensTheBlock() {
        const std::string thinking = publicTemplate("Kimi-K2-Thinking");
        if (thinking.empty()) QSKIP("The public templates are not beside the checkout.");
        const Folder folder;
        const Token first = writeKimiVocabulary(folder);
        // K2.5's template ends by opening the block.
        for (const auto& [ending, start] : {std::pair{"", "<think>"}, {"<think>", ""}}) {
            writeFile(folder / "chat_template.jinja", thinking + ending);
            // In llama.cpp's files, the two markers are control tokens too.
            ModelSource published = asGguf(checkpointIn(folder.path()));
            std::vector<int64_t> types(first, 1);
            types.resize(first + 256, 3);
            published.metadata.set("tokenizer.ggml.token_type", types);
            std::vector<TextModel> models = bothForms(folder);
            models.emplace_back(published, std::nullopt);
            for (const TextModel& model : models) {
                Chat chat(model);
                QCOMPARE(chat.turn("One", start + std::string("plan</think>Hi<|im_end|>more")), "plan|Hi");
                QCOMPARE(chat.turn("Two", start + std::string("again</think>Bye[EOS]more")), "again|Bye");
                QVERIFY(chat.lastPrompt.starts_with("<|im_system|>"));
                DRAY_VERIFY_CONTAINS(chat.lastPrompt, "<|im_middle|><think></think>Hi<|im_end|><|im_user|>");
            }
        }
    }

    void deepSeekReasonsWhenAsked_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<bool>("thinks");
        QTest::addColumn<QString>("earlierReply");
        QTest::newRow("V2.5") << "V2.5" << false << "Hi";
        QTest::newRow("V3.1") << "V3.1" << false << "<think></think>Hi";
        QTest::newRow("V3.1, thinking") << "V3.1" << true << "<think></think>Hi";
        QTest::newRow("R1") << "R1-Distill-Qwen-32B" << true << "Hi";
    }

    void deepSeekReasonsWhenAsked() {
        QFETCH(const QString, name);
        QFETCH(const bool, thinks);
        QFETCH(const QString, earlierReply);
        const std::string source = publicTemplate("deepseek-ai-DeepSeek-" + name.toStdString());
        if (source.empty()) QSKIP("The public templates are not beside the checkout.");
        const Folder folder;
        writeDeepSeekVocabulary(folder);
        writeFile(folder / "chat_template.jinja", source);
        for (const TextModel& model : bothForms(folder)) {
            Chat chat(model, {{"enable_thinking", thinks}});
            for (const char* question : {"One", "Two"}) {
                QCOMPARE(
                    chat.turn(question, std::string(thinks ? "plan\n</think>\n\n" : "") + "Hi<｜end▁of▁sentence｜>no"),
                    thinks ? "plan|Hi" : "|Hi");
            }
            QVERIFY(chat.lastPrompt.starts_with("<｜begin▁of▁sentence｜><｜User｜>One<｜Assistant｜>" +
                                                earlierReply.toStdString() + "<｜end▁of▁sentence｜><｜User｜>Two"));
            QVERIFY(model.tokenizer().encode("<｜User｜>").size() > 1);
        }
    }

    // As apply_chat_template has them: two are always defined, and a token that is null is not.
    void templatesGetTheUsualVariables() {
        const Folder folder;
        writeDeepSeekVocabulary(folder);
        writeFile(folder / "chat_template.jinja",
                  "{{ tools }} {{ documents }} {{ add_generation_prompt }} "
                  "{{ unk_token is defined }} {{ eos_token }}");
        for (const TextModel& model : bothForms(folder)) {
            QCOMPARE(model.render({{"messages", Json::array()}}).joined(),
                     "None None False False <｜end▁of▁sentence｜>");
        }
    }

    void namesWhatIsWrongWithATiktokenFile() {
        const Folder folder;
        const auto load = [&] { return Tokenizer(checkpointIn(folder.path())); };
        for (const auto& [text, error] : {std::pair{"YQ== 0\r\n\r\nY!== 1\r\n", "line 3"},
                                          {"YQ== 0\nYg== 0\n", "id 0 twice"},
                                          {"YQ== 99999999\n", "far past"},
                                          {"YQ== 0\n", "no token for byte 0"}}) {
            writeFile(folder / "tiktoken.model", text);
            DRAY_VERIFY_ERROR(load(), error);
        }
        writeKimiVocabulary(folder);
        const std::string whole = readFile(folder / "tiktoken.model");
        writeFile(folder / "tiktoken.model", whole.substr(0, whole.find(" 300\n") + 5));
        DRAY_VERIFY_ERROR(load(), "cut short");
        for (const auto& [patch, error] : {std::pair{R"({"word_split": "V9"})", "V9"},
                                           {R"({"regular_tokens": null})", "tokenizer.tok.json is damaged"},
                                           {R"({"special_tokens": [{"bytes": [256], "token": 0}]})", "not a byte"}}) {
            writeGrokVocabulary(folder, Json::parse(patch));
            DRAY_VERIFY_ERROR(load(), error);
        }
    }

    void damagedTiktokenFilesGiveErrorsOrWork() {
        const Folder kimi;
        writeKimiVocabulary(kimi);
        const Folder grok;
        writeGrokVocabulary(grok);
        for (const std::filesystem::path& path : {kimi / "tiktoken.model", grok / "tokenizer.tok.json"}) {
            const std::string sound = readFile(path);
            QVERIFY(holds([&] {
                std::string bytes = sound;
                bytes.replace(*rc::gen::resize(100, rc::gen::inRange<size_t>(0, bytes.size())), *rc::gen::inRange(0, 4),
                              *rc::gen::element("", "7", " ", "=", "\n", "-", "\xFF"));
                writeFile(path, bytes);
                try {
                    const Tokenizer tokenizer(checkpointIn(path.parent_path()));
                    RC_ASSERT(tokenizer.decode(tokenizer.encode("Hello, 世界 12")) == "Hello, 世界 12");
                } catch (const Error& error) {
                    RC_ASSERT(error.fault() == Fault::BadFile || error.fault() == Fault::Unsupported);
                }
            }));
        }
    }
};

QTEST_GUILESS_MAIN(ChatFormatsTest)

}  // namespace chat_formats_test

#include "chat_formats_test.moc"
