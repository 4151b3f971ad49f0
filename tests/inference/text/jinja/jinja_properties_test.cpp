// Origins, and what holds for any template.

#include "inference/core/error.h"
#include "tests/inference/text/jinja/rendering.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace jinja_properties_test {

using namespace dray;
using test::chatOf;
using test::render;

namespace {

using Words = std::vector<std::string>;

// With the parts that came from a message in angle quotes.
QString marked(const PromptText& prompt) {
    std::string text;
    for (const auto& piece : prompt.pieces) {
        text += piece.origin == PromptText::Origin::Message ? "«" + piece.text + "»" : piece.text;
    }
    return QString::fromStdString(text);
}

size_t below(size_t count) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, count)); }

const std::string& oneOf(const Words& words) { return words[below(words.size())]; }

std::string someOf(const Words& words, size_t most) {
    std::string text;
    for (size_t count = below(most + 1); count > 0; --count) text += oneOf(words);
    return text;
}

// Each $ stands for another string. Nothing here makes a q, a z, an ж or a 7, nor does any escape of what is here.
const Words kStringOperations = {
    "$ + $",
    "$ ~ $",
    "$ * 2",
    "$[1:]",
    "$[::-1]",
    "$[:3]",
    "$ | first | d('')",
    "$ | trim",
    "$.strip($)",
    "$ | upper",
    "$ | lower",
    "$ | title",
    "$.swapcase()",
    "$ | capitalize",
    "$.replace($[:1], $)",
    "$.split('@')[-1]",
    "$.split() | join($)",
    "$.rsplit(none, 1) | string",
    "$.partition('@') | join",
    "$.splitlines() | tojson",
    "$[:4].join([$, $])",
    "$ | tojson",
    "$ | tojson(true)",
    "{$: [$]} | tojson(indent=$[:2])",
    "{$: ($,)} | string",
    "[1, 1] | tojson(separators=($, $))",
    "'@%s@%5r' % ($, $)",
    "'%(a)s' | format(a=$)",
    "'@{}{a!r:>9}'.format($, a=$)",
    "($ + '%s') % '@'",
    "'@'.center(5, ($ + '@')[0])",
    "$ | indent($[:2], true)",
    "$ | e | string ~ ''",
    "$ | truncate(4, true, $[:1], 0)",
    "$ | list | sort | unique | join",
    "$ | map('upper') | select | join",
    "dict(**{$: 1}) | first",
    "twice($)",
    "captured($)",
    "($ | int + 1 - 1) | string",
    "'%d' % ($ | float)",
    "[$, $] | max",
    "namespace(a=$).a",
};

std::string stringExpression(int depth) {
    if (depth == 0) return oneOf({"'@'", "' @ @'", "messages[0].content", "messages[0].content", "messages[0].role"});
    std::string expression;
    for (const char c : oneOf(kStringOperations)) {
        expression += c == '$' ? "(" + stringExpression(depth - 1) + ")" : std::string(1, c);
    }
    return expression;
}

// True if it renders. Anything but a template error is a failure.
bool rendersOrExplains(const std::string& source) {
    try {
        render(source, chatOf("user", "Hé"));
        return true;
    } catch (const Error& error) {
        RC_ASSERT(error.fault() == Fault::BadTemplate);
        RC_ASSERT(std::string_view(error.what()).find(", column ") != std::string_view::npos);
        return false;
    }
}

}  // namespace

