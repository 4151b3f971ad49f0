#include "inference/backends/vulkan/pruning.h"

#include <algorithm>

namespace dray::vulkan {

std::vector<uint32_t> withOnlyCases(std::span<const uint32_t> code, std::span<const uint32_t> cases) {
    constexpr size_t kHeaderWords = 5;
    constexpr uint32_t kOpSwitch = 251;
    constexpr size_t kWordsBeforeCases = 3;  // the length and opcode, the selector, and the default
    std::vector<uint32_t> pruned(code.begin(), code.begin() + kHeaderWords);
    for (size_t at = kHeaderWords; at < code.size(); at += code[at] >> 16) {
        const auto words = code.subspan(at, code[at] >> 16);
        const size_t start = pruned.size();
        const size_t whole = (words[0] & 0xFFFF) == kOpSwitch && !cases.empty() ? kWordsBeforeCases : words.size();
        pruned.insert(pruned.end(), words.data(), words.data() + whole);
        for (size_t pair = whole; pair < words.size(); pair += 2) {
            if (std::ranges::count(cases, words[pair]) > 0) pruned.insert(pruned.end(), {words[pair], words[pair + 1]});
        }
        pruned[start] = (pruned.size() - start) << 16 | (words[0] & 0xFFFF);
    }
    return pruned;
}

}  // namespace dray::vulkan
