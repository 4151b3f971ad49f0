#include "inference/text/grammar/json_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace dray {
namespace {

constexpr int kMostDigits = 15;
constexpr int64_t kLargestWhole = 999'999'999'999'999;

std::string filledWith(std::string_view number, char digit) {
    std::string filled(number);
    std::ranges::replace_if(filled, [](char c) { return c != '.'; }, digit);
    return filled;
}

}  // namespace

JsonRules::JsonRules(Grammar& grammar)
    : grammar_(grammar),
      space_(grammar.optional(
          grammar.choice({grammar.text(" "),
                          grammar.sequence({grammar.text("\n"), grammar.repeat(grammar.oneOf("  \t\t"), 0, 24)})}))),
      comma_(grammar.sequence({grammar.text(","), space_})),
      character_(character()),
      anyValue_(grammar.choice({grammar.text("true"), grammar.text("false"), grammar.text("null")})) {
    for (const Id kind :
         {string(), *number({}, false), array({}, anyValue_, 0, Grammar::kEndless), objectOf(anyValue_)}) {
        grammar_.offer(anyValue_, kind);
    }
}

// Valid UTF-8, or an escape that is not half of a surrogate pair.
JsonRules::Id JsonRules::character() {
    Grammar& g = grammar_;
    const Id tail = g.oneOf("\x80\xBF");
    const Id hex = g.oneOf("09afAF");
    const Id point = g.choice({g.sequence({g.oneOf("09acefACEF"), hex}), g.sequence({g.oneOf("ddDD"), g.oneOf("07")})});
    return g.choice({g.oneOf(" !#[]\x7F"), g.sequence({g.text("\\"), g.oneOf(R"(""\\//bbffnnrrtt)")}),
                     g.sequence({g.text("\\u"), point, hex, hex}), g.sequence({g.oneOf("\xC2\xDF"), tail}),
                     g.sequence({g.text("\xE0"), g.oneOf("\xA0\xBF"), tail}),
                     g.sequence({g.text("\xED"), g.oneOf("\x80\x9F"), tail}),
                     g.sequence({g.oneOf("\xE1\xEC\xEE\xEF"), tail, tail}),
                     g.sequence({g.text("\xF0"), g.oneOf("\x90\xBF"), tail, tail}),
                     g.sequence({g.oneOf("\xF1\xF3"), tail, tail, tail}),
                     g.sequence({g.text("\xF4"), g.oneOf("\x80\x8F"), tail, tail})});
}

JsonRules::Id JsonRules::string(int least, int most) {
    const Id quote = grammar_.text("\"");
    return grammar_.sequence({quote, grammar_.repeat(character_, least, most), quote});
}

std::optional<JsonRules::Id> JsonRules::formatted(std::string_view format) {
    Grammar& g = grammar_;
    const auto days = [&](std::vector<Id> months, const char* last) {
        return g.sequence({g.choice(std::move(months)), g.text("-"), digits("01", last)});
    };
    const Id leapYear =
        g.choice({g.sequence({g.oneOf("0022446688"), g.oneOf("4488")}), g.sequence({g.oneOf("22446688"), g.text("0")}),
                  g.sequence({g.oneOf("1133557799"), g.oneOf("2266")})});
    const Id monthAndDay =
        g.choice({days({digits("01", "12")}, "28"), days({g.text("01"), digits("03", "12")}, "30"),
                  days({g.sequence({g.text("0"), g.oneOf("11335578")}), g.text("10"), g.text("12")}, "31")});
    const Id date = g.choice({g.sequence({digits("0001", "9999"), g.text("-"), monthAndDay}),
                              g.sequence({digits("00", "99"), leapYear, g.text("-02-29")})});
    const Id clock = g.sequence({digits("00", "23"), g.text(":"), digits("00", "59")});
    const Id time = g.sequence({clock, g.text(":"), digits("00", "59"),
                                g.optional(g.sequence({g.text("."), g.repeat(g.oneOf("09"), 1, 6)})),
                                g.choice({g.text("Z"), g.sequence({g.oneOf("++--"), clock})})});
    std::vector<Id> parts{g.text("\"")};
    if (format == "date" || format == "date-time") parts.push_back(date);
    if (format == "date-time") parts.push_back(g.text("T"));
    if (format == "time" || format == "date-time") parts.push_back(time);
    for (const int count : format == "uuid" ? std::vector{8, 4, 4, 4, 12} : std::vector<int>()) {
        parts.insert(parts.end(), {g.text(count == 8 ? "" : "-"), g.repeat(g.oneOf("09af"), count, count)});
    }
    if (parts.size() == 1) return std::nullopt;
    parts.push_back(parts.front());
    return g.sequence(std::move(parts));
}

