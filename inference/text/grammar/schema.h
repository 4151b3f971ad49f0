#pragma once

#include "inference/core/json.h"
#include "inference/text/grammar/json_rules.h"

namespace dray {

// Turns a JSON schema into rules, all of whose texts are valid for it. Not every valid text is among them: properties
// come in the schema's order, and where some are named, no others come.
// It throws Fault::BadRequest, naming the keyword, for what it cannot enforce.
class SchemaRules {
public:
    // Loosely passes over such keywords.
    enum class Manner { Strictly, Loosely };

    // `root` must outlive it.
    SchemaRules(Grammar& grammar, JsonRules& json, const Json& root, Manner manner);

    // For the root, or a schema within it.
    Grammar::Id ruleFor(const Json& schema);
    // Throws if the schema has a keyword that constrains, but for these.
    void allowOnly(const Json& schema, std::string_view keywords, std::string_view where) const;

private:
    using Id = Grammar::Id;

    Id compile(const Json& schema);
    Id alternatives(const Json& schema, const char* keyword);
    Id constants(const Json& schema);
    Id ofType(const Json& schema, const std::string& type);
    Id string(const Json& schema);
    Id array(const Json& schema);
    Id object(const Json& schema);
    Id spelled(const Json& value);
    const Json& referredBy(const Json& schema) const;
    bool areApart(const Json& one, const Json& other, bool byProperties) const;
    void refuse(std::string_view keyword, std::string_view where = {}) const;

    Grammar& grammar_;
    JsonRules& json_;
    const Json& root_;
    Manner manner_;
    std::map<const Json*, Id> references_;
    std::vector<const Json*> pending_;  // of those
};

// Throws as above.
void checkSchema(const Json& schema);

}  // namespace dray
