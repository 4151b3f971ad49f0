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
