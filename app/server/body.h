#pragma once

#include <optional>

#include "app/server/refusal.h"

// Reading a request's JSON. All of this throws Refusal.
namespace dray::server {

// An object within the limits.
Json parseBody(std::string_view text, const std::string& name = "The body");

// An object's members. One that is null counts as absent.
class Fields {
public:
    // `path` names it in errors, and is empty for the body itself.
    Fields(const Json& object, std::string path);

    std::string pathOf(std::string_view name) const;
    const Json* find(const char* name) const;
    std::optional<bool> flag(const char* name) const;
    std::optional<std::string> text(const char* name) const;
    std::string neededText(const char* name) const;
    std::optional<float> number(const char* name, double least, double most) const;
    std::optional<int64_t> integer(const char* name, int64_t least, int64_t most) const;
    // Empty if it is absent.
    const Json& list(const char* name) const;
    std::optional<Fields> object(const char* name) const;
    Fields neededObject(const char* name) const;
    const Json& json() const { return object_; }

private:
    const Json& object_;
    std::string path_;
};

// With U+FFFD for bytes that are not UTF-8.
std::string textOf(const Json& value);

}  // namespace dray::server
