#include "inference/backends/reference/reference_operations.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "inference/backends/host/route.h"

namespace dray {
namespace {

using Floats = std::vector<float>;

double dot(std::span<const float> a, const float* b) {
    double sum = 0;
    for (size_t i = 0; i < a.size(); ++i) sum += static_cast<double>(a[i]) * b[i];
    return sum;
}

double capped(double x, double cap) { return cap > 0 ? cap * std::tanh(x / cap) : x; }

double activate(Activation activation, double x) {
    switch (activation) {
        case Activation::Silu: return x / (1 + std::exp(-x));
        case Activation::GeluErf: return x / 2 * (1 + std::erf(x / std::numbers::sqrt2));
        case Activation::GeluTanh:
            return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
        case Activation::Sigmoid: return 1 / (1 + std::exp(-x));
        case Activation::ClampedSwish: return std::min(x, 7.0) / (1 + std::exp(-1.702 * std::min(x, 7.0)));
    }
    return x;
}

double gated(Activation activation, double gate, double up) {
    return activate(activation, gate) * (activation == Activation::ClampedSwish ? 1 + std::clamp(up, -7.0, 7.0) : up);
}

void softmax(std::vector<double>& scores) {
    const double largest = *std::ranges::max_element(scores);
    double sum = 0;
    for (double& score : scores) sum += score = std::exp(score - largest);
    for (double& score : scores) score /= sum;
}

// For the slots up to `end`. Those that a ring has forgotten have later ones' rows.
std::vector<Floats> cachedRows(const HostCache& cache, int head, int end) {
    std::vector<Floats> rows(end, Floats(cache.layout.width));
    for (int slot = 0; slot < end; ++slot) decode(cache.layout.format, cache.at(slot, head), rows[slot]);
    return rows;
}

struct Plain {
    const Step& step;
    ThreadPool& pool;

    template <typename Work>
    void forEach(int64_t count, const Work& work) const {
        pool.forEach(count, step.stop(), [&](int64_t item, int /*thread*/) { work(item); });
    }

    // output[row][i] = element(row, i)
    template <typename Element>
    void fill(const Element& element) const {
        const Rows out = step.output();
        forEach(step.rows(), [&](int64_t row) {
            for (int i = 0; i < out.width; ++i) out[row][i] = static_cast<float>(element(row, i));
        });
    }

    Floats weightRow(WeightId id, int64_t row) const {
        const Weight& weight = step.weight(id);
        Floats values(weight.columns());
        decode(weight.format, step.matrix(id) + row * weight.rowBytes(), values);
        return values;
    }

    // One head's or expert's matrix times x. Its rows are at `rows`, or else among the weight's.
    Floats times(const ScaledMatrix& matrices, int64_t batch, const float* x, const std::byte* rows = nullptr) const {
        const Weight& weight = step.weight(matrices.weight);
        Floats y(weight.rowsPerMatrix());
        if (rows == nullptr) rows = step.matrix(matrices.weight) + batch * std::ssize(y) * weight.rowBytes();
        Floats row(weight.columns());
        for (int64_t i = 0; i < std::ssize(y); ++i) {
            decode(weight.format, rows + i * weight.rowBytes(), row);
            y[i] = static_cast<float>(step.scaleOf(matrices, batch) * dot(row, x));
        }
        return y;
    }

    Floats transposedTimes(WeightId matrices, int64_t batch, const float* x) const {
        const int64_t height = step.weight(matrices).rowsPerMatrix();
        std::vector<double> y(step.weight(matrices).columns());
        for (int64_t i = 0; i < height; ++i) {
            const Floats row = weightRow(matrices, batch * height + i);
            for (size_t j = 0; j < y.size(); ++j) y[j] += static_cast<double>(x[i]) * row[j];
        }
        return {y.begin(), y.end()};
    }