// The two are of one length, with any point in one place.
JsonRules::Id JsonRules::digits(const std::string& least, const std::string& most) {
    if (const auto known = digits_.find({least, most}); known != digits_.end()) return known->second;
    if (least == most) return grammar_.text(least);
    const std::string low = least.substr(1);
    const std::string high = most.substr(1);
    const auto begun = [&](int first, int last, const std::string& from, const std::string& to) {
        return grammar_.sequence({grammar_.oneOf(std::string{char(first), char(last)}), digits(from, to)});
    };
    const std::string zeros = filledWith(low, '0');
    const std::string nines = filledWith(low, '9');
    return digits_[{least, most}] = least[0] == most[0] || (low == zeros && high == nines)
                                        ? begun(least[0], most[0], low, high)
                                        : grammar_.choice({begun(least[0], least[0], low, nines),
                                                           begun(least[0] + 1, most[0] - 1, zeros, nines),
                                                           begun(most[0], most[0], zeros, high)});
}

// For numbers without a sign, given without their point.
JsonRules::Id JsonRules::fixedPoint(int64_t least, int64_t most, int decimals) {
    const auto written = [&](int64_t number) {
        std::string text = fmt::format("{:0{}}", number, decimals + 1);
        return decimals == 0 ? text : text.insert(text.size() - decimals, ".");
    };
    std::vector<Id> lengths;
    for (auto end = static_cast<int64_t>(std::pow(10, decimals + 1)); least <= most; end *= 10) {
        if (least >= end) continue;
        lengths.push_back(digits(written(least), written(std::min(most, end - 1))));
        least = end;
    }
    return grammar_.choice(std::move(lengths));
}

std::optional<JsonRules::Id> JsonRules::number(const NumberRange& range, bool whole) {
    Grammar& g = grammar_;
    if (!whole && !range.least && !range.most && !range.above && !range.below) {
        const Id digit = g.oneOf("09");
        return g.sequence(
            {*number({}, true), g.optional(g.sequence({g.text("."), g.repeat(digit, 1, kMostDigits)})),
             g.optional(g.sequence({g.oneOf("eeEE"), g.optional(g.oneOf("++--")), g.repeat(digit, 1, 2)}))});
    }
    std::vector<Id> ways;
    for (int decimals = 0; decimals <= (whole ? 0 : 6); ++decimals) {
        const double unit = std::pow(10, decimals);
        const auto scaled = [&](double bound) {
            return std::llround(std::clamp(bound * unit, -double{kLargestWhole}, double{kLargestWhole}));
        };
        int64_t least = scaled(std::max(range.least.value_or(-HUGE_VAL), range.above.value_or(-HUGE_VAL)));
        int64_t most = scaled(std::min(range.most.value_or(HUGE_VAL), range.below.value_or(HUGE_VAL)));
        const auto holds = [&](int64_t number) { return range.holds(static_cast<double>(number) / unit); };
        if (!holds(least)) ++least;
        if (!holds(most)) --most;
        if (least > most || !holds(least)) continue;
        if (most >= 0) ways.push_back(fixedPoint(std::max<int64_t>(least, 0), most, decimals));
        const int64_t nearest = std::max<int64_t>(-most, 0);
        if (least < 0) ways.push_back(g.sequence({g.text("-"), fixedPoint(nearest, -least, decimals)}));
    }
    return ways.empty() ? std::nullopt : std::optional(g.choice(std::move(ways)));
}

JsonRules::Id JsonRules::enclosed(const char* open, Id inside, const char* close) {
    return grammar_.sequence({grammar_.text(open), space_, inside, space_, grammar_.text(close)});
}

JsonRules::Id JsonRules::array(const std::vector<Id>& first, Id others, int least, int most) {
    Grammar& g = grammar_;
    const int spelled = std::min(most, std::max(static_cast<int>(first.size()), 1));
    Id rest = g.repeat(g.sequence({comma_, others}), std::max(least - spelled, 0),
                       most == Grammar::kEndless ? most : most - spelled);
    for (int index = spelled - 1; index >= 0; --index) {
        rest = g.sequence({index > 0 ? comma_ : g.text(""), index < std::ssize(first) ? first[index] : others, rest});
        if (index >= least) rest = g.optional(rest);
    }
    return enclosed("[", rest, "]");
}

JsonRules::Id JsonRules::member(Id key, Id value) {
    return grammar_.sequence({key, grammar_.text(":"), grammar_.optional(grammar_.text(" ")), value});
}

JsonRules::Id JsonRules::object(const std::vector<Member>& members) {
    Grammar& g = grammar_;
    // The members from one on: where none came before them, and where some did.
    Id alone = g.text("");
    Id following = alone;
    for (size_t index = members.size(); index-- > 0;) {
        const auto [rule, required] = members[index];
        const Id leading = g.sequence({rule, following});
        const Id afterComma = g.sequence({comma_, leading});
        alone = required ? leading : g.choice({leading, alone});
        following = required ? afterComma : g.choice({afterComma, following});
    }
    return enclosed("{", alone, "}");
}

JsonRules::Id JsonRules::objectOf(Id values) {
    const Id one = member(string(), values);
    const Id others = grammar_.repeat(grammar_.sequence({comma_, one}), 0, Grammar::kEndless);
    return enclosed("{", grammar_.optional(grammar_.sequence({one, others})), "}");
}

}  // namespace dray
