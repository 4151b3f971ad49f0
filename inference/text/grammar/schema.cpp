#include "inference/text/grammar/schema.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "inference/core/error.h"
#include "inference/text/grammar/matcher.h"

namespace dray {
namespace {

constexpr std::string_view kAnnotations =
    "title description default examples example deprecated readOnly writeOnly discriminator $schema $id $comment $defs "
    "definitions";
constexpr std::string_view kTypeKeywords =
    "type properties required additionalProperties items prefixItems minItems maxItems minLength maxLength format "
    "minimum maximum exclusiveMinimum exclusiveMaximum";

bool isAmong(std::string_view word, std::string_view list) {
    return word.find(' ') == std::string_view::npos &&
           fmt::format(" {} ", list).find(fmt::format(" {} ", word)) != std::string::npos;
}

[[noreturn]] void failAt(std::string_view keyword, std::string_view problem) {
    fail(Fault::BadRequest, "The schema's \"{}\" {}.", keyword, problem);
}

// Null if the schema lacks it.
const Json& keywordOf(const Json& schema, const char* keyword, bool (Json::*isRight)() const noexcept,
                      const char* kind) {
    static const Json kAbsent;
    if (!schema.contains(keyword)) return kAbsent;
    if (!(schema[keyword].*isRight)()) failAt(keyword, fmt::format("must be {}", kind));
    return schema[keyword];
}

std::optional<double> numberAt(const Json& schema, const char* keyword) {
    const Json& number = keywordOf(schema, keyword, &Json::is_number, "a number");
    return number.is_null() ? std::nullopt : std::optional(number.get<double>());
}

std::pair<int, int> countsAt(const Json& schema, const char* least, const char* most) {
    const double low = std::ceil(std::max(numberAt(schema, least).value_or(0), 0.0));
    const double high = std::min<double>(numberAt(schema, most).value_or(Grammar::kEndless), Grammar::kEndless);
    if (low > high) failAt(least, fmt::format("is above its \"{}\"", most));
    return {static_cast<int>(low), static_cast<int>(high)};
}

std::vector<std::string> wordsAt(const Json& schema, const char* keyword) {
    std::vector<std::string> words;
    if (!schema.contains(keyword)) return words;
    for (const Json& word : schema[keyword]) {  // a string by itself is gone through too
        if (!word.is_string()) failAt(keyword, "must have only names");
        words.push_back(word);
    }
    return words;
}

std::vector<std::string> typesOf(const Json& schema) {
    if (schema.contains("type")) return wordsAt(schema, "type");
    if (schema.contains("properties")) return {"object"};
    return {"object", "array", "string", "number", "boolean", "null"};
}

bool isOfType(const Json& value, const std::string& type) {
    return type == value.type_name() || (type == "integer" && value.is_number_integer());
}

// Empty if it names none.
Json constantsOf(const Json& schema) {
    if (schema.contains("const")) return Json::array({schema["const"]});
    return keywordOf(schema, "enum", &Json::is_array, "a list");
}

}  // namespace

SchemaRules::SchemaRules(Grammar& grammar, JsonRules& json, const Json& root, Manner manner)
    : grammar_(grammar), json_(json), root_(root), manner_(manner) {}

// What is referred to waits its turn, so that a long chain of references needs no deep stack.
Grammar::Id SchemaRules::ruleFor(const Json& schema) {
    const Id rule = compile(schema);
    while (!pending_.empty()) {
        const Json* referred = pending_.back();
        pending_.pop_back();
        const Id compiled = compile(*referred);
        grammar_.offer(references_[referred], compiled);
    }
    return rule;
}

void SchemaRules::refuse(std::string_view keyword, std::string_view where) const {
    if (manner_ == Manner::Loosely) return;
    fail(Fault::BadRequest, "Dray does not enforce the schema keyword \"{}\"{}{}. Leave it out.",
         keyword.substr(0, 100), where.empty() ? "" : " ", where);
}

void SchemaRules::allowOnly(const Json& schema, std::string_view keywords, std::string_view where) const {
    for (const auto& [keyword, value] : schema.items()) {
        const bool idle =
            isAmong(keyword, kAnnotations) || keyword.starts_with("x-") || (keyword == "uniqueItems" && value == false);
        if (!idle && !isAmong(keyword, keywords)) refuse(keyword, isAmong(keyword, kTypeKeywords) ? where : "");
    }
}

const Json& SchemaRules::referredBy(const Json& schema) const {
    if (!schema.contains("$ref")) return schema;  // NOLINT(bugprone-return-const-ref-from-parameter): part of root_
    const std::string address = keywordOf(schema, "$ref", &Json::is_string, "a string");
    try {
        if (address.starts_with('#')) return root_.at(Json::json_pointer(address.substr(1)));
    } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch): it is reported below
    }
    failAt("$ref", fmt::format("must point into the schema itself, and {} does not", address.substr(0, 200)));
}

