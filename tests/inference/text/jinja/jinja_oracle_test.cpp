// Compares with Python's jinja2, whose results tests/oracles/make_jinja_data.py records.

#include <QCryptographicHash>

#include "inference/core/error.h"
#include "tests/inference/text/jinja/rendering.h"
#include "tests/support/support.h"

namespace jinja_oracle_test {

using namespace dray;

namespace {

Json recorded(const std::string& name) { return readJsonFile(test::dataPath("jinja/" + name)); }

struct Outcome {
    std::string failedAt;  // "parse", "render" or nothing
    std::string text;      // the output or the error
};

Outcome outcomeOf(const std::string& source, const Json& variables) {
    std::string stage = "parse";
    try {
        const ChatTemplate parsed(source);
        stage = "render";
        return {"", parsed.render(variables, Json::object()).joined()};
    } catch (const Error& error) {
        return {stage, error.what()};
    }
}

std::string digestOf(const std::string& text) {
    const QByteArray hash = QCryptographicHash::hash(QByteArray::fromStdString(text), QCryptographicHash::Sha256);
    return hash.toHex().left(16).toStdString();
}

}  // namespace

class JinjaOracleTest : public QObject {
    Q_OBJECT

private slots:
    void language_data() {
        QTest::addColumn<QString>("source");
        QTest::addColumn<QString>("output");
        QTest::addColumn<QString>("failedAt");
        for (const Json& row : recorded("language.json")) {
            QTest::newRow(row["source"].dump().c_str())
                << QString::fromStdString(row["source"]) << QString::fromStdString(row.value("output", ""))
                << QString::fromStdString(row.value("error", ""));
        }
    }

    void language() {
        static const Json variables = recorded("variables.json")[0];
        QFETCH(QString, source);
        QFETCH(QString, output);
        QFETCH(QString, failedAt);
        const Outcome outcome = outcomeOf(source.toStdString(), variables);
        QVERIFY2(outcome.failedAt == failedAt.toStdString(), outcome.text.c_str());
        if (failedAt.isEmpty()) {
            QCOMPARE(QString::fromStdString(outcome.text), output);
        } else {
            DRAY_VERIFY_CONTAINS(outcome.text, "line 1, column ");
        }
    }

    void publicTemplates() {
        const auto folder = test::publicDataPath("templates");
        if (!std::filesystem::exists(folder)) QSKIP("The public templates are not beside this checkout.");
        const Json conversations = recorded("conversations.json");
        const Json templates = recorded("public_templates.json");
        QVERIFY(!templates.empty() && !conversations.empty());
        for (const Json& row : templates) {
            const std::string file = row["file"];
            const std::string source =
                "{% macro strftime_now(format) %}1 May 2025{% endmacro %}" + readTextFile(folder / file);
            for (const Json& conversation : conversations) {
                const std::string name = conversation["name"];
                const Outcome outcome = outcomeOf(source, conversation["variables"]);
                const std::string result = outcome.failedAt.empty() ? digestOf(outcome.text) : outcome.failedAt;
                QVERIFY2(result == row["digests"].value(name, ""),
                         fmt::format("{}, {}: {}", file, name, outcome.text).c_str());
            }
        }
    }
};

QTEST_APPLESS_MAIN(JinjaOracleTest)

}  // namespace jinja_oracle_test

#include "jinja_oracle_test.moc"
