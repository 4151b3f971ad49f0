#include "inference/models/hyperparameters.h"

#include <algorithm>

#include "inference/core/error.h"

namespace dray {

void Hyperparameters::missing(std::string_view key) const {
    fail(Fault::BadFile, "The model lacks the key {}.", fullName(key));
}

const std::vector<int64_t>* Hyperparameters::listOf(std::string_view key) const {
    return std::get_if<std::vector<int64_t>>(metadata_.find(fullName(key)));
}

std::optional<int64_t> Hyperparameters::integer(std::string_view key) const {
    const std::vector<int64_t>* list = listOf(key);
    if (list == nullptr) return metadata_.integer(fullName(key));
    const int layer = layer_.value_or(0);
    if (layer >= std::ssize(*list)) {
        fail(Fault::BadFile, "The model's key {} has no entry for layer {}.", fullName(key), layer);
    }
    if (!layer_ && std::ranges::count(*list, list->front()) != std::ssize(*list)) {
        fail(Fault::Unsupported,
             "The model's key {} differs between layers, which Dray does not run in this architecture.", fullName(key));
    }
    return (*list)[layer];
}

int Hyperparameters::count(std::string_view key, std::optional<int> fallback) const {
    constexpr int64_t kLargest = 1 << 24;
    if (!has(key) && !fallback) missing(key);
    const int64_t value = integer(key).value_or(fallback.value_or(0));
    const int64_t smallest = fallback == 0 ? 0 : 1;
    if (value < smallest || value > kLargest) {
        fail(Fault::BadFile, "The model's key {} is {}, but it must be from {} to {}.", fullName(key), value, smallest,
             kLargest);
    }
    return static_cast<int>(value);
}

double Hyperparameters::number(std::string_view key, std::optional<double> fallback) const {
    if (!has(key) && !fallback) missing(key);
    return metadata_.number(fullName(key)).value_or(fallback.value_or(0));
}

double Hyperparameters::positive(std::string_view key, std::optional<double> fallback) const {
    const double value = number(key, fallback);
    if (value <= 0) fail(Fault::BadFile, "The model's key {} is {}, but it must be above 0.", fullName(key), value);
    return value;
}

}  // namespace dray
