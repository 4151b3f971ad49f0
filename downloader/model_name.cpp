#include "downloader/model_name.h"

#include <fmt/core.h>

#include <array>

#include "downloader/text.h"

namespace dray::hub {
namespace {

constexpr size_t kMaxPathLength = 1024;
constexpr size_t kMaxWordLength = 96;  // the Hub's limit for a repository's name

bool isWordCharacter(char c) { return isAlphanumeric(c) || c == '-' || c == '_' || c == '.'; }

// The cache joins owner and repository with two dashes, and the Hub forbids them for that reason.
bool isRepositoryWord(std::string_view word) {
    return !word.empty() && word.size() <= kMaxWordLength && std::ranges::all_of(word, isWordCharacter) &&
           word[0] != '.' && word[0] != '-' && word.find("--") == std::string_view::npos &&
           word.find("..") == std::string_view::npos;
}

// The parts of the site whose addresses look like an owner's.
bool isSection(std::string_view word) {
    constexpr auto kSections = std::to_array<std::string_view>(
        {"datasets", "spaces", "collections", "papers", "blog", "docs", "settings", "search"});
    return std::ranges::count(kSections, word) > 0;
}

// Removes and returns the text before the next slash.
std::string_view takeSegment(std::string_view& text) {
    const std::string_view segment = text.substr(0, text.find('/'));
    text = after(text, "/");
    return segment;
}

// If `text` is a URL on the Hub, what follows the host.
std::optional<std::string_view> pathOfHubUrl(std::string_view text, std::string_view endpoint) {
    if (!endpoint.empty() && text.starts_with(std::string(endpoint) + '/')) return text.substr(endpoint.size() + 1);
    if (text.starts_with("https://") || text.starts_with("http://")) text = after(text, "://");
    constexpr std::array<std::string_view, 3> kHosts = {"HUGGINGFACE.CO", "WWW.HUGGINGFACE.CO", "HF.CO"};
    if (std::ranges::count(kHosts, upperCase(takeSegment(text))) == 0) return std::nullopt;
    return text;
}

std::string parameterOf(std::string_view query, std::string_view key) {
    const std::string marked = fmt::format("&{}", query);
    const std::string_view value = after(marked, fmt::format("&{}=", key));
    return std::string(value.substr(0, value.find('&')));
}

// Reads what follows the repository in a URL. Its other pages, such as discussions, stand for the model as a whole.
void readUrlTail(std::string_view tail, std::string_view query, ModelName& name) {
    const std::string_view page = takeSegment(tail);
    if ((page == "tree" || page == "blob" || page == "resolve" || page == "raw") && !tail.empty()) {
        name.revision = decodeFromUrl(takeSegment(tail));
        name.path = decodeFromUrl(tail);
    }
    if (const std::string shown = parameterOf(query, "show_file_info"); !shown.empty())
        name.path = decodeFromUrl(shown);
}

}  // namespace

std::optional<ModelName> parseModelName(std::string_view text, std::string_view endpoint) {
    text = trimmed(text);
    if (text.starts_with("hf://")) text = after(text, "://");
    const auto url = pathOfHubUrl(text, endpoint);
    std::string_view query;
    if (url) {
        text = url->substr(0, url->find('#'));
        query = after(text, "?");
        text = text.substr(0, text.find('?'));
    }
    while (text.ends_with('/')) text.remove_suffix(1);

    const std::string_view owner = takeSegment(text);
    const std::string_view labelled = takeSegment(text);
    const std::string_view repository = labelled.substr(0, labelled.find(':'));
    if (!isRepositoryWord(owner) || !isRepositoryWord(repository)) return std::nullopt;
    if (url && (isSection(owner) || repository == "models")) return std::nullopt;

    ModelName name{.repository = fmt::format("{}/{}", owner, repository), .label = std::string(after(labelled, ":"))};
    if (name.label == "latest") name.label.clear();
    if (url) {
        readUrlTail(text, query, name);
    } else {
        name.path = text;
    }
    const bool sound = std::ranges::all_of(name.label, isWordCharacter) && isSafePath(name.revision) &&
                       (name.path.empty() || isSafePath(name.path));
    return sound ? std::optional(name) : std::nullopt;
}

std::optional<ListPage> parseListUrl(std::string_view text, std::string_view endpoint) {
    const auto url = pathOfHubUrl(trimmed(text), endpoint);
    if (!url) return std::nullopt;
    std::string_view path = url->substr(0, url->find_first_of("?#"));
    const std::string_view first = takeSegment(path);
    std::string words = parameterOf(after(url->substr(0, url->find('#')), "?"), "search");
    std::ranges::replace(words, '+', ' ');
    if (first.empty() || first == "models") return ListPage{decodeFromUrl(words)};
    const bool ownersPage = isRepositoryWord(first) && !isSection(first) && (path.empty() || path == "models");
    return ownersPage ? std::optional(ListPage{decodeFromUrl(words), std::string(first)}) : std::nullopt;
}

bool isSafePath(std::string_view path) {
    if (path.empty() || path.size() > kMaxPathLength || path.ends_with('/')) return false;
    if (path.find_first_of("\\:") != std::string_view::npos || std::ranges::any_of(path, isControl)) return false;
    while (!path.empty()) {
        const std::string_view segment = takeSegment(path);
        if (segment.empty() || segment == "." || segment == "..") return false;
    }
    return true;
}

std::string encodeForUrl(std::string_view text, std::string_view kept) {
    std::string result;
    for (const char c : text) {
        if (isWordCharacter(c) || kept.find(c) != std::string_view::npos) {
            result += c;
        } else {
            result += fmt::format("%{:02X}", static_cast<unsigned char>(c));
        }
    }
    return result;
}

std::string decodeFromUrl(std::string_view text) {
    std::string result;
    for (size_t at = 0; at < text.size(); ++at) {
        const char* digits = text.data() + at + 1;
        unsigned char byte = 0;
        const bool escape =
            text[at] == '%' && at + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
        result += escape ? static_cast<char>(byte) : text[at];
        if (escape) at += 2;
    }
    return result;
}

}  // namespace dray::hub
