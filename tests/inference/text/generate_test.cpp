#include "inference/runtime/generate.h"

#include <nlohmann/json.hpp>

#include "inference/runtime/sequence.h"
#include "inference/text/text_model.h"
#include "inference/text/thinking_choices.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"

namespace generate_test {

using namespace dray;
using namespace dray::test;

namespace {

using Tokens = std::vector<Token>;

constexpr int kContext = 128;

GenerationSettings seeded(std::optional<int> maxTokens = std::nullopt) {
    return {.sampling = {.temperature = 100, .topK = 0, .seed = 3}, .maxTokens = maxTokens};
}

// A model that babbles until it writes `end`.
std::shared_ptr<const Model> babbler(Token end = -1) {
    TinyModel tiny = tinyLlama();
    const auto spellings = tiny.keys.texts("tokenizer.ggml.tokens");
    std::vector<std::string> tokens(spellings.begin(), spellings.end());
    tokens.back() = "<|no_end|>";
    tiny.keys.set("tokenizer.ggml.tokens", tokens);
    tiny.keys.set("tokenizer.ggml.eos_token_id", int64_t{end});
    const Folder folder;
    return Model::load(tiny.write(folder / "m.gguf"), {.plan = {.context = kContext, .threads = 1}});
}

}  // namespace

class GenerateTest : public QObject {
    Q_OBJECT

    std::shared_ptr<const Model> model_;
    Generation whole_;

private slots:
    void initTestCase() {
        model_ = babbler();
        Sequence sequence(model_);
        whole_ = continueText(sequence, "Hi", seeded(), {});
    }

    void keepsTheReplyWhenTheContextFills() {
        QCOMPARE(whole_.stop, StopReason::ContextFull);
        QCOMPARE(whole_.promptTokens, 3);
        // The last token needs no room, as it is never read.
        QCOMPARE(whole_.promptTokens + std::ssize(whole_.tokens), kContext + 1);
        QVERIFY(whole_.promptPerSecond() > 0 && whole_.generatedPerSecond() > 0);
    }

    void streamsUpToTheLimit() {
        Sequence sequence(model_);
        std::string streamed;
        const Generation reply =
            continueText(sequence, "Hi", seeded(9), [&](const ReplyEvent& event) { streamed += event.text; });
        QCOMPARE(reply.stop, StopReason::MaxTokens);
        QCOMPARE(reply.tokens, Tokens(whole_.tokens.begin(), whole_.tokens.begin() + 9));
        QVERIFY(!streamed.empty());
        QCOMPARE(reply.text, streamed);

        const Generation none = continueText(sequence, "Hi", seeded(0), {});
        QVERIFY(none.tokens.empty());
        QCOMPARE(none.reusedTokens, 2);
    }

    void endsAtAnEndToken() {
        const Token end = whole_.tokens[5];
        Sequence sequence(babbler(end));
        const Generation reply = continueText(sequence, "Hi", seeded(), {});
        QCOMPARE(reply.stop, StopReason::End);
        QCOMPARE(reply.tokens, Tokens(whole_.tokens.begin(), std::ranges::find(whole_.tokens, end)));
    }

    void endsAtAStopString() {
        const size_t letter = whole_.text.find_first_of("abcdefghijklmnopqrstuvwxyz");
        GenerationSettings settings = seeded();
        settings.stopStrings = {whole_.text.substr(letter, 1)};
        Sequence sequence(model_);
        const Generation reply = continueText(sequence, "Hi", settings, {});
        QCOMPARE(reply.stop, StopReason::StopString);
        QCOMPARE(reply.text, whole_.text.substr(0, letter));
    }

    void aStopGivesWhatThereWas() {
        Sequence sequence(model_);
        std::stop_source source;
        const Control control{source.get_token()};
        const Generation reply =
            continueText(sequence, "Hi", seeded(), [&](const ReplyEvent&) { source.request_stop(); }, control);
        QCOMPARE(reply.stop, StopReason::Stopped);
        QVERIFY(!reply.text.empty() && reply.tokens.size() < whole_.tokens.size());

        const Generation none = continueText(sequence, "Another", seeded(), {}, control);
        QCOMPARE(none.stop, StopReason::Stopped);
        QVERIFY(none.tokens.empty());
    }