    void operator()(const op::GatherRows& gather) const {
        forEach(step.rows(),
                [&](int64_t row) { std::ranges::copy(weightRow(gather.table, step.token(row)), step.output()[row]); });
    }

    void operator()(const op::Matmul& matmul) const {
        const Rows x = step.input();
        const Rows out = step.output();
        const float* bias = step.vector(matmul.bias);
        forEach(out.width, [&](int64_t i) {
            const Floats weights = weightRow(matmul.matrix.weight, i);
            for (int row = 0; row < step.rows(); ++row) {
                const double product = step.scaleOf(matmul.matrix, 0) * dot(weights, x[row]);
                out[row][i] = static_cast<float>(product + (bias != nullptr ? bias[i] : 0));
            }
        });
    }

    void operator()(const op::Norm& norm) const {
        const int width = step.input().width / norm.heads;
        const float* weight = step.vector(norm.weight);
        const float* bias = step.vector(norm.bias);
        forEach(int64_t{step.rows()} * norm.heads, [&](int64_t item) {
            const int64_t first = item % norm.heads * width;
            const std::span<const float> x = step.input().span(item / norm.heads).subspan(first, width);
            const double mean = norm.centres ? std::accumulate(x.begin(), x.end(), 0.0) / width : 0;
            double squares = 0;
            for (const float value : x) squares += (value - mean) * (value - mean);
            const double root = std::sqrt(squares / width + norm.epsilon);
            float* out = step.output()[item / norm.heads] + first;
            for (int i = 0; i < width; ++i)
                out[i] = static_cast<float>(weight[i] * ((x[i] - mean) / root) + (bias != nullptr ? bias[i] : 0));
        });
    }

    void operator()(const op::Adjust& adjust) const {
        const Rows x = step.input();
        const auto at = [&](std::optional<WeightId> id, int i, double otherwise) {
            return id ? step.vector(id)[i % step.weight(*id).columns()] : otherwise;
        };
        fill([&](int64_t row, int i) {
            const double value = at(adjust.factor, i, 1) * x[row][i] + at(adjust.bias, i, 0);
            return std::min(std::max(value, at(adjust.least, i, -HUGE_VAL)), at(adjust.most, i, HUGE_VAL));
        });
    }

    void operator()(const op::Add& /*add*/) const {
        const Rows a = step.input(0);
        const Rows b = step.input(1);
        fill([&](int64_t row, int i) { return a[row][i] + b[row][i]; });
    }

    void operator()(const op::Scale& scale) const {
        const Rows x = step.input();
        fill([&](int64_t row, int i) { return capped(scale.factor * x[row][i], scale.cap); });
    }

    void operator()(const op::Concat& /*concat*/) const {
        const Rows a = step.input(0);
        const Rows b = step.input(1);
        fill([&](int64_t row, int i) { return i < a.width ? a[row][i] : b[row][i - a.width]; });
    }

    void operator()(const op::Activate& function) const {
        const Rows x = step.input();
        fill([&](int64_t row, int i) { return activate(function.activation, x[row][i]); });
    }

    void operator()(const op::Glu& glu) const {
        const Rows gate = step.input(0);
        const Rows up = step.input(1);
        fill([&](int64_t row, int i) { return gated(glu.activation, gate[row][i % gate.width], up[row][i]); });
    }

    void operator()(const op::Rope& rope) const {
        const Rows x = step.input(0);
        const Rows angles = step.input(1);
        const int pairs = angles.width / 2;
        const bool adjacent = rope.pairing == Pairing::Adjacent;
        fill([&](int64_t row, int i) -> double {
            const int place = i % (x.width / rope.heads) - rope.offset;
            if (place < 0 || place >= 2 * pairs) return x[row][i];
            const int pair = adjacent ? place / 2 : place % pairs;
            const bool first = adjacent ? place % 2 == 0 : place < pairs;
            const int distance = adjacent ? 1 : pairs;
            const double cosine = angles[row][pair];
            const double sine = angles[row][pairs + pair];
            return x[row][i] * cosine + (first ? -x[row][i + distance] : x[row][i - distance]) * sine;
        });
    }

