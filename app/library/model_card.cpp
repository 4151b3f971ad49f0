#include "app/library/model_card.h"

#include "downloader/text.h"
#include "inference/core/json.h"

namespace dray::app {
namespace {

using hub::trimmed;

constexpr size_t kMaxValueLength = 80;

std::string_view takeLine(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text = hub::after(text, "\n");
    return line;
}

std::string withLineFeeds(std::string text) {
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    std::erase(text, '\r');
    return text;
}

std::string valueOf(std::string_view line) {
    const std::string_view rest = hub::after(line, ":");
    std::string value(rest.substr(0, rest.find(" #")).substr(0, kMaxValueLength));
    std::erase_if(value, [](char c) { return c == '"' || c == '\'' || c == '[' || c == ']'; });
    return std::string(trimmed(value));
}

// Removes YAML front matter from `text`, and gives its licence. Without an end it is only a rule, unless the end
// was not read.
std::string takeFrontMatter(std::string_view& text, bool whole) {
    std::string_view rest = text;
    if (trimmed(takeLine(rest)) != "---") return {};
    std::string licence;
    std::string name;
    for (bool ended = false; !ended;) {
        if (rest.empty() && whole) return {};
        const std::string_view line = takeLine(rest);
        if (line.starts_with("license:")) licence = valueOf(line);
        if (line.starts_with("license_name:")) name = valueOf(line);
        ended = (line.starts_with("---") && trimmed(line) == "---") || (rest.empty() && !whole);
    }
    text = trimmed(rest);
    return licence == "other" && !name.empty() ? name : licence;
}

// At the end of a line if one is near, and never within a character.
size_t placeToCut(std::string_view text, size_t most) {
    const size_t line = text.rfind('\n', most);
    if (line != std::string_view::npos && line > most / 2) return line;
    while (most > 0 && (static_cast<unsigned char>(text[most]) & 0xC0) == 0x80) --most;
    return most;
}

}  // namespace

ModelCard readModelCard(std::string readme) {
    constexpr std::string_view kNotice = "\n\n*The rest is on the model's page.*";
    const bool whole = readme.size() < ModelCard::kMostRead;
    const std::string decoded = withLineFeeds(decodeText(std::move(readme)));
    std::string_view text = trimmed(decoded);
    ModelCard card{.licence = takeFrontMatter(text, whole)};
    const bool tooLong = text.size() > ModelCard::kMostKept - kNotice.size();
    card.markdown = tooLong ? text.substr(0, placeToCut(text, ModelCard::kMostKept - kNotice.size())) : text;
    if (tooLong || !whole) card.markdown += kNotice;
    return card;
}

}  // namespace dray::app
