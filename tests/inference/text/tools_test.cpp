// Calls to tools: into prompts, out of replies, and under constraint.

#include "inference/text/grammar/reply_grammar.h"
#include "inference/text/tools/call_reader.h"
#include "tests/inference/text/marked_model.h"
#include "tests/support/property.h"

namespace tools_test {

using namespace dray;
using namespace dray::test;

namespace {

const char* const kPlainTemplate =
    "{% for m in messages %}<|start|>{{ m.role }}:{{ m.content }}<|end|>{% endfor %}<|start|>";

const Json kTools = Json::parse(R"([
    {"type": "function", "function": {"name": "get_weather", "description": "Purpose", "strict": true, "parameters":
        {"type": "object", "properties": {"city": {"type": "string"}, "days": {"type": "integer"}}, "required": ["city"]}}},
    {"type": "function", "function": {"name": "get", "description": "", "parameters": {"type": "object", "properties": {}}}}])");
const ToolCall kWeather{"get_weather", R"({"city":"12","days":3})"};

Json callsOf(const std::vector<ToolCall>& calls) {
    Json all;
    for (const auto& [name, arguments] : calls) {
        all.push_back(
            {{"id", "x"}, {"type", "function"}, {"function", {{"name", name}, {"arguments", Json::parse(arguments)}}}});
    }
    return all;
}

Json chatWith(bool history, const Json& tools = kTools) {
    Json chat = {{"tools", tools}, {"messages", Json::array({{{"role", "user"}, {"content", "Hi"}}})}};
    if (!history) return chat;
    chat["messages"].push_back({{"role", "assistant"}, {"content", ""}, {"tool_calls", callsOf({kWeather})}});
    chat["messages"].push_back({{"role", "tool"}, {"tool_call_id", "x"}, {"content", "Sunny<|end|>"}});
    return chat;
}

struct Heard {
    Heard(const TextModel& model, const ReplyFormat& format, const std::string& reply) {
        ReplyStream stream(model.tokenizer().vocabulary(), format, {}, [&](const ReplyEvent& event) {
            (event.kind == ReplyEvent::Kind::Text ? text : reasoning) += event.text;
        });
        for (const Token token : model.tokenizer().encode(reply, Tokenizer::Specials::AsTokens)) stream.add(token);
        calls = stream.finish();
    }

    std::string text;
    std::string reasoning;
    std::vector<ToolCall> calls;
};

bool mayWrite(const TextModel& model, const ReplyFormat& format, const ReplyDemands& demands,
              const std::string& reply) {
    Constraint constraint = constraintFor(model, format, demands).value();
    for (const Token token : model.tokenizer().encode(reply, Tokenizer::Specials::AsTokens)) {
        if (!constraint.allows(token)) return false;
        constraint.advance(token);
    }
    return constraint.allows(model.tokenizer().endTokens()[0]);
}

}  // namespace

class ToolsTest : public QObject {
    Q_OBJECT

