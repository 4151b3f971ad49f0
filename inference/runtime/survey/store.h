#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "inference/platform/machine.h"

namespace dray::survey {

// What is known of one device.
struct Record {
    std::string version;  // it holds for no other
    Rates rates;
    std::string kernels;
    std::string problem;
    // While a check is under way: the variants from which an attempt has not returned.
    std::vector<std::string> attempted;

    bool finished() const { return rates.measured || !problem.empty(); }
};

// Records in a JSON file. What cannot be read counts as unknown, and what cannot be written is kept for this process.
class Store {
public:
    // With an empty path, it keeps nothing.
    explicit Store(std::filesystem::path path) : path_(std::move(path)) {}

    // A blank one, if it has none of that version.
    Record find(const std::string& device, const std::string& version) const;
    void save(const std::string& device, const Record& record) const;

private:
    std::filesystem::path path_;
};

}  // namespace dray::survey
