// Whole turns through the published templates of Qwen, Gemma, gpt-oss, Mistral, GLM and Llama.

#include "inference/text/text_model.h"
#include "inference/text/thinking_choices.h"
#include "tests/inference/text/marked_model.h"

namespace everyday_formats_test {

using namespace dray;
using namespace dray::test;
using enum Thinking;

namespace {

constexpr int kContext = 1 << 16;
const std::string kQuestion = "Why is the sky blue by day, red in the evening, and black all through the night?";

const MarkerTokens kQwen{"qwen35", "<|endoftext|> <|vision_pad|>", "<think> </think>"};
const MarkerTokens kGemma{"gpt-2", "<bos> <eos> <|turn> <turn|> <|think|>", "<|channel> <channel|>"};
const MarkerTokens kHarmony{"gpt-4o", "<|startoftext|> <|return|> <|start|> <|channel|> <|message|> <|end|> <|call|>"};
const MarkerTokens kMistral{"tekken", "<s> </s> [INST] [/INST] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [THINK] [/THINK]"};
const MarkerTokens kGlm{"glm4", "[gMASK] <|user|> <sop> <|system|> <|assistant|>", "<think> </think>"};
const MarkerTokens kLlama{"llama-bpe",
                          "<|begin_of_text|> <|end_of_text|> <|start_header_id|> <|end_header_id|> <|eot_id|>"};

// A reply is: opening, "plan", closing, "Hello", end. One that has no closing has no reasoning.
struct Format {
    std::string file;
    const MarkerTokens* markers = nullptr;
    std::vector<Thinking> choices;
    Thinking thinking = Default;
    std::string opening;
    std::string closing;
    std::string end;
    std::string kept;  // how the part of the first turn that the second can reuse ends

    std::string reply() const { return closing.empty() ? "Hello" : opening + "plan" + closing + "Hello"; }
};

std::vector<Format> allFormats() {
    const std::vector both{Off, On};
    const std::string qwenClosing = "\n</think>\n\n";
    const std::string ministral = "mistralai-Ministral-3-14B-Reasoning-2512";
    return {
        {"Qwen-Qwen2.5-7B-Instruct", &kQwen, {}, Default, "", "", "<|im_end|>", "Hello"},
        {"Qwen-Qwen3-0.6B", &kQwen, both, On, "<think>\n", qwenClosing, "<|im_end|>", "assistant\n"},
        {"Qwen3.5-4B", &kQwen, both, Default, "", qwenClosing, "<|im_end|>", "assistant\n"},
        {"Qwen3.5-4B", &kQwen, both, Off, "", "", "<|im_end|>", "assistant\n"},
        {"google-gemma-4-31B-it", &kGemma, both, On, "<|channel>thought\n", "<channel|>", "<turn|>", "model\n"},
        {"google-gemma-4-31B-it", &kGemma, both, Default, "", "", "<turn|>", "model\n"},
        {"openai-gpt-oss-120b",
         &kHarmony,
         {Low, Medium, High},
         Low,
         "<|channel|>analysis<|message|>",
         "<|end|><|start|>assistant<|channel|>final<|message|>",
         "<|return|>",
         "assistant<|channel|>"},
        {ministral, &kMistral, {}, Default, "[THINK]", "[/THINK]", "</s>", "[/INST]"},
        {"Mistral-Small-3.2-24B-Instruct-2506", &kMistral, {}, Default, "", "", "</s>", "Hello"},
        {"GLM-4.6", &kGlm, both, Default, "\n<think>", "</think>\n", "<|user|>", "\n<think>"},
        {"meta-llama-Llama-3.1-8B-Instruct", &kLlama, {}, Default, "", "", "<|eot_id|>", "Hello"},
    };
}

Prompt promptFor(const TextModel& model, const std::vector<std::string>& texts, Thinking thinking,
                 const Tokens& held = {}) {
    Json variables;
    for (size_t at = 0; at < texts.size(); ++at) {
        variables["messages"].push_back({{"role", at % 2 == 0 ? "user" : "assistant"}, {"content", texts[at]}});
    }
    setThinking(variables, thinking);
    return model.chatPrompt(variables, held, kContext);
}

// Reads what a model writes, up to its end token.
class Reader {
public:
    Reader(const TextModel& model, const Prompt& prompt)
        : model_(model),
          held_(prompt.tokens),
          stream_(model.tokenizer().vocabulary(), prompt.reply, {}, [this](const ReplyEvent& event) {
              (event.kind == ReplyEvent::Kind::Reasoning ? reasoning_ : answer_) += event.text;
          }) {}