    const TextModel plain_ = modelOf(kAllMarkers, kPlainTemplate);

private slots:
    // The replies are as each template writes such a call, under Python's jinja2.
    void publishedTemplates_data() {
        QTest::addColumn<QString>("reply");
        const QString json = R"({"city": "12", "days": 3})";
        const QString hermes = "<tool_call>\n{\"name\": \"get_weather\", \"arguments\": " + json + "}\n</tool_call>";
        const QString qwen =
            "<tool_call>\n<function=get_weather>\n<parameter=city>\n12\n</parameter>\n<parameter=days>\n3\n</"
            "parameter>\n</function>\n</tool_call>";
        const QString deepseek = "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>%1<｜tool▁call▁end｜><｜tool▁calls▁end｜>";
        const QString older = deepseek.arg("function<｜tool▁sep｜>get_weather\n```json\n" + json + "\n```");
        const QString kimi =
            "<|tool_calls_section_begin|><|tool_call_begin|>functions.get_weather:0<|tool_call_argument_begin|>" +
            json + "<|tool_call_end|><|tool_calls_section_end|>";
        QTest::newRow("Qwen-Qwen2.5-7B-Instruct") << hermes;
        QTest::newRow("Qwen-Qwen3-0.6B") << "<think>\nplan\n</think>\n\n" + hermes;
        QTest::newRow("Qwen3-Coder") << qwen;
        QTest::newRow("Qwen3.5-4B") << "plan\n</think>\n\n" + qwen;
        QTest::newRow("GLM-4.6")
            << "\n<think>plan</think>\n<tool_call>get_weather\n<arg_key>city</arg_key>\n<arg_value>12</"
               "arg_value>\n<arg_key>days</arg_key>\n<arg_value>3</arg_value>\n</tool_call>";
        QTest::newRow("deepseek-ai-DeepSeek-V2.5") << older;
        QTest::newRow("deepseek-ai-DeepSeek-R1-Distill-Qwen-32B") << older;
        QTest::newRow("deepseek-ai-DeepSeek-V3.1") << deepseek.arg("get_weather<｜tool▁sep｜>" + json);
        QTest::newRow("deepseek-ai-DeepSeek-V3.2")
            << "\n\n<｜DSML｜function_calls>\n<｜DSML｜invoke name=\"get_weather\">\n<｜DSML｜parameter name=\"city\" "
               "string=\"true\">12</｜DSML｜parameter>\n<｜DSML｜parameter name=\"days\" "
               "string=\"false\">3</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>";
        QTest::newRow("Kimi-K2-Instruct") << kimi;
        QTest::newRow("Kimi-K2-Thinking") << "<think>plan</think>" + kimi;
        QTest::newRow("meta-llama-Llama-3.1-8B-Instruct") << R"({"name": "get_weather", "parameters": )" + json + "}";
        QTest::newRow("mistralai-Ministral-3-14B-Reasoning-2512") << "[TOOL_CALLS]get_weather[ARGS]" + json;
        QTest::newRow("Mistral-Small-3.2-24B-Instruct-2506") << "[TOOL_CALLS]get_weather[ARGS]" + json;
        QTest::newRow("openai-gpt-oss-120b") << "<|channel|>analysis<|message|>plan<|end|><|start|>assistant<|channel|>"
                                                "commentary to=functions.get_weather json<|message|>" +
                                                    json;
        QTest::newRow("google-gemma-4-31B-it")
            << R"(<|tool_call>call:get_weather{city:<|"|>12<|"|>,days:3}<tool_call|>)";
    }

    void publishedTemplates() {
        QFETCH(const QString, reply);
        const std::string source = readFile(publicDataPath(fmt::format("templates/{}.jinja", QTest::currentDataTag())));
        if (source.empty()) QSKIP("The public templates are not beside the checkout.");
        const TextModel model = modelOf(kAllMarkers, source);
        Json tools = kTools;
        if (reply.contains("call:")) tools[0]["function"].erase("strict");
        ReplyFormat format = model.chatPrompt(chatWith(false, tools), {}, 1 << 16).reply;
        const std::string whole =
            (format.openReasoning != nullptr && !reply.contains("plan") ? "</think>" : "") + reply.toStdString();
        const Heard heard(model, format, whole);
        QVERIFY2(heard.calls == std::vector{kWeather}, heard.text.c_str());
        QCOMPARE(QString::fromStdString(heard.text).trimmed(), "");
        QCOMPARE(heard.reasoning, reply.contains("plan") ? "plan" : "");
        QVERIFY(mayWrite(model, format, {.needsCall = true}, whole));
        QVERIFY(!mayWrite(model, format, {.needsCall = true, .tool = "get"}, whole));

        const std::string next = model.chatText(chatWith(true, tools));
        for (const char* part : {"Purpose", "Sunny"}) DRAY_VERIFY_CONTAINS(next, part);
        DRAY_VERIFY_CONTAINS(next.substr(next.rfind("get_weather", next.rfind("city"))), "days");
    }

