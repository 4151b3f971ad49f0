// Errors, limits and large conversations.

#include <QThread>
#include <thread>

#include "tests/inference/text/jinja/rendering.h"
#include "tests/support/support.h"

namespace jinja_limits_test {

using namespace dray;
using test::render;

namespace {

// Sanitizers make frames several times larger.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || !defined(NDEBUG)
constexpr unsigned kStackBytes = 4 << 20;
#else
constexpr unsigned kStackBytes = 512 << 10;
#endif

std::string errorOnSmallStack(const QString& source) {
    std::string error;
    const std::unique_ptr<QThread> thread(
        QThread::create([&] { error = test::errorOf([&] { render(source.toStdString()); }); }));
    thread->setStackSize(kStackBytes);
    thread->start();
    thread->wait();
    return error;
}

QString times(const char* text, int count) { return QString(text).repeated(count); }

// Applies `step` to ns.x over and over.
QString growing(const char* start, const char* step, int turns = 1000) {
    return QString("{% set ns = namespace(x=%1) %}{% for i in range(%2) %}{% set ns.x = %3 %}{% endfor %}")
        .arg(start, QString::number(turns), step);
}

void row(const char* name, const QString& source, const char* error) { QTest::newRow(name) << source << error; }

}  // namespace

class JinjaLimitsTest : public QObject {
    Q_OBJECT

private slots:
    void errors_data() {
        QTest::addColumn<QString>("source");
        QTest::addColumn<QString>("error");
        row("syntax", "a\r\né{{ 1 + }}", "line 2, column 9: expected an expression, but found the end of the tag");
        row("open block", "\n\n {% for a in b %}", "line 3, column 5: this 'for' has no 'endfor'");
        row("wrong end", "{% if a %}{% endfor %}", "column 14: unknown or misplaced tag 'endfor', where 'endif'");
        row("filter", "{{ a | nothing }}", "column 8: there is no filter named 'nothing'");
        row("include", "{% include 'a' %}", "'include' is not supported");
        row("undefined", "\n{{ a.b }}", "line 2, column 5: 'a' is undefined");
        row("operands", "{{ 'a' + 'b' + 1 }}", "column 14: '+' does not apply to string and integer");
        row("in a macro", "{% macro m() %}\n{{ 1 / 0 }}{% endmacro %}\n{{ m() }}",
            "line 2, column 6: division by zero");
        row("raised", "{{ raise_exception('Roles must alternate.') }}", "(line 1, column 4): Roles must alternate.");
        row("raised at length", "{{ raise_exception('é' * 100000) }}", "é…");

        row("source", times("a", 1'100'000), "limit of 1 MiB");
        row("brackets", "{{" + times("(", 9999) + times(")", 9999) + "}}", "limit of 100 levels");
        row("arguments", "{{" + times("a|d(", 9999) + times(")", 9999) + "}}", "limit of 100 levels");
        row("signs", "{{" + times(" -", 9999) + "1 }}", "limit of 100 levels");
        row("nots", "{{" + times(" not", 9999) + " 1 }}", "limit of 100 levels");
        row("blocks", times("{% for a in b %}", 9999), "limit of 100 levels");
        row("targets", "{% set " + times("(", 9999) + times(")", 9999) + " %}", "limit of 100 levels");
        row("filters", "{{ 1" + times("|d", 50'000) + "}}", "limit of 800 levels");
        row("block filters", "{% filter d" + times("|d", 9999) + "%}{% endfilter %}", "limit of 800 levels");
        row("macro", "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "limit of 800 levels");
        row("default", "{% macro m(a=m()) %}{% endmacro %}{{ m() }}", "limit of 800 levels");
        row("call", "{% macro m() %}{% call m() %}{{ caller }}{% endcall %}{% endmacro %}{{ m() }}", "800 levels");
        row("loop", "{% for a in [1] recursive %}{{ loop([1]) }}{% endfor %}", "limit of 800 levels");
        row("loops",
            "{% macro m() %}" + times("{% for a in [1] %}", 90) + "{{ m() }}" + times("{% endfor %}", 90) +
                "{% endmacro %}{{ m() }}",
            "limit of 800 levels");
        row("map", "{{ 'a' | map(*['map'] * 5000) }}", "limit of 800 levels");
        row("format", "{{ ('{0:' * 9999).format(1) }}", "limit of 800 levels");
        row("printed cycle", "{% set ns = namespace() %}{% set ns.x = [ns] %}{{ ns }}", "limit of 800 levels");
        row("deep list", growing("1", "[ns.x]"), "limit of 200 levels");
        row("deep namespace", growing("1", "namespace(x=ns.x)"), "limit of 200 levels");
        row("deep function", growing("1", "joiner(ns.x)"), "limit of 200 levels");

        row("repeated text", "{{ 'a' * 10**10 }}", "limit of 64 MiB");
        row("doubled text", growing("'ab'", "ns.x + ns.x"), "limit of 64 MiB");
        row("padding", "{{ '%999999999999d' % 1 }}", "limit of 64 MiB");
        row("precision", "{{ '%.999999999f' % 1 }}", "limit of 500 digits");
        row("output", "{% set a = 'a' * 10**6 %}{% for i in range(99) %}{{ a }}{% endfor %}", "limit of 64 MiB");
        row("repeated list", "{{ [1] * 10**10 }}", "limit of 4000000 items");
        row("characters", "{{ ('a' * 10**7) | list }}", "limit of 4000000 items");
        row("spread", "{{ cycler(*range(99999)) }}", "limit of 10000 arguments");
        row("range", "{{ range(10**9) }}", "limit of 100000 items");
        row("integer", growing("2", "ns.x * ns.x"), "limit of 64 bits");
        row("least integer", "{{ (-2**63) // -1 }}", "limit of 64 bits");
        row("steps", "{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}", "steps");
        row("search", "{{ 'a' * 10**6 + 'b' in 'a' * 10**7 }}", "steps");
        row("shared lists", growing("(1, 1)", "([ns.x[0]] * 2, [ns.x[1]] * 2)", 90) + "{{ ns.x[0] == ns.x[1] }}",
            "steps");
    }

    void errors() {
        QFETCH(QString, source);
        QFETCH(QString, error);
        DRAY_VERIFY_CONTAINS(errorOnSmallStack(source), error.toStdString());
    }

    void limitsMemory() {
        // The long message buys enough steps to get that far.
        const Json chat = test::chatOf("user", std::string(1 << 20, 'a'));
        const std::string source = growing("[]", "ns.x + [messages[0].content ~ i]").toStdString();
        DRAY_VERIFY_ERROR(render(source, chat), "limit of 768 MiB");
    }

    void refusesDeepInput() {
        Json deep;
        for (int level = 0; level < 300; ++level) deep = Json::array({std::move(deep)});
        DRAY_VERIFY_ERROR(render("", {{"tools", deep}}), "too large for a chat template");
    }

    // LeakSanitizer checks the rest.
    void freesCyclesAndChains() {
        QCOMPARE(errorOnSmallStack("{% set a = namespace() %}{% set a.me = {'a': [a]} %}"
                                   "{% for i in [a] %}{% set a.loop = loop %}{{ loop.changed(loop) }}{% endfor %}"
                                   "{{ a.loop.changed(a.loop) }}"),
                 "(no error)");
        QCOMPARE(errorOnSmallStack("{% set ns = namespace(last=namespace()) %}{% set first = ns.last %}"
                                   "{% for i in range(50000) %}{% set last = ns.last %}"
                                   "{% set last.next = namespace() %}{% set ns.last = last.next %}{% endfor %}"),
                 "(no error)");
    }

    void macroOutlivesItsScope() {
        QCOMPARE(render("{% set ns = namespace() %}{% set a = 1 %}{% for i in [2] %}"
                        "{% macro m() %}{{ a }}{{ i }}{% endmacro %}{% set ns.m = m %}{% endfor %}{{ ns.m() }}")
                     .joined(),
                 "1");
    }

    // Copying counts as steps: were the whole text copied on each turn, these would need a hundred times the limit.
    void buildsTextInLinearTime() {
        for (const char* step : {"ns.x + 'ab' * 25", "'ab' * 25 ~ ns.x", "'a' * 25 + ns.x + 'b' * 25"}) {
            QCOMPARE(render(growing("''", step, 50'000).toStdString() + "{{ ns.x | length }}").joined(), "2500000");
        }
    }

    void rendersALongConversation() {
        const std::string content = times("Grüße, world. ", 130).toStdString();
        Json messages = Json::array();
        std::string expected;
        for (int at = 0; at < 2000; ++at) {
            const std::string role = at % 2 == 0 ? "user" : "assistant";
            messages.push_back({{"role", role}, {"content", content + " "}});
            expected.append(role).append(content, 0, content.size() - 1).append(std::to_string(1999 - at));
        }
        const PromptText prompt = render(
            "{% set ns = namespace(out='', later=0) %}{% for m in messages %}{% set ns.later = 0 %}"
            "{% for n in messages[loop.index:] %}{% set ns.later = loop.index %}{% endfor %}"
            "{% set ns.out = ns.out + m.role + m.content.split('</think>')[-1] | trim ~ ns.later %}"
            "{% endfor %}{{ ns.out }}",
            {{"messages", messages}});
        QVERIFY(prompt.joined() == expected);
    }

    void threadsShareATemplate() {
        const ChatTemplate shared("{% for i in range(2000) %}{{ 'a' + x + 'b' }}{% endfor %}");
        const auto rendered = [&](const char* x) { return shared.render({{"x", x}}, Json::object()).joined(); };
        std::string other;
        std::thread thread([&] { other = rendered("1"); });
        const std::string own = rendered("2");
        thread.join();
        QVERIFY(other == times("a1b", 2000).toStdString());
        QVERIFY(own == times("a2b", 2000).toStdString());
    }
};

QTEST_GUILESS_MAIN(JinjaLimitsTest)

}  // namespace jinja_limits_test

#include "jinja_limits_test.moc"