class JinjaPropertiesTest : public QObject {
    Q_OBJECT

private slots:
    void origins_data() {
        QTest::addColumn<QString>("expression");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* expression, const char* expected) {
            QTest::newRow(expression) << expression << expected;
        };
        row("bos_token + '<|' + m.role + '|>' + m.content", "<s><|user|>«a b»");
        row("m.role | upper", "USER");
        row("('<' + m.content + '>')[::-1]", ">«b a»<");
        row("(' < ' + m.content + ' ') | trim", "< «a b»");
        row("m.content.split() | join('<>')", "«a»<>«b»");
        row("m.content | replace(' ', '<>') | upper", "«A»<>«B»");
        row("'<%s>' % m.content ~ '<{:4}>'.format(m.content)", "<«a b»><«a b» >");
        row("{'k': m.content} | tojson", "{\"k\": «\"a b\"»}");
        row("m | tojson", "«{\"role\": \"»user«\", \"content\": \"a b\"}»");
        row("'<' ~ messages | length ~ '>'", "<1>");
    }

    void origins() {
        QFETCH(QString, expression);
        QFETCH(QString, expected);
        const std::string source = "{% set m = messages[0] %}{{ " + expression.toStdString() + " }}";
        QCOMPARE(marked(render(source, chatOf("user", "a b"))), expected);
    }

    void onlyAMessagesUsualRoleIsTrusted() {
        QCOMPARE(marked(render("<{{ messages[0].role }}>", chatOf("end", ""))), "<«end»>");
        QCOMPARE(marked(render("<{{ messages[0].content }}>", chatOf("user", "user"))), "<«user»>");
        QCOMPARE(marked(render("<{{ messages[0].content.role }}>", chatOf("user", {{"role", "user"}}))), "<«user»>");
        QCOMPARE(marked(render("<{{ tools[0].role }}>", {{"tools", chatOf("user", "")["messages"]}})), "<«user»>");
        QCOMPARE(marked(render("<{{ n + 1 }}{{ bos_token }}>", {{"n", 4}, {"bos_token", "x"}})), "<«5x»>");
    }

    void messageTextNeverBecomesTheTemplates() {
        QVERIFY(test::holds([] {
            const Words letters = {"q", "Z", "ж", "7", "77", " ", "\n"};
            const Json chat = chatOf(someOf(letters, 3), someOf(letters, 8));
            const std::string source =
                "{% macro twice(a) %}{{ a }}@{{ a }}{% endmacro %}"
                "{% macro captured(a) %}{% set b | trim %}@{{ a }}{% endset %}{{ b }}{% endmacro %}{{ " +
                stringExpression(1 + static_cast<int>(below(3))) + " }}";
            RC_LOG() << source << '\n' << chat.dump();
            const auto pieces = render(source, chat).pieces;
            for (size_t at = 0; at < pieces.size(); ++at) {
                RC_ASSERT(!pieces[at].text.empty());
                if (at > 0) RC_ASSERT(pieces[at].origin != pieces[at - 1].origin);
                if (pieces[at].origin == PromptText::Origin::Message) continue;
                RC_ASSERT(pieces[at].text.find_first_of("qQzZ7\xD0") == std::string::npos);
            }
        }));
    }

    // Strings share buffers, so building one must never change another.
    void concatenationKeepsEveryString() {
        QVERIFY(test::holds([] {
            Words values = {"ab", "cde", "f"};
            std::string source = "{% set v0, v1, v2 = 'ab', 'cde', 'f' %}";
            for (int turn = 0; turn < 16; ++turn) {
                const size_t left = below(values.size());
                const size_t right = below(values.size());
                const size_t cut = below(2);
                source += fmt::format("{{% set v{} = v{}[{}:] + v{} %}}", values.size(), left, cut, right);
                values.push_back(values[left].substr(cut) + values[right]);
            }
            std::string expected;
            for (size_t at = 0; at < values.size(); ++at) {
                source += fmt::format("{{{{ v{} }}}},", at);
                expected += values[at] + ",";
            }
            RC_ASSERT(render(source).joined() == expected);
        }));
    }

    void anyBytesPassThrough() {
        QVERIFY(test::holds([](const std::string& bytes) {
            const Json chat = chatOf("user", bytes);
            RC_ASSERT(render("{{ messages[0].content | list | join }}", chat).joined() == bytes);
            RC_ASSERT(render("{% set c = messages[0].content %}{{ c[:2] + c[2:] }}", chat).joined() == bytes);
            RC_ASSERT(render("{{ (messages[0].content | title | tojson(true)).isascii() }}", chat).joined() == "True");
        }));
    }

    void anyBytesParseOrGiveAPosition() {
        QVERIFY(test::holds([](const std::string& bytes) {
            for (const char* opening : {"", "{{", "{{'", "{%", "{#", "{% raw %}"}) rendersOrExplains(opening + bytes);
        }));
    }

    void damagedTemplatesRenderOrGiveAPosition() {
        const Json cases = readJsonFile(test::dataPath("jinja/language.json"));
        int rendered = 0;
        QVERIFY(test::holds([&] {
            for (int turn = 0; turn < 20; ++turn) {
                std::string source = cases[below(cases.size())]["source"];
                const std::string donor = cases[below(cases.size())]["source"];
                const std::string graft = donor.substr(below(donor.size()), below(12));
                const size_t at = below(source.size());
                source.replace(at, below(4), graft);
                RC_LOG() << source << '\n';
                rendered += rendersOrExplains(source) ? 1 : 0;
            }
        }));
        QVERIFY(rendered > 0);
    }
};

QTEST_APPLESS_MAIN(JinjaPropertiesTest)

}  // namespace jinja_properties_test

#include "jinja_properties_test.moc"