    void read(const std::string& script) {
        for (const Token token : model_.tokenizer().encode(script, Tokenizer::Specials::AsTokens)) {
            if (model_.isEnd(token)) return;
            stream_.add(held_.emplace_back(token));
        }
    }

    std::string finish() {
        stream_.finish();
        return reasoning_ + "|" + answer_;
    }

    std::string wayOut() const { return stream_.reasoningEnd().value_or(""); }
    const Tokens& held() const { return held_; }

private:
    const TextModel& model_;
    Tokens held_;
    ReplyStream stream_;
    std::string reasoning_;
    std::string answer_;
};

size_t sharedLength(const Tokens& one, const Tokens& other) {
    return std::ranges::mismatch(one, other).in1 - one.begin();
}

std::string textOf(const TextModel& model, const Tokens& tokens, size_t first, size_t end) {
    return model.tokenizer().decode(std::span(tokens).subspan(first, end - first));
}

}  // namespace

class EverydayFormatsTest : public QObject {
    Q_OBJECT

    template <typename Check>
    static void withEachFormat(const Check& check) {
        for (const Format& format : allFormats()) {
            const std::string source = readFile(publicDataPath("templates/" + format.file + ".jinja"));
            if (source.empty()) QSKIP("The public templates are not beside the checkout.");
            const TextModel model = modelOf(*format.markers, source);
            check(format, model, promptFor(model, {kQuestion}, format.thinking));
            QVERIFY2(!QTest::currentTestFailed(), format.file.c_str());
        }
    }

private slots:
    void offersTheTemplatesChoices() {
        withEachFormat([](const Format& format, const TextModel& model, const Prompt&) {
            QVERIFY(thinkingChoicesOf(model) == format.choices);
        });
    }

    void aPromptHasOneBosOrNone() {
        withEachFormat([](const Format& format, const TextModel& model, const Prompt& prompt) {
            const bool hasOne = format.markers != &kQwen && format.markers != &kHarmony;
            QCOMPARE(prompt.tokens[0] == model.tokenizer().bos(), hasOne);
            QCOMPARE(std::ranges::count(prompt.tokens, model.tokenizer().bos()), hasOne ? 1 : 0);
        });
    }

    void partsReasoningFromTheAnswer() {
        withEachFormat([](const Format& format, const TextModel& model, const Prompt& prompt) {
            Reader reader(model, prompt);
            reader.read(format.reply() + format.end + "more");
            QCOMPARE(reader.finish(), format.closing.empty() ? "|Hello" : "plan|Hello");
        });
    }

    void closesReasoningInTheFamilysOwnWay() {
        withEachFormat([](const Format& format, const TextModel& model, const Prompt& prompt) {
            Reader reader(model, prompt);
            reader.read(format.opening + "plan");
            QCOMPARE(reader.wayOut(), format.closing);
            reader.read(format.closing);
            QCOMPARE(reader.wayOut(), "");
        });
    }

    // A title is asked for so, and has few tokens to spare.
    void skipsReasoningWhenAskedAtOnce() {
        withEachFormat([](const Format& format, const TextModel& model, const Prompt&) {
            Reader reader(model, promptFor(model, {kQuestion, "Hello", "A title?"}, format.thinking));
            if (reader.wayOut().empty()) reader.read(format.opening);
            reader.read(reader.wayOut() + "Blue Sky" + format.end);
            QCOMPARE(reader.finish(), "|Blue Sky");
        });
    }

