// The filters that take a string or a number, or any one value.

#include <algorithm>
#include <charconv>
#include <cmath>

#include "inference/text/jinja/access.h"
#include "inference/text/jinja/builtins.h"
#include "inference/text/jinja/formatting.h"
#include "inference/text/jinja/operators.h"
#include "inference/text/jinja/printing.h"
#include "inference/text/jinja/strings.h"

namespace dray::jinja {
namespace {

template <Case kCase>
Value recased(Self self, Args /*args*/) {
    return Value(changeCase(toText(self), kCase)).withMarkup(self.isMarkup() && kCase != Case::Words);
}

Value orDefault(Self self, Args args) {
    return self.is(Kind::Undefined) || (args.flag(1) && !self.truthy()) ? args.get(0, Text()) : self;
}

Value escape(Self self, Args /*args*/) { return toMarkup(self); }

// A number of spaces, or the string itself.
Text indentation(const Value& width) {
    return width.is(Kind::String) ? width.text() : repeat(Text(" ", width.origin()), width.integer());
}

Value indent(Self self, Args args) {
    const Text margin = indentation(args.get(0, 4));
    const Text text = Text(self.text()).append("\n", Origin::Template);
    const Items lines = splitLines(text, false);
    spend(lines.size());
    const Items ended = splitLines(text, true);
    Text out = args.flag(1) ? margin : Text();
    for (size_t at = 0; at < lines.size(); ++at) {
        if (at > 0) {
            out.append("\n", ended[at - 1].text().from(lines[at - 1].text().size()).origin());
            if (args.flag(2) || lines[at].truthy()) out.append(margin);
        }
        out.append(lines[at].text());
    }
    return Value(out).withMarkup(self.isMarkup());
}

Value truncate(Self self, Args args) {
    const Text end = args.get(2, Value::word("...")).text();
    const int64_t length = args.get(0, 255).integer();
    const int64_t leeway = args.has(3) ? args[3].integer() : 5;
    if (length < static_cast<int64_t>(end.length()) || leeway < 0) reject("the length or the leeway is too small");
    if (static_cast<int64_t>(lengthOf(self)) - leeway <= length) return self;
    const Text kept = self.text().slice(0, self.text().offsetOf(length - end.length()));
    return kept.slice(0, args.flag(1) ? kept.size() : std::min(findBackward(kept.view(), " "), kept.size()))
        .append(end);
}

Value countWords(Self self, Args /*args*/) {
    size_t count = 0;
    bool inWord = false;
    forEachCharacter(toText(self).view(), [&](const Character& character) {
        const bool wordLike = isAlphanumeric(character.point) || character.point == '_';
        if (wordLike && !inWord) ++count;
        inWord = wordLike;
    });
    return count;
}

Value format(Self self, Args args) {
    if (args.named.empty()) return formatPercent(toText(self), Value::tuple(args.positional));
    if (!args.positional.empty()) reject("'format' takes positional or named arguments, but not both");
    return formatPercent(toText(self), call(findGlobal("dict"), args));
}

Value json(Self self, Args args) {
    JsonStyle style{.ascii = args.flag(0), .sortKeys = args.flag(3)};
    if (args.has(1)) style.indent = indentation(args[1]);
    if (args.has(2)) {
        const Value separators = iterate(args[2]);
        if (separators.items().size() != 2) reject("'separators' must be a pair");
        style.separators = true;
        style.afterItem = separators.items()[0].text();
        style.afterKey = separators.items()[1].text();
    }
    return toJson(self, style);
}

// What Python's int() and float() read, in the form that from_chars reads.
std::string numeral(const Text& text) {
    std::string digits(changeCase(strip(text, Side::Both), Case::Lower).view());
    const auto isDigitAt = [&](size_t at) { return at < digits.size() && isAlphanumeric(digits[at]); };
    std::string result;
    for (size_t at = 0; at < digits.size(); ++at) {
        const bool plus = at == 0 && digits[0] == '+' && !digits.starts_with("+-");
        if (!plus && (digits[at] != '_' || !isDigitAt(at - 1) || !isDigitAt(at + 1))) result += digits[at];
    }
    return result;
}

template <typename Number, typename... Base>
std::optional<Number> readNumber(const std::string& digits, Base... base) {
    Number number{};
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base...);
    return error == std::errc() && end == digits.data() + digits.size() ? std::optional(number) : std::nullopt;
}

std::optional<double> realOf(const Value& value) {
    value.requireDefined();
    if (value.is(Kind::String)) return readNumber<double>(numeral(value.text()));
    return value.isNumber() ? std::optional(value.real()) : std::nullopt;
}

Origin originOf(const Value& value) { return value.is(Kind::String) ? value.text().origin() : value.origin(); }

Value toInteger(Self self, Args args) {
    if (self.isInteger()) return Value(self.integer()).withOrigin(self.origin());
    const int64_t base = args.get(1, 10).integer();
    if (self.is(Kind::String) && base >= 2 && base <= 36) {
        std::string digits = numeral(self.text());
        const size_t start = digits.starts_with('-') ? 1 : 0;
        for (const auto& [radix, prefix] : {std::pair(2, "0b"), std::pair(8, "0o"), std::pair(16, "0x")}) {
            if (base == radix && digits.compare(start, 2, prefix) == 0) digits.erase(start, 2);
        }
        const auto number = readNumber<int64_t>(digits, static_cast<int>(base));
        if (number) return Value(*number).withOrigin(originOf(self));
    }
    const auto real = realOf(self);
    return real && std::isfinite(*real) ? Value(wholePart(*real)).withOrigin(originOf(self)) : args.get(0, 0);
}

Value toFloat(Self self, Args args) {
    const auto real = realOf(self);
    return real ? Value(*real).withOrigin(originOf(self)) : args.get(0, 0.0);
}

Value absolute(Self self, Args /*args*/) { return multiply(self, std::signbit(self.real()) ? -1 : 1); }

Value rounded(Self self, Args args) {
    const int64_t digits = std::clamp<int64_t>(args.get(0, 0).integer(), -300, 300);
    const Value method = args.get(1, Value::word("common"));
    const double scale = std::pow(10.0, std::abs(digits));
    const auto scaled = [&](double (*round)(double)) {
        return digits < 0 ? round(self.real() / scale) * scale : round(self.real() * scale) / scale;
    };
    if (method.view() == "ceil") return Value(scaled(std::ceil) + 0.0).withOrigin(self.origin());
    if (method.view() == "floor") return Value(scaled(std::floor) + 0.0).withOrigin(self.origin());
    if (method.view() != "common") reject("the method of rounding must be common, ceil or floor");
    if (self.isInteger()) {
        return Value(digits < 0 ? wholePart(scaled(std::nearbyint)) : self.integer()).withOrigin(self.origin());
    }
    if (digits < 0) return Value(scaled(std::nearbyint)).withOrigin(self.origin());
    // Through decimal, which rounds the exact value as Python does.
    spend(digits);
    return Value(readNumber<double>(fmt::format("{:.{}f}", self.real(), digits)).value_or(0)).withOrigin(self.origin());
}

constexpr Builtin kScalarTable[] = {
    {"default", "default_value boolean", orDefault},
    {"d", "default_value boolean", orDefault},
    {"attr", "name", [](Self self, Args args) { return getOwnAttribute(self, args[0]); }},
    {"string", "", [](Self self, Args) { return self.is(Kind::String) ? self : toText(self); }},
    {"tojson", "ensure_ascii indent separators sort_keys", json},
    {"safe", "", [](Self self, Args) { return Value(toText(self)).withMarkup(true); }},
    {"escape", "", escape},
    {"e", "", escape},
    {"forceescape", "", [](Self self, Args) { return toMarkup(toText(self)); }},
    {"trim", "chars",
     [](Self self, Args args) {
         return Value(strip(toText(self), Side::Both, args.get(0, Kind::None))).withMarkup(self.isMarkup());
     }},
    {"lower", "", recased<Case::Lower>},
    {"upper", "", recased<Case::Upper>},
    {"capitalize", "", recased<Case::Capital>},
    {"title", "", recased<Case::Words>},
    {"replace", "old new count",
     [](Self self, Args args) -> Value {
         return replace(toText(self), toText(args[0]), toText(args[1]), args.has(2) ? args[2].integer() : -1);
     }},
    {"center", "width",
     [](Self self, Args args) -> Value {
         return pad(toText(self), args.get(0, 80).integer(), Side::Both, Text(" ", Origin::Template));
     }},
    {"indent", "width first blank", indent},
    {"truncate", "length killwords end leeway", truncate},
    {"wordcount", "", countWords},
    {"format", "*", format},
    {"int", "default base", toInteger},
    {"float", "default", toFloat},
    {"abs", "", absolute},
    {"round", "precision method", rounded},
};

}  // namespace

constexpr std::span<const Builtin> kScalarFilters = kScalarTable;

}  // namespace dray::jinja
