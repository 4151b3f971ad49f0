#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "inference/formats/metadata.h"

namespace dray {

// An architecture's keys, named without its prefix. A key with no fallback is required.
class Hyperparameters {
public:
    Hyperparameters(const Metadata& metadata, std::string_view architecture)
        : metadata_(metadata), prefix_(std::string(architecture) + ".") {}

    std::string fullName(std::string_view key) const { return prefix_ + std::string(key); }
    bool has(std::string_view key) const { return metadata_.has(fullName(key)); }

    // A count may be a list with an entry for each layer. Outside the layers, its entries must agree.
    void setLayer(std::optional<int> layer) { layer_ = layer; }
    bool isList(std::string_view key) const { return listOf(key) != nullptr; }
    std::span<const int64_t> integers(std::string_view key) const { return metadata_.integers(fullName(key)); }

    // From 1 to 2^24. A fallback may be 0, and then so may the key.
    int count(std::string_view key, std::optional<int> fallback = std::nullopt) const;
    double number(std::string_view key, std::optional<double> fallback = std::nullopt) const;
    double positive(std::string_view key, std::optional<double> fallback = std::nullopt) const;
    bool flag(std::string_view key, bool fallback) const { return metadata_.flag(fullName(key)).value_or(fallback); }
    std::string text(std::string_view key, const std::string& fallback) const {
        return metadata_.text(fullName(key)).value_or(fallback);
    }

private:
    [[noreturn]] void missing(std::string_view key) const;
    const std::vector<int64_t>* listOf(std::string_view key) const;
    std::optional<int64_t> integer(std::string_view key) const;

    const Metadata& metadata_;
    std::string prefix_;
    std::optional<int> layer_;
};

}  // namespace dray