    void aTemplateThatKnowsNoToolsIsGivenThemInItsMessages() {
        const Prompt prompt = plain_.chatPrompt(chatWith(true), {}, 1 << 16);
        const std::string text = plain_.tokenizer().decode(prompt.tokens);
        DRAY_VERIFY_CONTAINS(text, "<|start|>system:You can call these tools");
        DRAY_VERIFY_CONTAINS(text,
                             "assistant:<tool_call>\n{\"name\": \"get_weather\", \"arguments\": " + kWeather.arguments);
        DRAY_VERIFY_CONTAINS(text, "user:<tool_response>\nSunny<|end|>\n</tool_response>");
        // The result's own marker stays text.
        QCOMPARE(std::ranges::count(prompt.tokens, plain_.tokenizer().vocabulary().findSpecial("<|end|>")), 4);
    }

    void aWayOfCallingThatIsUnknownIsRefused() {
        const TextModel odd = plain_.withTemplate(
            "{% for m in messages %}{{ m.content }}{% for c in m.tool_calls %}@{{ c.function.arguments.key }}{% endfor "
            "%}{% endfor %}");
        DRAY_VERIFY_ERROR(odd.chatText(chatWith(false)), "cannot read");
    }

    void whatIsNoCallStaysText() {
        ReplyFormat format{.toolSyntax = allToolSyntaxes().data(), .tools = std::make_shared<const Json>(kTools)};
        for (const char* reply : {"Write <tool_call> first.", "So <tool_call>{\"name\": \"get\", ", "a <tool"}) {
            QCOMPARE(Heard(plain_, format, reply).text, reply);
        }
        format.toolSyntax = &allToolSyntaxes().back();
        for (const char* reply :
             {R"({"name": "Ada", "parameters": {}})", R"(Like {"name": "get", "parameters": {}})"}) {
            QCOMPARE(Heard(plain_, format, reply).text, reply);
        }
        QCOMPARE(Heard(plain_, format, R"(<|python_tag|>{"type": "function", "name": "get", "parameters": {}})")
                     .calls.size(),
                 1);
    }

    void aStrictToolLeavesTheAnswerFreeButNotItsArguments() {
        const ReplyFormat format = plain_.chatPrompt(chatWith(false), {}, 1 << 16).reply;
        const std::string call = "Let me see.\n<tool_call>\n{\"name\": \"get_weather\", \"arguments\": ";
        QVERIFY(mayWrite(plain_, format, {}, "It is sunny."));
        QVERIFY(mayWrite(plain_, format, {}, call + "{\"city\": \"Oslo\"}}\n</tool_call>"));
        QVERIFY(!mayWrite(plain_, format, {}, call + "{\"city\": 1}}\n</tool_call>"));
    }

    void aSchemaHoldsAfterTheReasoningAndTakesNoControlToken() {
        const ReplyDemands demands{std::make_shared<const Json>(Json{{"type", "string"}})};
        const ReplyFormat format{true, allReasoningMarkers().data()};
        QVERIFY(mayWrite(plain_, format, demands, "any {thing</think>\n\n\"so\""));
        for (const char* reply : {"\"so\"", "</think>so", "</think>\"<|start|>\"", "<|start|></think>\"so\""}) {
            QVERIFY2(!mayWrite(plain_, format, demands, reply), reply);
        }
    }

    void everySyntaxReadsWhatItWrites() {
        QVERIFY(holds([] {
            const ToolSyntax& syntax = allToolSyntaxes()[*rc::gen::inRange<size_t>(0, allToolSyntaxes().size())];
            const auto city = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a1 \n\"\\{}[]<>:,")));
            std::vector<ToolCall> calls{
                {"get_weather", Json{{"city", city}, {"days", *rc::gen::arbitrary<int>()}}.dump()}};
            if (syntax.separator) calls.push_back({"get", "{}"});
            const std::string text = writeCalls(syntax, callsOf(calls)).joined();
            if (syntax.notation != ToolSyntax::Notation::Gemma) RC_ASSERT(readCalls(syntax, text, kTools) == calls);

            std::string damaged =
                text.substr(0, *rc::gen::inRange<size_t>(0, text.size())) + *rc::gen::string<std::string>();
            damaged += text.substr(*rc::gen::inRange<size_t>(0, text.size()));
            for (const ToolCall& call : readCalls(syntax, damaged, kTools))
                RC_ASSERT(Json::parse(call.arguments).is_object());
        }));
    }
};

QTEST_APPLESS_MAIN(ToolsTest)

}  // namespace tools_test

#include "tools_test.moc"