    void operator()(const op::CacheWrite& write) const {
        const HostCache cache = step.cache(write.cache);
        const int width = cache.layout.width;
        forEach(step.rows(), [&](int64_t row) {
            for (int head = 0; head < cache.layout.heads; ++head) {
                encode(cache.layout.format, step.input().span(row).subspan(head * width, width),
                       cache.at(step.slot(row), head));
            }
        });
    }

    // `keys` and `values` have a row for every slot.
    void attend(int64_t head, const Scoring& scoring, const std::vector<Floats>& keys,
                const std::vector<Floats>& values, const float* sinks = nullptr) const {
        for (int row = 0; row < step.rows(); ++row) {
            const float* query = step.input()[row] + head * std::ssize(keys[0]);
            const int first = scoring.firstSlotSeenFrom(step.slot(row));
            const int last = step.lastSlotSeenBy(row, scoring);
            std::vector<double> shares;
            for (int slot = first; slot <= last; ++slot) {
                shares.push_back(step.gain(row) * capped(scoring.scale * dot(keys[slot], query), scoring.cap));
            }
            if (sinks != nullptr) shares.push_back(sinks[head]);
            softmax(shares);
            std::vector<double> mixed(values[0].size());
            for (int slot = first; slot <= last; ++slot) {
                for (size_t i = 0; i < mixed.size(); ++i) mixed[i] += shares[slot - first] * values[slot][i];
            }
            std::ranges::copy(mixed, step.output()[row] + head * std::ssize(mixed));
        }
    }

    void operator()(const op::Attention& attention) const {
        const HostCache keys = step.cache(attention.keys);
        const HostCache values = step.cache(attention.values);
        const int end = step.lastSlotSeenBy(step.rows() - 1, attention.scoring) + 1;
        forEach(attention.heads, [&](int64_t head) {
            const int shared = static_cast<int>(head) / (attention.heads / keys.layout.heads);
            attend(head, attention.scoring, cachedRows(keys, shared, end), cachedRows(values, shared, end),
                   step.vector(attention.sinks));
        });
    }

    void operator()(const op::LatentAttention& attention) const {
        const std::vector<Floats> cached = cachedRows(step.cache(attention.cache), 0, step.slot(step.rows()));
        const int64_t rank = step.weight(attention.values).columns();
        forEach(attention.heads, [&](int64_t head) {
            std::vector<Floats> keys;
            std::vector<Floats> values;
            for (const Floats& row : cached) {
                keys.push_back(attention.keysTransposed ? transposedTimes(attention.keys, head, row.data())
                                                        : times({attention.keys}, head, row.data()));
                keys.back().insert(keys.back().end(), row.begin() + rank, row.end());
                values.push_back(times({attention.values}, head, row.data()));
            }
            attend(head, attention.scoring, keys, values);
        });
    }

    void operator()(const op::Route& route) const {
        forEach(step.rows(), [&](int64_t row) {
            routeToken(route, step.input().span(row), step.vector(route.bias), step.output()[row]);
        });
    }

