#pragma once

#include <bitset>
#include <string>
#include <string_view>
#include <vector>

namespace dray {

// Rules for strings of bytes, which may refer to one another. A control token is written as kEscape, its number and a
// semicolon, so no text can be taken for one.
class Grammar {
public:
    using Id = int;
    static constexpr int kEndless = 1 << 30;
    static constexpr char kEscape = '\xFF';

    struct Rule {
        enum class Kind { Text, OneOf, Until, Sequence, Choice, Repeat };
        Kind kind = Kind::Choice;
        std::string text;
        std::bitset<256> bytes;
        std::vector<Id> parts;
        int least = 0;
        int most = 0;
    };

    // These throw Fault::BadRequest once the grammar is too large.
    Id text(std::string bytes) { return add({Rule::Kind::Text, std::move(bytes)}); }
    // One byte. `ranges` are pairs of a first and a last.
    Id oneOf(std::string_view ranges);
    // Any text, up to and with the first `end`.
    Id until(std::string end) { return add({Rule::Kind::Until, std::move(end)}); }
    // Any text that lacks `end`.
    Id without(std::string end) { return add({.kind = Rule::Kind::Until, .text = std::move(end), .most = kEndless}); }
    Id sequence(std::vector<Id> parts) { return add({.kind = Rule::Kind::Sequence, .parts = std::move(parts)}); }
    Id choice(std::vector<Id> parts) { return add({.kind = Rule::Kind::Choice, .parts = std::move(parts)}); }
    Id repeat(Id part, int least, int most) { return add({Rule::Kind::Repeat, {}, {}, {part}, least, most}); }
    Id optional(Id part) { return repeat(part, 0, 1); }
    // So a choice can be referred to before its parts exist.
    void offer(Id choice, Id part) { rules_[choice].parts.push_back(part); }

    const Rule& operator[](Id id) const { return rules_[id]; }

private:
    Id add(Rule rule);

    std::vector<Rule> rules_;
};

}  // namespace dray
