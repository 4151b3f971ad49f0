#pragma once

#include <functional>
#include <span>
#include <vector>

#include "inference/core/json.h"
#include "inference/text/tokenizer.h"
#include "inference/vision/picture.h"

// Pictures in a prompt. A message has them as parts of its content: [{"type": "image"}, {"type": "text", "text": ...}].
namespace dray {

struct PromptPictures {
    PictureMarks marks;
    EncodedPictures encoded;  // one for each such part, in their order
};

using Render = std::function<PromptText(const Json& variables)>;

// The prompt's text before, between and after the runs of the pictures' rows, with all their markers.
std::vector<PromptText> renderAroundPictures(const Json& variables, const PromptPictures& pictures,
                                             const Render& render);

// Tokenises those stretches, with a token for each row between them. `rows` is told where the rows lie.
std::vector<Token> tokensAroundPictures(const Tokenizer& tokenizer, std::span<const PromptText> stretches,
                                        const EncodedPictures& pictures, std::vector<PictureRow>& rows);

size_t countPictureRows(std::span<const Token> tokens);

// For a template that reads every message's content as a list of parts.
Json withContentsAsParts(Json variables);

}  // namespace dray
