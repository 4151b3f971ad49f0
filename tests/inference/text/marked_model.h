#pragma once

#include <sstream>

#include "inference/text/text_model.h"
#include "tests/inference/text/small_tokenizers.h"

namespace dray::test {

// As llama.cpp's converter marks them. The first two control tokens are BOS and EOS.
struct MarkerTokens {
    std::string rule;
    std::string control;
    std::string added;
};

inline const MarkerTokens kAllMarkers{
    "gpt-2",
    "<s> </s> <|start|> <|channel|> <|message|> <|end|> <|call|> <|return|> <|constrain|> [TOOL_CALLS] [ARGS] "
    "[CALL_ID] "
    "<｜tool▁calls▁begin｜> <｜tool▁call▁begin｜> <｜tool▁sep｜> <｜tool▁call▁end｜> <｜tool▁calls▁end｜> "
    "<|tool_calls_section_begin|> <|tool_call_begin|> <|tool_call_argument_begin|> <|tool_call_end|> "
    "<|tool_calls_section_end|> <|tool_call> <tool_call|> <|\"|> <|tool_call|> <|python_tag|>",
    "<think> </think> <tool_call> </tool_call>"};

inline TextModel modelOf(const MarkerTokens& markers, const std::string& chatTemplate) {
    std::vector<std::pair<std::string, int64_t>> extras;
    for (const auto& [list, type] : {std::pair{markers.control, 3}, {markers.added, 4}}) {
        std::istringstream words(list);
        for (std::string word; words >> word;) extras.emplace_back(word, type);
    }
    ModelSource source = byteLevelGguf(markers.rule, extras);
    const int64_t first = std::ssize(source.metadata.texts("tokenizer.ggml.tokens")) - std::ssize(extras);
    source.metadata.set("tokenizer.ggml.bos_token_id", first);
    source.metadata.set("tokenizer.ggml.eos_token_id", first + 1);
    return {source, chatTemplate};
}

}  // namespace dray::test
