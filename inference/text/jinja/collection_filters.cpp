// The filters that take a list or a dict.

#include <algorithm>

#include "inference/text/jinja/access.h"
#include "inference/text/jinja/builtins.h"
#include "inference/text/jinja/operators.h"
#include "inference/text/jinja/printing.h"
#include "inference/text/jinja/strings.h"

namespace dray::jinja {
namespace {

Value generator(Items items) { return Value::sequence(Kind::Generator, std::move(items)); }

// Follows a path such as 'function.name' or 'parts.0' from each item. A path that is none gives the item itself.
Items pluck(const Items& items, const Value& path, const Value& fallback = Kind::None) {
    Items steps;
    if (path.is(Kind::String)) {
        steps = split(path.text(), Value::word("."), -1, Side::Left);
    } else if (!path.is(Kind::None)) {
        steps.push_back(path);
    }
    for (Value& step : steps) {
        if (!step.is(Kind::String) || !step.truthy() || step.text().size() > 18) continue;
        if (step.view().find_first_not_of("0123456789") == kNowhere) step = std::stoll(std::string(step.view()));
    }
    spend(items.size() * (steps.size() + 1));
    Items values = items;
    for (Value& value : values) {
        for (const Value& step : steps) {
            value = getItem(value, step);
            if (value.is(Kind::Undefined) && !fallback.is(Kind::None)) value = fallback;
        }
    }
    return values;
}

Items keysOf(const Items& items, const Value& path, bool caseSensitive, const Value& fallback = Kind::None) {
    Items keys = pluck(items, path, fallback);
    for (Value& key : keys) {
        if (!caseSensitive && key.is(Kind::String)) key = changeCase(key.text(), Case::Lower);
    }
    return keys;
}

Items inOrder(const Items& items, const Items& keys, bool reverse) {
    Items sorted;
    for (const size_t place : sortedOrder(keys, reverse)) sorted.push_back(items[place]);
    return sorted;
}

Value sort(Self self, Args args) {
    const Value all = iterate(self);
    const Value path = args.get(2, Kind::None);
    const Value paths =
        Value::list(path.is(Kind::String) ? split(path.text(), Value::word(","), -1, Side::Left) : Items{path});
    Items keys(all.items().size(), Value::list({}));
    for (const Value& each : paths.items()) {
        const Items column = keysOf(all.items(), each, args.flag(1));
        for (size_t at = 0; at < keys.size(); ++at) keys[at] = add(keys[at], Value::list({column[at]}));
    }
    return Value::list(inOrder(all.items(), keys, args.flag(0)));
}

Value sortDict(Self self, Args args) {
    const Value by = args.get(1, Value::word("key"));
    if (by.view() != "key" && by.view() != "value") reject("a dict is sorted by 'key' or by 'value'");
    const Items pairs = pairsOf(self.dict());
    return Value::list(inOrder(pairs, keysOf(pairs, by.view() == "key" ? 0 : 1, args.flag(0)), args.flag(2)));
}

Value unique(Self self, Args args) {
    const Value all = iterate(self);
    const Items keys = keysOf(all.items(), args.get(1, Kind::None), args.flag(0));
    Dict seen;
    Items kept;
    for (size_t at = 0; at < keys.size(); ++at) {
        if (seen.find(keys[at])) continue;
        seen.set(keys[at], true);
        kept.push_back(all.items()[at]);
    }
    return generator(std::move(kept));
}

template <bool kGreatest>
Value extreme(Self self, Args args) {
    const Value all = iterate(self);
    const Items keys = keysOf(all.items(), args.get(1, Kind::None), args.flag(0));
    if (keys.empty()) return {};
    const auto best = kGreatest ? std::ranges::max_element(keys, less) : std::ranges::min_element(keys, less);
    return all.items()[best - keys.begin()];
}

// A group is a pair whose members also have names.
struct Group : Sequence {
    Group(const Value& grouper, Items members) : Sequence({grouper, Value::list(std::move(members))}, "") {}

