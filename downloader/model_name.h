#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace dray::hub {

struct ModelName {
    std::string repository;  // owner/repo
    std::string label;       // such as Q4_K_M; may be empty
    std::string path;        // a file or folder in the repository; may be empty
    std::string revision = "main";

    bool operator==(const ModelName&) const = default;
};

// Reads `owner/repo[:LABEL]`, `owner/repo/path`, or the URL of a model on the Hub or on the mirror at `endpoint`.
std::optional<ModelName> parseModelName(std::string_view text, std::string_view endpoint);

// A page of the Hub that lists models: a search, or an owner's page.
struct ListPage {
    std::string words;
    std::string owner;

    bool operator==(const ListPage&) const = default;
};
std::optional<ListPage> parseListUrl(std::string_view text, std::string_view endpoint);

// Whether a path from outside stays within the folder that it is joined to, on any system.
bool isSafePath(std::string_view path);

// Percent-encodes all but the unreserved characters and those in `kept`.
std::string encodeForUrl(std::string_view text, std::string_view kept = {});
std::string decodeFromUrl(std::string_view text);

}  // namespace dray::hub
