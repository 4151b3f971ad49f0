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

// A Qwen3.5 of one recurrent layer, with the small Llama's vocabulary and template.
std::shared_ptr<const Model> recurrentModel() {
    TinyModel tiny{tinyLlama(Format::F16, 1).keys};
    tiny.keys.set("general.architecture", std::string("qwen35"));
    const std::vector<std::pair<std::string, int64_t>> sizes = {
        {"block_count", 1},          {"context_length", 1024}, {"embedding_length", 64}, {"feed_forward_length", 64},
        {"attention.head_count", 1}, {"ssm.group_count", 1},   {"ssm.state_size", 32},   {"ssm.time_step_rank", 1},
        {"ssm.inner_size", 32},      {"ssm.conv_kernel", 4}};
    for (const auto& [key, size] : sizes) tiny.keys.set("qwen35." + key, size);
    tiny.keys.set("qwen35.rope.dimension_sections", std::vector<int64_t>{11, 11, 10, 0});
    tiny.keys.set("qwen35.attention.layer_norm_rms_epsilon", 1e-6);
    const std::vector<std::pair<std::string, std::vector<int64_t>>> shapes = {
        {"token_embd.weight", {64, 260}},     {"output_norm.weight", {64}},
        {"blk.0.attn_norm.weight", {64}},     {"blk.0.post_attention_norm.weight", {64}},
        {"blk.0.attn_qkv.weight", {64, 96}},  {"blk.0.attn_gate.weight", {64, 32}},
        {"blk.0.ssm_beta.weight", {64, 1}},   {"blk.0.ssm_alpha.weight", {64, 1}},
        {"blk.0.ssm_conv1d.weight", {4, 96}}, {"blk.0.ssm_a", {1}},
        {"blk.0.ssm_dt.bias", {1}},           {"blk.0.ssm_norm.weight", {32}},
        {"blk.0.ssm_out.weight", {32, 64}},   {"blk.0.ffn_gate.weight", {64, 64}},
        {"blk.0.ffn_up.weight", {64, 64}},    {"blk.0.ffn_down.weight", {64, 64}}};
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same model every time
    for (const auto& [name, shape] : shapes)
        tiny.tensors.push_back(randomTensor(name, shape, Format::F32, 0.01F, random));
    const Folder folder;
    return Model::load(tiny.write(folder / "m.gguf"), {.plan = {.context = 1024, .threads = 1}});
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

    void aRecurrentModelRestartsWhereThePromptsPart() {
        Sequence sequence(recurrentModel());
        // Gives the part of the prompt that had to be read. The reply is given, as noise might end at once.
        const auto ask = [&](const std::vector<std::string>& texts) {
            Json chat;
            for (size_t at = 0; at < texts.size(); ++at) {
                chat["messages"].push_back({{"role", at % 2 == 0 ? "user" : "assistant"}, {"content", texts[at]}});
            }
            const Generation reply = generateReply(sequence, chat, {.maxTokens = 2, .begunText = "Hm"}, {});
            const auto prompt = sequence.tokens().first(reply.promptTokens);
            return QString::fromStdString(
                sequence.model().text().tokenizer().decode(prompt.subspan(reply.reusedTokens)));
        };
        const std::string first(40, 'x');
        const std::string second(40, 'y');
        const QString tail = "<|im_end|>\n<|im_start|>assistant\n";
        QVERIFY(ask({first}).contains(first.c_str()));
        QCOMPARE(ask({first}), tail);
        QCOMPARE(ask({first, "Rewritten", second}),
                 tail + "Rewritten<|im_end|>\n<|im_start|>user\n" + second.c_str() + tail);
        QCOMPARE(ask({first, "Rewritten", second}), tail);
        QCOMPARE(ask({first, "Rewritten", "Edited"}), "user\nEdited" + tail);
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
