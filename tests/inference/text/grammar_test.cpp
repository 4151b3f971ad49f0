// JSON schemas as grammars. tests/app/server/openai_test.py checks what they let through with Python's jsonschema.

#include <nlohmann/json.hpp>
#include <random>

#include "inference/text/grammar/matcher.h"
#include "inference/text/grammar/schema.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace grammar_test {

using namespace dray;
using namespace dray::test;

namespace {

// Qt's moc cannot read a raw string that has a hash sign between quotes.
#ifndef Q_MOC_RUN
constexpr const char* kTrees =
    R"({"$ref": "#/$defs/t", "$defs": {"t": {"anyOf": [{"type": "null"}, {"type": "array", "items": {"$ref": "#"}}]}}})";
constexpr const char* kCircle = R"({"$ref": "#"})";
constexpr const char* kNested = R"({"type": "array", "items": {"$ref": "#"}})";
constexpr const char* kLeaves =
    R"([true, false, null, -1, 2, 1e300, "#", "#/items", "object", "array", "string", "number", [], {}])";
#endif

Matcher matcherOf(const Json& schema) {
    Grammar grammar;
    JsonRules json(grammar);
    const Grammar::Id root = SchemaRules(grammar, json, schema, SchemaRules::Manner::Strictly).ruleFor(schema);
    return {std::move(grammar), root};
}

bool matches(Matcher matcher, std::string_view text) {
    matcher.advance(text);
    return matcher.isComplete();
}

// Any bytes that the matcher allows, with a leaning to those that close things.
std::string randomText(Matcher matcher, unsigned seed) {
    std::mt19937 random(seed);
    std::string text;
    while (!matcher.isComplete() && text.size() < 300) {
        std::string byte(1, random() % 30 == 0 ? "\"]}"[random() % 3] : static_cast<char>(random()));
        while (!matcher.allows(byte)) ++byte[0];
        matcher.advance(byte);
        text += byte;
    }
    return matcher.isComplete() ? text : "null";
}

}  // namespace

