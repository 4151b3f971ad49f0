#pragma once

#include <cstdint>
#include <optional>

namespace dray {

// What is left unset comes from the model's recommendation, and failing that from Dray's defaults.
struct SamplingSettings {
    std::optional<float> temperature;  // 0 is greedy
    std::optional<int> topK;           // 0 is off
    std::optional<float> topP;
    std::optional<float> minP;
    std::optional<float> repeatPenalty;
    std::optional<float> presencePenalty;
    std::optional<float> frequencyPenalty;
    std::optional<int> penaltyWindow;  // how many recent tokens the penalties see; -1 is all
    std::optional<uint64_t> seed;

    // These settings, with the unset ones taken from `fallback`.
    SamplingSettings over(const SamplingSettings& fallback) const;
    // Throws Fault::BadRequest, naming a setting that is out of range.
    void check() const;

    bool operator==(const SamplingSettings&) const = default;
};

constexpr SamplingSettings kDefaultSampling{.temperature = 0.7F,
                                            .topK = 40,
                                            .topP = 0.95F,
                                            .minP = 0.0F,
                                            .repeatPenalty = 1.0F,
                                            .presencePenalty = 0.0F,
                                            .frequencyPenalty = 0.0F,
                                            .penaltyWindow = 64};

}  // namespace dray
