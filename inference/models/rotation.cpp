#include "inference/models/rotation.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "inference/core/error.h"

namespace dray {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

struct Frequencies {
    std::vector<double> perPair;
    double magnitude = 1;            // of the cosines and sines
    std::optional<Weight> divisors;  // read with the first token, so that headers are enough to describe a model

    void applyDivisors() {
        if (!divisors) return;
        const std::vector<float> values = divisors->readFloats();
        for (size_t pair = 0; pair < perPair.size(); ++pair) perPair[pair] /= values[pair];
        divisors.reset();
    }
};

double originalContext(const Hyperparameters& keys) {
    return keys.count("rope.scaling.original_context_length", keys.count("context_length"));
}

// Each frequency is slowed by `factor` to the degree, from 0 to 1, that `degree(pair)` gives.
template <typename Degree>
void slowDown(Frequencies& frequencies, double factor, Degree degree) {
    for (size_t pair = 0; pair < frequencies.perPair.size(); ++pair) {
        const double share = std::clamp<double>(degree(pair), 0, 1);
        frequencies.perPair[pair] *= 1 - share + share / factor;
    }
}

void applyYarn(Frequencies& frequencies, const Hyperparameters& keys, double base, double factor) {
    const auto width = static_cast<double>(2 * frequencies.perPair.size());
    const auto pairTurning = [&](double times) {
        return width * std::log(originalContext(keys) / (kTurn * times)) / (2 * std::log(base));
    };
    double low = pairTurning(keys.positive("rope.scaling.yarn_beta_fast", 32));
    double high = pairTurning(keys.positive("rope.scaling.yarn_beta_slow", 1));
    if (keys.flag("rope.scaling.yarn_truncate", true)) {
        low = std::floor(low);
        high = std::ceil(high);
    }
    low = std::max(low, 0.0);
    high = std::min(high, width - 1);
    slowDown(frequencies, factor,
             [&](size_t pair) { return (static_cast<double>(pair) - low) / std::max(high - low, 0.001); });
    frequencies.magnitude = keys.positive("rope.scaling.yarn_attn_factor", 1 + 0.1 * std::log(std::max(factor, 1.0)));
}

void applyLlama3(Frequencies& frequencies, const Hyperparameters& keys, double factor) {
    const double low = keys.positive("rope.scaling.low_freq_factor");
    const double high = keys.positive("rope.scaling.high_freq_factor");
    slowDown(frequencies, factor, [&](size_t pair) {
        const double turns = originalContext(keys) * frequencies.perPair[pair] / kTurn;
        return (high - turns) / std::max(high - low, 1e-9);
    });
}

Frequencies plainFrequencies(double base, int pairs) {
    Frequencies frequencies;
    for (int pair = 0; pair < pairs; ++pair) frequencies.perPair.push_back(std::pow(base, -1.0 * pair / pairs));
    return frequencies;
}

Frequencies frequenciesOf(Blueprint& model, int pairs) {
    const Hyperparameters& keys = model.keys();
    const double base = keys.positive("rope.freq_base", 10000);
    Frequencies frequencies = plainFrequencies(base, pairs);
    if (model.has("rope_freqs")) frequencies.divisors = model.weight("rope_freqs", {pairs});

    const std::string type = keys.text("rope.scaling.type", "linear");
    const double factor = keys.number("rope.scaling.factor", keys.number("rope.scale_linear", 1));
    // Dynamic scaling changes nothing within the trained context.
    if (type == "none" || type == "default" || type == "dynamic" || factor <= 0) return frequencies;
    if (type == "linear") {
        slowDown(frequencies, factor, [](size_t /*pair*/) { return 1; });
    } else if (type == "yarn") {
        applyYarn(frequencies, keys, base, factor);
    } else if (type == "llama3") {
        applyLlama3(frequencies, keys, factor);
    } else {
        fail(Fault::Unsupported, "The model scales its positions by \"{}\", a method that Dray does not know.", type);
    }
    return frequencies;
}

using Axes = std::vector<int TokenPlace::*>;

Axes gridAxes(const Hyperparameters& keys, int pairs) {
    constexpr std::string_view kKey = "rope.dimension_sections";
    const auto sections = keys.integers(kKey);
    if (sections.size() < 3 || std::ranges::min(sections) < 0) {
        fail(Fault::BadFile, "The model's key {} should say how many pairs follow each of three axes.",
             keys.fullName(kKey));
    }
    Axes axes(pairs, &TokenPlace::position);
    for (int pair = 0; pair < pairs; ++pair) {
        const int axis = pair % 3;
        if (axis > 0 && pair / 3 < sections[axis]) axes[pair] = axis == 1 ? &TokenPlace::row : &TokenPlace::column;
    }
    return axes;
}

}  // namespace

Rotation::Rotation(Blueprint& model, int headWidth, Pairing pairing, Kind kind)
    : graph_(model.graph()), pairing_(model.keys().flag("rope.half_pairing", false) ? Pairing::Half : pairing) {
    const Hyperparameters& keys = model.keys();
    const bool windowed = kind == Kind::Windowed;
    const int width = keys.count(windowed ? "rope.dimension_count_swa" : "rope.dimension_count", headWidth);
    if (width % 2 != 0 || width > std::min(headWidth, kMaxHeadWidth)) {
        fail(Fault::BadFile, "The model would rotate {} values in heads of {}.", width, headWidth);
    }
    const int pairs = width / 2;
    Frequencies frequencies =
        windowed ? plainFrequencies(keys.positive("rope.freq_base_swa", 10000), pairs) : frequenciesOf(model, pairs);
    const Axes axes = kind == Kind::OnGrid ? gridAxes(keys, pairs) : Axes(pairs, &TokenPlace::position);
    if (kind == Kind::OnGrid) graph_.pictureUse().onGrid = true;
    angles_ = graph_.addInput(width, [=](const TokenPlace& place, std::span<float> row) mutable {
        frequencies.applyDivisors();
        for (int pair = 0; pair < pairs; ++pair) {
            const double angle = place.*axes[pair] * frequencies.perPair[pair];
            row[pair] = static_cast<float>(frequencies.magnitude * std::cos(angle));
            row[pairs + pair] = static_cast<float>(frequencies.magnitude * std::sin(angle));
        }
    });
}

}  // namespace dray
