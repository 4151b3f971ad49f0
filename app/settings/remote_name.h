#pragma once

#include <optional>
#include <string>

namespace dray::app {

// A model of another machine's engine. As a model's name it is remote:ADDRESS#ID.
struct RemoteName {
    static constexpr std::string_view kPrefix = "remote:";

    std::string address;  // such as http://cluster:8000/v1
    std::string id;

    static std::optional<RemoteName> of(std::string_view name) {
        const size_t mark = name.find('#');
        if (!name.starts_with(kPrefix) || mark == std::string_view::npos) return std::nullopt;
        return RemoteName{std::string(name.substr(kPrefix.size(), mark - kPrefix.size())),
                          std::string(name.substr(mark + 1))};
    }

    std::string text() const { return std::string(kPrefix) + address + '#' + id; }
    // For people. An id may be a long path.
    std::string title() const { return id.ends_with('/') ? id : id.substr(id.rfind('/') + 1); }
};

}  // namespace dray::app