Grammar::Id SchemaRules::compile(const Json& schema) {
    if (schema == true) return json_.anyValue();
    if (!schema.is_object()) fail(Fault::BadRequest, "A schema must be an object, or true.");
    if (schema.contains("$ref")) {
        allowOnly(schema, "$ref", "beside \"$ref\"");
        const auto [reference, isNew] = references_.try_emplace(&referredBy(schema), grammar_.choice({}));
        if (isNew) pending_.push_back(reference->first);
        return reference->second;
    }
    for (const char* keyword : {"anyOf", "oneOf", "allOf"}) {
        if (schema.contains(keyword)) return alternatives(schema, keyword);
    }
    if (schema.contains("const") || schema.contains("enum")) return constants(schema);
    allowOnly(schema, kTypeKeywords, "");
    std::vector<Id> ways;
    const std::vector<std::string> types = typesOf(schema);
    for (const std::string& type : std::set(types.begin(), types.end())) ways.push_back(ofType(schema, type));
    if (ways.empty()) failAt("type", "allows nothing");
    return grammar_.choice(std::move(ways));
}

Grammar::Id SchemaRules::alternatives(const Json& schema, const char* keyword) {
    constexpr size_t kMostCompared = 128;
    allowOnly(schema, keyword, fmt::format("beside \"{}\"", keyword));
    const Json& all = keywordOf(schema, keyword, &Json::is_array, "a list");
    if (all.empty()) failAt(keyword, "allows nothing");
    if (keyword == std::string_view("allOf") && all.size() > 1) refuse(keyword, "with several schemas");
    std::vector<Id> ways;
    for (const Json& one : all) {
        const auto overlaps = [&](const Json& earlier) { return !areApart(earlier, one, true); };
        const auto here = all.begin() + std::ssize(ways);
        if (keyword == std::string_view("oneOf") &&
            (all.size() > kMostCompared || std::any_of(all.begin(), here, overlaps))) {
            refuse(keyword, "unless types or a constant property tell its schemas apart, as \"anyOf\" needs not");
        }
        ways.push_back(compile(one));
    }
    return grammar_.choice(std::move(ways));
}

// Whether it is plain that no value is valid for both.
bool SchemaRules::areApart(const Json& one, const Json& other, bool byProperties) const {
    const Json& a = referredBy(one);
    const Json& b = referredBy(other);
    if (!a.is_object() || !b.is_object()) return false;
    const Json valuesOfA = constantsOf(a);
    const Json valuesOfB = constantsOf(b);
    if (!valuesOfA.empty() && !valuesOfB.empty()) {
        const std::set<nlohmann::json> known(valuesOfA.begin(), valuesOfA.end());  // whose objects have no order
        return std::ranges::none_of(valuesOfB,
                                    [&](const Json& value) { return known.contains(nlohmann::json(value)); });
    }
    if (!a.contains("type") || !b.contains("type")) return false;
    const auto meet = [](const std::string& x, const std::string& y) {
        return x == y || (isAmong(x, "integer number") && isAmong(y, "integer number"));
    };
    const std::vector<std::string> types = typesOf(a);
    if (std::ranges::find_first_of(types, typesOf(b), meet) == types.end()) return true;
    if (!byProperties || a["type"] != "object" || !a.contains("properties") || !b.contains("properties")) return false;
    const std::vector<std::string> required = wordsAt(b, "required");
    return std::ranges::any_of(wordsAt(a, "required"), [&](const std::string& name) {
        return std::ranges::count(required, name) > 0 && a["properties"].contains(name) &&
               b["properties"].contains(name) && areApart(a["properties"][name], b["properties"][name], false);
    });
}