class GrammarTest : public QObject {
    Q_OBJECT

private slots:
    void followsSchemas_data() {
        QTest::addColumn<QString>("schema");
        QTest::addColumn<QStringList>("right");
        QTest::addColumn<QStringList>("wrong");
        const auto row = [](const char* name, const char* schema, const QStringList& right, const QStringList& wrong) {
            QTest::newRow(name) << schema << right << wrong;
        };
        row("anything", "{}", {"null", "-1.5e3", "[1, {\"a\": []}]", "{\n  \"é\": \"\\u00e9\\n\"\n}"},
            {"", "01", "[1,]", "{\"a\"}", "\"\n\"", "\"\\ud800\"", "1 "});
        row("properties", R"({"properties": {"a": {"type": "null"}, "b": {"const": 1}, "c": true}, "required": ["b"]})",
            {R"({"b":1})", R"({"a": null, "b": 1, "c": []})"}, {"{}", R"({"a":null})", R"({"b":2})", R"({,"b":1})"});
        row("a map", R"({"type": "object", "additionalProperties": {"type": "boolean"}})",
            {"{}", R"({"x":true,"y":false})"}, {R"({"x":1})"});
        row("lengths", R"({"type": ["string", "null"], "minLength": 2, "maxLength": 3})",
            {"null", "\"模型\"", R"("a\tb")"}, {"\"模\"", "\"abcd\""});
        row("tuples",
            R"({"type": "array", "prefixItems": [{"const": 1}, {"const": 2}], "items": {"const": 3}, "minItems": 1, "maxItems": 3})",
            {"[1]", "[1,2]", "[1, 2, 3]"}, {"[]", "[2]", "[1,3]", "[1,2,3,3]"});
        row("no items", R"({"type": "array", "items": false})", {"[]"}, {"[1]"});
        row("enums", R"({"type": "string", "enum": ["a", "b", 3]})", {"\"a\""}, {"3", "\"c\""});
        row("trees", kTrees, {"[[null],[]]"}, {"[[1]]"});
        row("told apart",
            R"({"oneOf": [{"type": "integer"}, {"type": "object", "properties": {"k": {"const": 1}}, "required": ["k"]},
                              {"type": "object", "properties": {"k": {"enum": [2]}}, "required": ["k"]}]})",
            {"4", R"({"k":2})"}, {R"({"k":3})"});
        row("dates", R"({"type": "string", "format": "date-time"})",
            {R"("2024-02-29T23:59:00.5+01:00")", R"("1999-12-31T00:00:00Z")"},
            {R"("2023-02-29T00:00:00Z")", R"("1900-02-29T00:00:00Z")", R"("2024-04-31T00:00:00Z")", R"("2024-01-01")"});
    }

    void followsSchemas() {
        QFETCH(const QString, schema);
        QFETCH(const QStringList, right);
        QFETCH(const QStringList, wrong);
        const Matcher matcher = matcherOf(Json::parse(schema.toStdString()));
        for (const QString& text : right) QVERIFY2(matches(matcher, text.toStdString()), qPrintable(text));
        for (const QString& text : wrong) QVERIFY2(!matches(matcher, text.toStdString()), qPrintable(text));
    }

    void refusesByName() {
        for (const auto& [schema, words] : std::initializer_list<std::pair<const char*, const char*>>{
                 {R"({"properties": {"a": {"type": "string", "pattern": "x"}}})", "\"pattern\""},
                 {R"({"type": "array", "uniqueItems": true})", "\"uniqueItems\""},
                 {R"({"type": "string", "format": "email"})", "\"format\""},
                 {R"({"oneOf": [{"type": "integer"}, {"type": "number"}]})", "\"oneOf\""},
                 {R"({"allOf": [{}, {}]})", "\"allOf\""},
                 {R"({"enum": ["abc"], "maxLength": 1})", "\"maxLength\" beside \"enum\""},
                 {R"({"$ref": "other.json"})", "\"$ref\" must point"},
                 {kCircle, "back to itself"},
                 {R"({"type": "integer", "exclusiveMinimum": 1, "maximum": 1.5})", "allow no number"},
                 {R"({"type": "text"})", "cannot be \"text\""}}) {
            DRAY_VERIFY_ERROR(checkSchema(Json::parse(schema)), words);
        }
    }

    void anAmbiguousSchemaIsStoppedBeforeMemoryIs() {
        const Json nested = Json::parse(kNested);
        DRAY_VERIFY_ERROR(matcherOf({{"anyOf", {nested, nested, nested}}}).allows(std::string(40, '[')),
                          "too many alternatives");
    }

    void numbersKeepTheirBounds() {
        QVERIFY(holds([] {
            const auto hundredths = [](int limit) { return *rc::gen::inRange(-limit, limit) / 100.0; };
            const double least = hundredths(200'000);
            const double most = least + 2 + std::abs(hundredths(200'000));
            const bool whole = *rc::gen::arbitrary<bool>();
            const Matcher matcher =
                matcherOf({{"type", whole ? "integer" : "number"}, {"exclusiveMinimum", least}, {"maximum", most}});
            for (const double near :
                 {least, most, least + 0.01, most + 0.01, least + 1, most - 1, hundredths(400'000)}) {
                const std::string text = fmt::format("{:.{}f}", near, whole ? 0 : 2);
                const double number = std::stod(text);
                if (number != 0) RC_ASSERT(matches(matcher, text) == (number > least && number <= most));
            }
        }));
    }

    void whatMatchesIsJson() {
        const Matcher any = matcherOf(Json::object());
        QVERIFY(holds([&](unsigned seed) { RC_ASSERT(Json::accept(randomText(any, seed))); }));
    }

    void untilEndsAtTheFirstEnd() {
        QVERIFY(holds([] {
            const auto letters = rc::gen::container<std::string>(rc::gen::element('a', 'b'));
            const std::string end = "a" + (*letters).substr(0, 3);
            const std::string text = (*letters).substr(0, 8);
            Grammar grammar;
            const Grammar::Id until = grammar.until(end);
            const Grammar::Id without = grammar.without(end);
            RC_ASSERT(matches({grammar, until}, text + end) == ((text + end).find(end) == text.size()));
            RC_ASSERT(matches({grammar, without}, text) == (text.find(end) == std::string::npos));
        }));
    }

    void anySchemaIsTakenOrRefused() {
        const std::vector<std::string> keywords{"type",    "properties", "required",  "items",  "prefixItems",
                                                "enum",    "const",      "anyOf",     "oneOf",  "$ref",
                                                "minimum", "maxItems",   "minLength", "format", "additionalProperties"};
        const Json leaves = Json::parse(kLeaves);
        QVERIFY(holds([&](unsigned seed) {
            std::mt19937 random(seed);
            const std::function<Json(int)> any = [&](int depth) -> Json {
                if (depth > 0 && random() % 3 < static_cast<unsigned>(depth)) return leaves[random() % leaves.size()];
                if (depth > 0 && random() % 3 == 0) return Json::array({any(depth + 1), any(depth + 1)});
                Json schema;
                for (unsigned i = random() % 3; i < 3; ++i)
                    schema[keywords[random() % keywords.size()]] = any(depth + 1);
                return schema;
            };
            for (int i = 0; i < 10; ++i) {
                try {
                    checkSchema(any(0));
                } catch (const Error& error) {
                    RC_ASSERT(error.fault() == Fault::BadRequest);
                }
            }
        }));
    }
};

QTEST_APPLESS_MAIN(GrammarTest)

}  // namespace grammar_test

#include "grammar_test.moc"
