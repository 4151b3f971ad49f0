#include "downloader/file_names.h"

#include <vector>

#include "downloader/text.h"

namespace dray::hub {
namespace {

using Names = std::initializer_list<std::string_view>;

bool isAmong(std::string_view name, Names names) { return std::ranges::count(names, name) > 0; }

bool startsWithAny(std::string_view text, Names prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

std::string baseNameOf(std::string_view stem) { return upperCase(stem.substr(stem.rfind('/') + 1)); }

std::vector<std::string_view> wordsOf(std::string_view text) {
    std::vector<std::string_view> words;
    while (!text.empty()) {
        const size_t length = std::ranges::find_if_not(text, isAlphanumeric) - text.begin();
        if (length > 0) words.push_back(text.substr(0, length));
        text.remove_prefix(std::min(length + 1, text.size()));
    }
    return words;
}

}  // namespace

ShardName readShardName(std::string_view name) {
    const size_t of = name.rfind("-of-");
    const size_t dash = name.substr(0, of).rfind('-');
    if (of == std::string_view::npos || dash == std::string_view::npos) return {name};
    const std::string_view total = name.substr(of + 4);
    const auto number = leadingNumber(name.substr(dash + 1));
    const auto count = leadingNumber(total);
    if (!number || !count || !std::ranges::all_of(total, isDigit)) return {name};
    return {name.substr(0, dash), *number, *count};
}

std::optional<std::string_view> stemOfRawPart(std::string_view path) {
    const std::string name = upperCase(path);
    const size_t end = name.rfind(".GGUF");
    if (end == std::string::npos) return std::nullopt;
    const std::string_view suffix = after(std::string_view(name).substr(end), ".GGUF");
    const bool numbered = suffix.starts_with(".PART") && leadingNumber(after(suffix, "OF"));
    return numbered || suffix.starts_with("-SPLIT-") ? std::optional(path.substr(0, end)) : std::nullopt;
}

std::string labelOf(std::string_view stem) {
    const std::string name = upperCase(stem);
    for (size_t at = name.size(); at-- > 0;) {
        if (at > 0 && isAlphanumeric(name[at - 1])) continue;
        const std::string_view word = std::string_view(name).substr(at, name.find_first_of("-./ ", at) - at);
        const std::string_view bits = startsWithAny(word, {"Q", "IQ", "TQ"}) ? after(word, "Q") : "";
        if (leadingNumber(bits) || startsWithAny(word, {"F16", "F32", "BF16", "FP16", "FP32", "MXFP4", "NVFP4"})) {
            return (std::string_view(name).substr(0, at).ends_with("UD-") ? "UD-" : "") + std::string(word);
        }
    }
    return {};
}

std::string familyOf(std::string_view stem) {
    std::string name = baseNameOf(stem);
    const std::string label = labelOf(name);
    name.erase(name.rfind(label), label.size());
    std::string family;
    for (const std::string_view word : wordsOf(name)) {
        if (!isAmong(word, {"MMPROJ", "MODEL", "GGML", "I1"})) family += word;
    }
    return family;
}

bool hasWord(std::string_view text, std::string_view word) {
    const std::string padded = '/' + upperCase(text) + '.';
    const auto isBreak = [&](size_t at) {
        return at < padded.size() && !isAlphanumeric(padded[at]) && padded[at] != '_';
    };
    for (size_t at = padded.find(word, 1); at != std::string::npos; at = padded.find(word, at + 1)) {
        if (isBreak(at - 1) && isBreak(at + word.size())) return true;
    }
    return false;
}

Role roleOf(std::string_view stem) {
    const std::string name = baseNameOf(stem);
    if (name.find("MMPROJ") != std::string::npos) return Role::Projector;
    const auto isDraftMark = [](std::string_view word) {
        return isAmong(word, {"MTP", "DFLASH", "EAGLE3", "DSPARK", "DRAFT"});
    };
    // GGUF's own convention puts these last.
    const auto isTypeMark = [](std::string_view word) { return isAmong(word, {"LORA", "ADAPTER", "VOCAB"}); };
    const std::vector<std::string_view> words = wordsOf(name);
    if (words.empty()) return Role::Model;
    // Publishers also tag whole models with "imatrix", beside their quantisation.
    const bool importanceMatrix = labelOf(name).empty() && name.find("IMATRIX") != std::string::npos;
    if (importanceMatrix || isDraftMark(words.front()) || isTypeMark(words.front()) || isTypeMark(words.back()) ||
        name.starts_with("GGML-VOCAB-")) {
        return Role::Helper;
    }
    const std::string path = upperCase(stem);
    const auto isDoubtful = [&](std::string_view word) {
        return isDraftMark(word) || isTypeMark(word) || isAmong(word, {"ENCODER", "PROJECTOR", "VOCODER", "VAE"});
    };
    return std::ranges::any_of(wordsOf(path), isDoubtful) ? Role::Doubtful : Role::Model;
}

}  // namespace dray::hub