    void operator()(const op::Experts& experts) const {
        const Rows x = step.input(0);
        const Rows route = step.input(1);
        const int used = route.width / 2;
        const std::vector<HostExpert> matrices = step.experts(experts);
        forEach(step.rows(), [&](int64_t row) {
            std::vector<double> sum(x.width);
            if (step.addsToOutput()) std::ranges::copy(step.output().span(row), sum.begin());
            for (int choice = 0; choice < used; ++choice) {
                const int expert = chosenExpert(route[row][choice], static_cast<int>(matrices.size()));
                if (matrices[expert].up == nullptr) continue;
                const auto biased = [&](Floats y, std::optional<WeightId> biases) {
                    if (biases) std::transform(y.begin(), y.end(), step.biasOf(biases, expert), y.begin(), std::plus());
                    return y;
                };
                Floats hidden = biased(times(experts.up, expert, x[row], matrices[expert].up), experts.upBias);
                const Floats gate =
                    biased(times(experts.gate, expert, x[row], matrices[expert].gate), experts.gateBias);
                for (size_t i = 0; i < gate.size(); ++i)
                    hidden[i] = static_cast<float>(gated(experts.activation, gate[i], hidden[i]));
                const Floats y =
                    biased(times(experts.down, expert, hidden.data(), matrices[expert].down), experts.downBias);
                for (int i = 0; i < x.width; ++i) sum[i] += static_cast<double>(route[row][used + choice]) * y[i];
            }
            std::ranges::copy(sum, step.output()[row]);
        });
    }

    void operator()(const op::Convolve& convolve) const {
        const Rows x = step.input();
        const Rows history = step.state(convolve.history);
        const int kept = step.cache(convolve.history).layout.heads;
        forEach(x.width, [&](int64_t i) {
            Floats series;
            for (int row = 0; row < kept; ++row) series.push_back(step.slot(0) == 0 ? 0 : history[row][i]);
            for (int row = 0; row < step.rows(); ++row) {
                series.push_back(x[row][i]);
                double sum = 0;
                for (int tap = 0; tap <= kept; ++tap)
                    sum += double{series[row + tap]} * step.vector(convolve.taps)[tap * x.width + i];
                step.output()[row][i] = static_cast<float>(activate(Activation::Silu, sum));
            }
            for (int row = 0; row < kept; ++row) history[row][i] = series[step.rows() + row];
        });
    }

    void operator()(const op::DeltaRule& rule) const {
        const int heads = step.input(1).width;
        const int width = step.output().width / heads;
        const auto unit = [&](const float* x, double factor) {
            factor /= std::sqrt(dot(std::span(x, rule.keyWidth), x) + op::DeltaRule::kEpsilon);
            std::vector<double> scaled(x, x + rule.keyWidth);
            for (double& value : scaled) value *= factor;
            return scaled;
        };
        forEach(heads, [&](int64_t head) {
            const Rows state{step.state(rule.state)[head], width, width};
            if (step.slot(0) == 0) std::fill_n(state.data, rule.keyWidth * width, 0.0F);
            const int keyHead = rule.keyHeadOf(static_cast<int>(head), heads);
            for (int row = 0; row < step.rows(); ++row) {
                const float* x = step.input(0)[row];
                const auto q = unit(x + keyHead * rule.keyWidth, 1 / std::sqrt(rule.keyWidth));
                const auto k = unit(x + (rule.keyHeads + keyHead) * rule.keyWidth, 1);
                const float* v = x + 2 * rule.keyHeads * rule.keyWidth + head * width;
                const double time = double{step.input(2)[row][head]} + step.vector(rule.timeBias)[head];
                const double kept =
                    std::exp(step.vector(rule.rate)[head] * (time > 50 ? time : std::log1p(std::exp(time))));
                const double strength = activate(Activation::Sigmoid, step.input(1)[row][head]);
                for (int j = 0; j < width; ++j) {
                    double recalled = 0;
                    for (int i = 0; i < rule.keyWidth; ++i) recalled += kept * state[i][j] * k[i];
                    double result = 0;
                    for (int i = 0; i < rule.keyWidth; ++i) {
                        state[i][j] = static_cast<float>(kept * state[i][j] + strength * k[i] * (v[j] - recalled));
                        result += state[i][j] * q[i];
                    }
                    step.output()[row][head * width + j] = static_cast<float>(result);
                }
            }
        });
    }
};

}  // namespace

void computePlainly(const Operation& operation, const Step& step, ThreadPool& pool) {
    std::visit(Plain{step, pool}, operation);
}

}  // namespace dray
