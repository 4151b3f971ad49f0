#pragma once

#include <string>
#include <string_view>

#include "ui/markdown/markdown.h"

namespace dray::markdown {

// Lifts the TeX out of Markdown, which would take its backslashes, stars and bars for its own. Prices and code stay.
class Formulas {
public:
    Formulas(std::string_view source, unsigned md4cFlags);

    // The source, with a token in each formula's place.
    const std::string& rest() const { return rest_; }
    // A piece of `rest()` with its formulas back in.
    Spans expand(const QString& piece) const;

private:
    std::string rest_;
    Spans lifted_;
};

// What a formula's source has between its delimiters.
QString texOf(const QString& source);

}  // namespace dray::markdown
