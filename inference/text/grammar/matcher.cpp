#include "inference/text/grammar/matcher.h"

#include <algorithm>
#include <unordered_set>

#include "inference/core/error.h"

namespace dray {
namespace {

using RuleKind = Grammar::Rule::Kind;

constexpr size_t kMostPlaces = 50'000;
constexpr size_t kMostFrames = 2'000'000;
constexpr size_t kStatesKept = 4096;

[[noreturn]] void failAsAmbiguous() {
    fail(Fault::BadRequest, "The schema has too many alternatives that begin alike to be enforced.");
}

// How much of `end` the text ends with after one more byte, or -1 if the byte is of a control token that `end` lacks.
int matchedAfter(std::string_view end, int matched, char byte) {
    if (end[matched] == byte) return matched + 1;
    const std::string seen = std::string(end.substr(0, matched)) + byte;
    size_t length = matched;
    while (!seen.ends_with(end.substr(0, length))) --length;
    const size_t escape = seen.rfind(Grammar::kEscape);
    const bool losesToken = escape < seen.size() - length && seen.find(';', escape) >= seen.size() - 1;
    return losesToken ? -1 : static_cast<int>(length);
}

}  // namespace

Matcher::Matcher(Grammar grammar, Grammar::Id root) : grammar_(std::move(grammar)) {
    restartAt(settle({frameOf({root, 0, kEnd})}));
}

void Matcher::restartAt(const Places& places) {
    states_.clear();
    stateIds_.clear();
    stateOf({});
    now_ = stateOf(places);
}

void Matcher::advance(std::string_view bytes) {
    now_ = after(bytes);
    if (states_.size() > kStatesKept) restartAt(Places(states_[now_].places));
}

int Matcher::after(std::string_view bytes) {
    int state = now_;
    for (size_t at = 0; at < bytes.size() && state != kDead; ++at) {
        const auto byte = static_cast<uint8_t>(bytes[at]);
        if (states_[state].steps[byte] < 0) {
            const int next = step(state, bytes[at]);
            states_[state].steps[byte] = next;
        }
        state = states_[state].steps[byte];
    }
    return state;
}

int Matcher::step(int state, char byte) {
    std::vector<int> moved;
    for (const int place : states_[state].places) {
        if (place == kEnd) continue;
        Frame frame = frames_[place];
        const Grammar::Rule& rule = grammar_[frame.rule];
        if (rule.kind == RuleKind::Until) {
            frame.at = matchedAfter(rule.text, frame.at, byte);
        } else {
            const bool fits = rule.kind == RuleKind::Text ? rule.text[frame.at] == byte : rule.bytes[uint8_t(byte)];
            frame.at = fits ? frame.at + 1 : -1;
        }
        if (frame.at >= 0) moved.push_back(frameOf(frame));
    }
    return stateOf(settle(std::move(moved)));
}

int Matcher::frameOf(Frame frame) {
    const auto [known, isNew] = frameIds_.try_emplace(frame, static_cast<int>(frames_.size()));
    if (isNew) frames_.push_back(frame);
    if (frames_.size() > kMostFrames) failAsAmbiguous();
    return known->second;
}

int Matcher::stateOf(const Places& places) {
    const auto [known, isNew] = stateIds_.try_emplace(places, static_cast<int>(states_.size()));
    if (isNew) states_.emplace_back(State{places}).steps.fill(-1);
    return known->second;
}

Matcher::Places Matcher::settle(std::vector<int> pending) {
    Places places;
    std::unordered_set<int> seen;
    while (!pending.empty()) {
        const int id = pending.back();
        pending.pop_back();
        if (!seen.insert(id).second) continue;
        if (seen.size() > kMostPlaces) failAsAmbiguous();
        if (id == kEnd || unfold(id, pending)) places.push_back(id);
    }
    std::ranges::sort(places);
    return places;
}

// Adds the frames that it leads to without a byte, and says whether it waits for one.
bool Matcher::unfold(int id, std::vector<int>& pending) {
    const auto [own, at, next] = frames_[id];
    const Grammar::Rule& rule = grammar_[own];
    bool waits = false;
    bool mayEnd = false;
    switch (rule.kind) {
        case RuleKind::Text:
        case RuleKind::Until:
            waits = at < std::ssize(rule.text);
            mayEnd = waits == (rule.most == Grammar::kEndless);
            break;
        case RuleKind::OneOf:
            waits = at == 0;
            mayEnd = !waits;
            break;
        case RuleKind::Sequence:
            mayEnd = rule.parts.empty();
            if (mayEnd) break;
            pending.push_back(
                frameOf({rule.parts[at], 0, at + 1 < std::ssize(rule.parts) ? frameOf({own, at + 1, next}) : next}));
            break;
        case RuleKind::Choice:
            for (const Grammar::Id part : rule.parts) pending.push_back(frameOf({part, 0, next}));
            break;
        case RuleKind::Repeat:
            mayEnd = at >= rule.least;
            if (at == rule.most) break;
            pending.push_back(frameOf(
                {rule.parts[0], 0, mayEnd && rule.most == Grammar::kEndless ? id : frameOf({own, at + 1, next})}));
            break;
    }
    if (mayEnd) pending.push_back(next);
    return waits;
}

}  // namespace dray