    Value attribute(std::string_view name) override {
        if (name == "grouper") return items[0];
        return name == "list" ? items[1] : Kind::Absent;
    }
};

Value groupBy(Self self, Args args) {
    const Value all = iterate(self);
    const Items shown = pluck(all.items(), args[0], args.get(1, Kind::None));
    const Items keys = keysOf(shown, Kind::None, args.flag(2));
    const std::vector<size_t> order = sortedOrder(keys, false);
    Items groups;
    for (size_t at = 0; at < order.size();) {
        const size_t leader = order[at++];
        Items members{all.items()[leader]};
        while (at < order.size() && equal(keys[order[at]], keys[leader])) members.push_back(all.items()[order[at++]]);
        groups.emplace_back(Kind::Tuple, std::make_shared<Group>(shown[leader], std::move(members)));
    }
    return Value::list(std::move(groups));
}

Value join(Self self, Args args) {
    const Text separator = toText(args.get(0, Text()));
    const Items items = pluck(iterate(self).items(), args.get(1, Kind::None));
    Text out;
    for (const Value& item : items) {
        if (&item != items.data()) out.append(separator);
        out.append(toText(item));
    }
    return out;
}

Value sum(Self self, Args args) {
    Value total = args.get(1, 0);
    for (const Value& item : pluck(iterate(self).items(), args.get(0, Kind::None))) total = add(total, item);
    return total;
}

Value first(Self self, Args /*args*/) {
    if (self.is(Kind::String)) return getItem(self, 0);
    if (self.is(Kind::Generator)) {
        size_t& consumed = static_cast<Sequence*>(self.object())->consumed;
        return consumed < self.items().size() ? self.items()[consumed++] : Value();
    }
    const Value all = iterate(self);
    return all.items().empty() ? Value() : all.items().front();
}

Value last(Self self, Args /*args*/) {
    if (self.is(Kind::String)) return getItem(self, -1);
    if (self.is(Kind::Generator)) self.rejectAs("a list");
    const Value all = iterate(self);
    return all.items().empty() ? Value() : all.items().back();
}

Value reverse(Self self, Args /*args*/) {
    if (self.is(Kind::String)) return getSlice(self, Kind::None, Kind::None, -1);
    Items items = iterate(self).items();
    std::ranges::reverse(items);
    return Value::sequence(self.is(Kind::Generator) ? Kind::List : Kind::Generator, std::move(items));
}

size_t countFrom(const Value& count) {
    if (count.integer() <= 0) reject("the count must be above zero");
    return count.integer();
}

Value batch(Self self, Args args) {
    const Value all = iterate(self);
    const Items& items = all.items();
    const size_t size = countFrom(args[0]);
    Items rows;
    for (size_t at = 0; at < items.size(); at += size) {
        Items row(items.begin() + at, items.begin() + std::min(at + size, items.size()));
        if (args.has(1)) {
            checkItemCount(size);
            row.resize(size, args[1]);
        }
        rows.push_back(Value::list(std::move(row)));
    }
    return generator(std::move(rows));
}

Value slice(Self self, Args args) {
    const Value all = iterate(self);
    const size_t count = countFrom(args[0]);
    checkItemCount(count);
    const size_t longer = all.items().size() % count;
    Items columns;
    for (auto next = all.items().begin(); columns.size() < count;) {
        const bool isLonger = columns.size() < longer;
        Items column(next, next + all.items().size() / count + (isLonger ? 1 : 0));
        next += std::ssize(column);
        if (args.has(1) && !isLonger) column.push_back(args[1]);
        columns.push_back(Value::list(std::move(column)));
    }
    return generator(std::move(columns));
}

// Applies the filter or test that argument `at` names to each item, with the arguments that follow it.
void applyNamed(Items& items, Args args, size_t at, bool test) {
    if (items.empty()) return;
    const Deeper deeper;
    const std::string_view name = args[at].view();
    const Builtin* builtin = test ? findBuiltin(kTests, name) : findFilter(name);
    if (!builtin) reject("there is no {} named '{}'", test ? "test" : "filter", name);
    for (Value& item : items) {
        Arguments rest{{args.positional.begin() + at + 1, args.positional.end()}, args.named};
        spend(rest.positional.size() + rest.named.size());
        item = builtin->apply(item, rest);
    }
}

Value map(Self self, Args args) {
    if (!self.truthy()) return generator({});
    Items items = iterate(self).items();
    if (args.positional.empty()) {
        args.bind("map", "attribute default");
        return generator(pluck(items, args[0], args.get(1, Kind::None)));
    }
    applyNamed(items, args, 0, false);
    return generator(std::move(items));
}

template <bool kKeep, bool kByAttribute>
Value select(Self self, Args args) {
    if (!self.truthy()) return generator({});
    const Value all = iterate(self);
    Items verdicts = pluck(all.items(), kByAttribute ? args[0] : Kind::None);
    constexpr size_t kTestAt = kByAttribute ? 1 : 0;
    if (args.given(kTestAt)) applyNamed(verdicts, args, kTestAt, true);
    Items kept;
    for (size_t at = 0; at < verdicts.size(); ++at) {
        if (verdicts[at].truthy() == kKeep) kept.push_back(all.items()[at]);
    }
    return generator(std::move(kept));
}

Value length(Self self, Args /*args*/) { return lengthOf(self); }

constexpr Builtin kCollectionTable[] = {
    {"length", "", length},
    {"count", "", length},
    {"list", "", [](Self self, Args) { return self.is(Kind::List) ? self : Value::list(iterate(self).items()); }},
    {"items", "", [](Self self, Args) { return generator(self.is(Kind::Undefined) ? Items() : pairsOf(self.dict())); }},
    {"first", "", first},
    {"last", "", last},
    {"reverse", "", reverse},
    {"join", "d attribute", join},
    {"sum", "attribute start", sum},
    {"min", "case_sensitive attribute", extreme<false>},
    {"max", "case_sensitive attribute", extreme<true>},
    {"sort", "reverse case_sensitive attribute", sort},
    {"dictsort", "case_sensitive by reverse", sortDict},
    {"unique", "case_sensitive attribute", unique},
    {"groupby", "attribute default case_sensitive", groupBy},
    {"batch", "linecount fill_with", batch},
    {"slice", "slices fill_with", slice},
    {"map", "*", map},
    {"select", "*", select<true, false>},
    {"reject", "*", select<false, false>},
    {"selectattr", "*", select<true, true>},
    {"rejectattr", "*", select<false, true>},
};

}  // namespace

constexpr std::span<const Builtin> kCollectionFilters = kCollectionTable;

}  // namespace dray::jinja