Grammar::Id SchemaRules::constants(const Json& schema) {
    const char* keyword = schema.contains("const") ? "const" : "enum";
    const bool repeats = schema.contains("enum") && schema["enum"] == constantsOf(schema);
    allowOnly(schema, repeats ? "type const enum" : "type const", fmt::format("beside \"{}\"", keyword));
    const std::vector<std::string> types = wordsAt(schema, "type");
    std::vector<Id> ways;
    for (const Json& value : constantsOf(schema)) {
        if (types.empty() || std::ranges::any_of(types, std::bind_front(isOfType, value)))
            ways.push_back(spelled(value));
    }
    if (ways.empty()) failAt(keyword, "allows nothing");
    return grammar_.choice(std::move(ways));
}

Grammar::Id SchemaRules::spelled(const Json& value) { return grammar_.text(value.dump()); }

Grammar::Id SchemaRules::ofType(const Json& schema, const std::string& type) {
    if (type == "object") return object(schema);
    if (type == "array") return array(schema);
    if (type == "string") return string(schema);
    if (type == "null") return spelled(nullptr);
    if (type == "boolean") return grammar_.choice({spelled(true), spelled(false)});
    if (type != "integer" && type != "number") failAt("type", fmt::format("cannot be \"{}\"", type.substr(0, 100)));
    const auto rule = json_.number({numberAt(schema, "minimum"), numberAt(schema, "maximum"),
                                    numberAt(schema, "exclusiveMinimum"), numberAt(schema, "exclusiveMaximum")},
                                   type == "integer");
    if (!rule) failAt("minimum", "and \"maximum\" allow no number of up to fifteen digits and six decimals");
    return *rule;
}

Grammar::Id SchemaRules::string(const Json& schema) {
    if (const Json& format = keywordOf(schema, "format", &Json::is_string, "a string"); !format.is_null()) {
        const auto rule = json_.formatted(format.get<std::string>());
        if (!rule) refuse("format", "but for date, time, date-time and uuid");
        if (schema.contains("minLength") || schema.contains("maxLength")) refuse("format", "beside a length");
        if (rule) return *rule;
    }
    const auto [least, most] = countsAt(schema, "minLength", "maxLength");
    return json_.string(least, most);
}

Grammar::Id SchemaRules::array(const Json& schema) {
    auto [least, most] = countsAt(schema, "minItems", "maxItems");
    std::vector<Id> first;
    for (const Json& item : keywordOf(schema, "prefixItems", &Json::is_array, "a list")) first.push_back(compile(item));
    const bool hasItems = schema.contains("items");
    if (hasItems && schema["items"].is_array()) refuse("items", "as a list, which \"prefixItems\" is for");
    if (hasItems && schema["items"] == false) most = std::min(most, static_cast<int>(first.size()));
    if (least > most) failAt("minItems", "is above what its \"items\" allow");
    return json_.array(first, hasItems && schema["items"].is_object() ? compile(schema["items"]) : json_.anyValue(),
                       least, most);
}

Grammar::Id SchemaRules::object(const Json& schema) {
    const Json& properties = keywordOf(schema, "properties", &Json::is_object, "an object");
    const bool limited = schema.contains("additionalProperties");
    const bool closed = limited && schema["additionalProperties"] == false;
    const Id others = limited && !closed ? compile(schema["additionalProperties"]) : json_.anyValue();
    const std::vector<std::string> names = wordsAt(schema, "required");
    std::set<std::string> required(names.begin(), names.end());
    std::vector<JsonRules::Member> members;
    for (const auto& [name, property] : properties.items()) {
        members.push_back({json_.member(spelled(name), compile(property)), required.erase(name) > 0});
    }
    for (const std::string& name : required) {
        if (closed) failAt("required", fmt::format("has \"{}\", which its properties lack", name.substr(0, 100)));
        members.push_back({json_.member(spelled(name), others), true});
    }
    return members.empty() && !closed ? json_.objectOf(others) : json_.object(members);
}

void checkSchema(const Json& schema) {
    Grammar grammar;
    JsonRules json(grammar);
    const Grammar::Id root = SchemaRules(grammar, json, schema, SchemaRules::Manner::Strictly).ruleFor(schema);
    if (!Matcher(std::move(grammar), root).allows("")) failAt("$ref", "leads only back to itself");
}

}  // namespace dray
