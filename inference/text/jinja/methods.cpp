// The methods of Python's strings, lists and dicts.

#include <algorithm>

#include "inference/text/jinja/access.h"
#include "inference/text/jinja/builtins.h"
#include "inference/text/jinja/formatting.h"
#include "inference/text/jinja/strings.h"

namespace dray::jinja {
namespace {

// The part of a string that the optional `start` and `end` arguments select. Nothing if they cross.
struct Window {
    Text text;
    int64_t start = 0;
};

std::optional<Window> windowOf(Self self, Args args) {
    if (!args.has(1) && !args.has(2)) return Window{self.text()};
    const auto length = static_cast<int64_t>(self.text().length());
    const auto place = [&](int64_t bound) { return bound < 0 ? std::max<int64_t>(bound + length, 0) : bound; };
    const int64_t start = args.has(1) ? place(args[1].integer()) : 0;
    const int64_t end = args.has(2) ? std::min(place(args[2].integer()), length) : length;
    if (start > end) return std::nullopt;
    return Window{getSlice(self, start, end, Kind::None).text(), start};
}

template <Side kFrom>
size_t search(std::string_view text, std::string_view part) {
    return kFrom == Side::Left ? findForward(text, part) : findBackward(text, part);
}

template <Side kFrom>
Value find(Self self, Args args) {
    const auto window = windowOf(self, args);
    const size_t at = window ? search<kFrom>(window->text.view(), args[0].view()) : kNowhere;
    return at == kNowhere ? -1 : window->start + static_cast<int64_t>(window->text.slice(0, at).length());
}

template <Side kFrom>
Value indexOf(Self self, Args args) {
    Value at = find<kFrom>(self, args);
    if (at.integer() < 0) reject("the substring was not found");
    return at;
}

Value countParts(Self self, Args args) {
    const auto window = windowOf(self, args);
    const std::string_view part = args[0].view();
    if (!window) return 0;
    if (part.empty()) return window->text.length() + 1;
    size_t count = 0;
    for (size_t at = 0; (at = findForward(window->text.view(), part, at)) != kNowhere; at += part.size()) ++count;
    return count;
}

template <Side kSide>
bool hasAffix(std::string_view text, std::string_view affix) {
    spendBytes(kBytesPerStep + affix.size());
    return kSide == Side::Left ? text.starts_with(affix) : text.ends_with(affix);
}

template <Side kSide>
Value hasAnyAffix(Self self, Args args) {
    const auto window = windowOf(self, args);
    const auto matches = [&](const Value& affix) {
        return window && hasAffix<kSide>(window->text.view(), affix.view());
    };
    return args[0].is(Kind::Tuple) ? std::ranges::any_of(args[0].items(), matches) : matches(args[0]);
}

template <Side kSide>
Value removeAffix(Self self, Args args) {
    if (!hasAffix<kSide>(self.view(), args[0].view())) return self;
    const size_t size = args[0].text().size();
    return kSide == Side::Left ? self.text().from(size) : self.text().slice(0, self.text().size() - size);
}

template <Side kSide>
Value stripped(Self self, Args args) {
    return Value(strip(self.text(), kSide, args.get(0, Kind::None))).withMarkup(self.isMarkup());
}

template <Side kFrom>
Value parts(Self self, Args args) {
    return Value::list(split(self.text(), args.get(0, Kind::None), args.get(1, -1).integer(), kFrom));
}

template <Side kFrom>
Value partition(Self self, Args args) {
    const Text& text = self.text();
    if (args[0].text().empty()) reject("the separator is empty");
    size_t at = search<kFrom>(text.view(), args[0].view());
    size_t end = at + args[0].text().size();
    if (at == kNowhere) at = end = kFrom == Side::Left ? text.size() : 0;
    return Value::tuple({text.slice(0, at), text.slice(at, end), text.from(end)});
}

template <Side kSide>
Value padded(Self self, Args args) {
    return pad(self.text(), args[0].integer(), kSide, args.get(1, Value::word(" ")).text());
}

Value zeroFilled(Self self, Args args) {
    const int sign = self.view().starts_with('-') || self.view().starts_with('+') ? 1 : 0;
    const int64_t width = std::max<int64_t>(args[0].integer(), 0) - sign;
    return self.text().slice(0, sign).append(
        pad(self.text().from(sign), width, Side::Left, Text("0", Origin::Template)));
}

template <Case kCase>
Value inCase(Self self, Args /*args*/) {
    return changeCase(self.text(), kCase);
}

template <bool (*kMatches)(int32_t)>
Value consistsOf(Self self, Args /*args*/) {
    bool all = !self.text().empty();
    forEachCharacter(self.view(), [&](const Character& character) { all = all && kMatches(character.point); });
    return all;
}

bool isNumeric(int32_t point) { return isAlphanumeric(point) && !isLetter(point); }
bool isAscii(int32_t point) { return point < 0x80; }

Value joinWithSelf(Self self, Args args) {
    const Value all = iterate(args[0]);
    spend(all.items().size());
    Text out;
    for (const Value& item : all.items()) {
        if (&item != all.items().data()) out.append(self.text());
        out.append(item.text());
    }
    return out;
}

Value formatMap(Self self, Args args) {
    Arguments named;
    named.named = args[0].dict().entries();
    spend(named.named.size());
    return formatBraces(self.text(), named);
}

constexpr Builtin kStringMethods[] = {
    {"strip", "chars", stripped<Side::Both>},
    {"lstrip", "chars", stripped<Side::Left>},
    {"rstrip", "chars", stripped<Side::Right>},
    {"startswith", "prefix start end", hasAnyAffix<Side::Left>},
    {"endswith", "suffix start end", hasAnyAffix<Side::Right>},
    {"removeprefix", "prefix", removeAffix<Side::Left>},
    {"removesuffix", "suffix", removeAffix<Side::Right>},
    {"split", "sep maxsplit", parts<Side::Left>},
    {"rsplit", "sep maxsplit", parts<Side::Right>},
    {"splitlines", "keepends", [](Self self, Args args) { return Value::list(splitLines(self.text(), args.flag(0))); }},
    {"partition", "sep", partition<Side::Left>},
    {"rpartition", "sep", partition<Side::Right>},
    {"replace", "old new count",
     [](Self self, Args args) -> Value {
         return replace(self.text(), args[0].text(), args[1].text(), args.get(2, -1).integer());
     }},
    {"join", "iterable", joinWithSelf},
    {"format", "*", [](Self self, Args args) -> Value { return formatBraces(self.text(), args); }},
    {"format_map", "mapping", formatMap},
    {"find", "sub start end", find<Side::Left>},
    {"rfind", "sub start end", find<Side::Right>},
    {"index", "sub start end", indexOf<Side::Left>},
    {"rindex", "sub start end", indexOf<Side::Right>},
    {"count", "sub start end", countParts},
    {"lower", "", inCase<Case::Lower>},
    {"upper", "", inCase<Case::Upper>},
    {"capitalize", "", inCase<Case::Capital>},
    {"title", "", inCase<Case::Title>},
    {"swapcase", "", inCase<Case::Swapped>},
    {"ljust", "width fillchar", padded<Side::Right>},
    {"rjust", "width fillchar", padded<Side::Left>},
    {"center", "width fillchar", padded<Side::Both>},
    {"zfill", "width", zeroFilled},
    {"isspace", "", consistsOf<isSpace>},
    {"isalpha", "", consistsOf<isLetter>},
    {"isalnum", "", consistsOf<isAlphanumeric>},
    {"isdigit", "", consistsOf<isDigit>},
    {"isdecimal", "", consistsOf<isDigit>},
    {"isnumeric", "", consistsOf<isNumeric>},
    {"isascii", "", [](Self self, Args args) { return self.truthy() ? consistsOf<isAscii>(self, args) : true; }},
    {"islower", "", [](Self self, Args) -> Value { return isLowerText(self.view()); }},
    {"isupper", "", [](Self self, Args) -> Value { return isUpperText(self.view()); }},
};

Value indexOfItem(Self self, Args args) {
    const Items& items = self.items();
    const size_t skipped = getSlice(self, 0, args.get(1, 0), Kind::None).items().size();
    const size_t end = getSlice(self, 0, args.get(2, Kind::None), Kind::None).items().size();
    for (size_t at = skipped; at < end; ++at) {
        if (equal(items[at], args[0])) return at;
    }
    reject("the item is not in the list");
}

Value itself(Self self, Args /*args*/) { return self; }

constexpr Builtin kListMethods[] = {
    {"index", "value start stop", indexOfItem},
    {"count", "value",
     [](Self self, Args args) -> Value {
         return std::ranges::count_if(self.items(), [&](const Value& item) { return equal(item, args[0]); });
     }},
    {"copy", "", itself},
};

Value valuesOf(Self self, Args /*args*/) {
    Items values;
    for (const Dict::Entry& entry : self.dict().entries()) values.push_back(entry.value);
    return Value::sequence(Kind::View, std::move(values), "dict_values");
}

constexpr Builtin kDictMethods[] = {
    {"get", "key default",
     [](Self self, Args args) {
         const Value* found = self.dict().find(args[0]);
         return found ? *found : args.get(1, Kind::None);
     }},
    {"items", "", [](Self self, Args) { return Value::sequence(Kind::View, pairsOf(self.dict()), "dict_items"); }},
    {"keys", "", [](Self self, Args) { return Value::sequence(Kind::View, iterate(self).items(), "dict_keys"); }},
    {"values", "", valuesOf},
    {"copy", "", itself},
};

// The sandbox hides the methods that would change a list or a dict, and so the keys of the same names too.
constexpr std::string_view kDictChangers[] = {"clear", "pop", "popitem", "setdefault", "update"};

}  // namespace

Value findMethod(const Value& self, std::string_view name) {
    const Builtin* method = nullptr;
    if (self.is(Kind::String)) method = findBuiltin(kStringMethods, name);
    if (self.isIndexed()) method = findBuiltin(kListMethods, name);
    if (self.is(Kind::Dict)) {
        if (std::ranges::count(kDictChangers, name) > 0) return Value::undefined(Text(name, Origin::Template));
        method = findBuiltin(kDictMethods, name);
    }
    return method ? bindTo(*method, self) : Kind::Absent;
}

}  // namespace dray::jinja
