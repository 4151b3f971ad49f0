#include "inference/text/grammar/grammar.h"

#include "inference/core/error.h"

namespace dray {

Grammar::Id Grammar::oneOf(std::string_view ranges) {
    Rule rule{Rule::Kind::OneOf};
    for (size_t at = 0; at + 1 < ranges.size(); at += 2) {
        for (int byte = uint8_t(ranges[at]); byte <= uint8_t(ranges[at + 1]); ++byte) rule.bytes.set(byte);
    }
    return add(std::move(rule));
}

Grammar::Id Grammar::add(Rule rule) {
    constexpr size_t kMostRules = 400'000;
    if (rules_.size() == kMostRules)
        fail(Fault::BadRequest, "The schema is too large: it needs over {} rules.", kMostRules);
    rules_.push_back(std::move(rule));
    return static_cast<Id>(rules_.size() - 1);
}

}  // namespace dray