    void aBrokenReplyGoesOnFromWhereItStopped() {
        GenerationSettings settings{.sampling = {.temperature = 0}, .maxTokens = 30};
        Sequence sequence(model_);
        const Generation unbroken = continueText(sequence, "Hi", settings, {});

        std::string streamed;
        int events = 0;
        const auto loseDeviceOnce = [&](const ReplyEvent& event) {
            streamed += event.text;
            if (++events == 4) fail(Fault::DeviceLost, "The GPU is gone.");
        };
        try {
            continueText(sequence, "Hi", settings, loseDeviceOnce);
        } catch (const BrokenReply& broken) {
            QCOMPARE(broken.partial().text, streamed);
            settings.begun = broken.partial().tokens;
        }
        QVERIFY(settings.begun.size() >= 4 && settings.begun.size() < 30);
        const Generation mended = continueText(sequence, "Hi", settings, loseDeviceOnce);
        QCOMPARE(mended.tokens, unbroken.tokens);
        QCOMPARE(mended.text, unbroken.text);
        QCOMPARE(streamed, unbroken.text);
        QCOMPARE(mended.promptTokens, unbroken.promptTokens);
        DRAY_VERIFY_ERROR(continueText(sequence, "Hi", {.begun = {9999}}, {}), "Another model");
    }

    void answersNowWhenAsked() {
        const Json chat = {{"messages", {{{"role", "user"}, {"content", "Hi"}}}}};
        std::stop_source hurry;
        GenerationSettings settings = seeded(40);
        settings.chatTemplate = "{{ messages[0].content }}<think>";
        settings.answerNow = hurry.get_token();
        Sequence sequence(model_);
        QVERIFY(generateReply(sequence, chat, settings, {}).text.empty());

        const Generation reply =
            generateReply(sequence, chat, settings, [&](const ReplyEvent&) { hurry.request_stop(); });
        QVERIFY(!reply.reasoning.empty() && !reply.text.empty());
        // The model itself has read the marker.
        QVERIFY(model_->text().tokenizer().decode(sequence.tokens()).find("\n</think>\n\n") != std::string::npos);
    }

    void goesOnFromTextAlone() {
        const Json chat = {{"messages", {{{"role", "user"}, {"content", "Hi"}}}}};
        GenerationSettings settings = seeded(40);
        settings.chatTemplate = "{{ messages[0].content }}<think>";
        settings.begunReasoning = "Hm";
        settings.begunText = "Well";
        Sequence sequence(model_);
        std::string streamed;
        const Generation reply =
            generateReply(sequence, chat, settings, [&](const ReplyEvent& event) { streamed += event.text; });
        QCOMPARE(reply.reasoning, std::string("Hm"));
        QVERIFY(!streamed.empty());
        QCOMPARE(reply.text, "Well" + streamed);
    }

    void reopensReasoningThatTheTemplateLeavesToTheModel() {
        const Json chat = {{"messages", {{{"role", "user"}, {"content", "Hi"}}}}};
        GenerationSettings settings = seeded(40);
        settings.chatTemplate = "{{ messages[0].content.split('[/THINK]')[-1] }}";
        settings.begunReasoning = "Hm";
        Sequence sequence(model_);
        const Generation reply = generateReply(sequence, chat, settings, {});
        QVERIFY(reply.reasoning.starts_with("Hm") && reply.reasoning.size() > 2 && reply.text.empty());
        DRAY_VERIFY_CONTAINS(model_->text().tokenizer().decode(sequence.tokens()), "Hi[THINK]Hm");
    }

    void knowsHowATemplateThinks() {
        using enum Thinking;
        const auto choicesOf = [&](const std::string& ending) {
            return thinkingChoicesOf(model_->text().withTemplate("{{ messages[0].content }}" + ending));
        };
        QVERIFY(choicesOf("<think>").empty());
        QVERIFY(choicesOf("{% if thinking is false %}</think>{% endif %}") == (std::vector{Off, On}));
        QVERIFY(choicesOf("{{ reasoning_effort | default('medium') }}") == (std::vector{Low, Medium, High}));
        QVERIFY(choicesOf("{{ enable_thinking }}{% if reasoning_effort == 'medium' %}{{ raise_exception('No') }}"
                          "{% endif %}{{ reasoning_effort }}") == (std::vector{Off, Low, High}));
    }

    void aRefusalLeavesTheSequenceAsItWas() {
        Sequence sequence(model_);
        continueText(sequence, "Hi", seeded(4), {});
        const Json tooLong = {{"messages", {{{"role", "user"}, {"content", std::string(kContext, 'x')}}}}};
        DRAY_VERIFY_ERROR(generateReply(sequence, tooLong, seeded(), {}), "the context holds 128");
        DRAY_VERIFY_ERROR(continueText(sequence, "No", seeded(-1), {}), "limit on tokens");
        DRAY_VERIFY_ERROR(continueText(sequence, "No", {.sampling = {.topP = 2}}, {}), "top-p");
        QCOMPARE(sequence.tokens().size(), 6U);
    }
};

QTEST_GUILESS_MAIN(GenerateTest)

}  // namespace generate_test

#include "generate_test.moc"
