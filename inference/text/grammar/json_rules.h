#pragma once

#include <map>
#include <optional>

#include "inference/text/grammar/grammar.h"

namespace dray {

struct NumberRange {
    std::optional<double> least, most, above, below;

    bool holds(double x) const {
        return (!least || x >= *least) && (!most || x <= *most) && (!above || x > *above) && (!below || x < *below);
    }
};

// JSON's own syntax. White space and digits have limits, so that a model cannot write them for ever.
class JsonRules {
public:
    using Id = Grammar::Id;

    struct Member {
        Id rule;
        bool required;
    };

    explicit JsonRules(Grammar& grammar);

    Id space() const { return space_; }
    Id anyValue() const { return anyValue_; }
    // Its length is in characters.
    Id string(int least = 0, int most = Grammar::kEndless);
    // Of the formats date, time, date-time and uuid.
    std::optional<Id> formatted(std::string_view format);
    // None if no number with up to six decimals and fifteen digits lies in the range.
    std::optional<Id> number(const NumberRange& range, bool whole);
    Id array(const std::vector<Id>& first, Id others, int least, int most);
    Id member(Id key, Id value);
    // Its members come in their order.
    Id object(const std::vector<Member>& members);
    Id objectOf(Id values);

private:
    Id character();
    Id digits(const std::string& least, const std::string& most);
    Id fixedPoint(int64_t least, int64_t most, int decimals);
    Id enclosed(const char* open, Id inside, const char* close);

    Grammar& grammar_;
    Id space_;
    Id comma_;
    Id character_;
    Id anyValue_;
    std::map<std::pair<std::string, std::string>, Id> digits_;
};

}  // namespace dray