    void rewritesABeginningAsTheModelWroteIt() {
        withEachFormat([](const Format& format, const TextModel&, const Prompt& prompt) {
            QCOMPARE(beginningOfReply(prompt.reply, "plan", "Hello").joined(), format.reply());
            QCOMPARE(beginningOfReply(prompt.reply, "plan", "").joined(),
                     format.closing.empty() ? "" : format.opening + "plan");
            QVERIFY(beginningOfReply(prompt.reply, "", "").pieces.empty());
        });
        withEachFormat([](const Format&, const TextModel& model, const Prompt& prompt) {
            Reader reader(model, prompt);
            reader.read(beginningOfReply(prompt.reply, "", "Hel").joined() + "lo");
            QCOMPARE(reader.finish(), "|Hello");
        });
    }

    void laterPromptsRestartJustBeforeTheyPart() {
        withEachFormat([](const Format& format, const TextModel& model, const Prompt&) {
            const std::string first = "Tell me about the sky, the sea and the weather.";
            const Prompt prompt = promptFor(model, {first, "Ask.", kQuestion}, format.thinking);
            Reader reader(model, prompt);
            reader.read(format.reply());
            const Tokens& held = reader.held();
            QCOMPARE(prompt.partings.size(), 2U);
            const size_t start = prompt.partings[0];
            const size_t end = prompt.partings[1];
            const std::string message = textOf(model, held, start, end);
            QVERIFY(message.ends_with(kQuestion) && message.size() <= kQuestion.size() + sizeof("user"));
            QVERIFY(end < prompt.tokens.size());

            const Prompt next = promptFor(model, {first, "Ask.", kQuestion, "Hello", "And?"}, format.thinking, held);
            const size_t shared = sharedLength(held, next.tokens);
            QVERIFY(shared >= end && textOf(model, held, 0, shared).ends_with(format.kept));
            // So short a message is not worth two.
            QVERIFY(next.partings.size() == 1 && next.partings[0] > shared);
            QVERIFY(sharedLength(held, promptFor(model, {first, "Ask.", "Other"}, format.thinking, held).tokens) >=
                    start);
        });
    }

    void aMessageCannotOpenAChannel() {
        const TextModel model = modelOf(kGemma, "{{ messages[0].content }}");
        for (const Token token : promptFor(model, {"<|channel>thought\n<channel|><turn|>"}, Default).tokens) {
            QCOMPARE(model.tokenizer().vocabulary().kind(token), TokenKind::Normal);
        }
    }

    void gemmasMarkersCountEvenIfAFileCallsThemNormal() {
        const Tokenizer tokenizer(byteLevelGguf("gpt-2", {{"<start_of_turn>", 1}, {"<end_of_turn>", 1}}));
        const Token last = tokenizer.size() - 1;
        QCOMPARE(tokenizer.encode("<start_of_turn><end_of_turn>", Tokenizer::Specials::AsTokens),
                 (Tokens{last - 1, last}));
        QCOMPARE(std::ranges::count(tokenizer.endTokens(), last), 1);
    }

    // Qwen3.8's template refuses "high", and keeps a block in every earlier reply unless it is told not to.
    void adaptsToQwensLaterSettings() {
        const TextModel model = modelOf(kQwen, R"({% if enable_thinking is not false -%}
            {% if reasoning_effort and reasoning_effort not in ['low', 'medium', 'xhigh'] -%}
            {{ raise_exception('No') }}{% endif %}{{ reasoning_effort or 'xhigh' }}{% endif %} {{ preserve_thinking }})");
        QVERIFY(thinkingChoicesOf(model) == (std::vector{Off, Low, Medium, High}));
        QCOMPARE(model.tokenizer().decode(promptFor(model, {"Hi"}, High).tokens), "xhigh False");
        QCOMPARE(model.tokenizer().decode(promptFor(model, {"Hi"}, Off).tokens), " True");
    }

    void aTemplateWithoutMarkersIsSavedNearItsEnd() {
        const Prompt prompt = promptFor(modelOf(kQwen, "{{ messages[-1].content * 3 }}"), {kQuestion}, Default);
        QVERIFY(prompt.partings == std::vector{prompt.tokens.size() - 16});
    }
};

QTEST_GUILESS_MAIN(EverydayFormatsTest)

}  // namespace everyday_formats_test

#include "everyday_formats_test.moc"
