#pragma once

#include <array>
#include <map>

#include "inference/text/grammar/grammar.h"

namespace dray {

// Follows a grammar through text that arrives in parts. A state is all the places where the text may stand, and the
// steps between states are remembered, so trying a whole vocabulary costs a look-up a byte.
// It throws Fault::BadRequest if the text may stand in too many places at once.
class Matcher {
public:
    Matcher(Grammar grammar, Grammar::Id root);

    // Whether the text so far could go on with these bytes.
    bool allows(std::string_view bytes) { return after(bytes) != kDead; }
    void advance(std::string_view bytes);
    bool isComplete() const { return !states_[now_].places.empty() && states_[now_].places.front() == kEnd; }

private:
    using Places = std::vector<int>;  // frames that wait for a byte, in order
    static constexpr int kEnd = -1;
    static constexpr int kDead = 0;

    // A rule, how far it has got, and the frame to go on with after it.
    struct Frame {
        Grammar::Id rule;
        int at;
        int next;

        auto operator<=>(const Frame&) const = default;
    };
    struct State {
        Places places;
        std::array<int, 256> steps;  // below zero until they are known
    };

    int after(std::string_view bytes);
    int step(int state, char byte);
    int frameOf(Frame frame);
    int stateOf(const Places& places);
    Places settle(std::vector<int> pending);
    bool unfold(int id, std::vector<int>& pending);
    void restartAt(const Places& places);

    Grammar grammar_;
    std::vector<Frame> frames_;
    std::map<Frame, int> frameIds_;
    std::vector<State> states_;
    std::map<Places, int> stateIds_;
    int now_ = kDead;
};

}  // namespace dray
