// The reference backend against formulas that keep no state and know no batches.

#include "tests/inference/backends/rig.h"

namespace formulas_test {

using namespace dray;
using namespace dray::test;

namespace {

constexpr double kRounding = 1e-5;

struct Table {
    Floats values;
    int width;

    double operator()(int row, int column) const { return values[static_cast<size_t>(row) * width + column]; }
};

Table normal(Rig& rig, int width, float deviation = 1) { return {rig.normal(width, deviation), width}; }

double sumOver(int count, const std::function<double(int)>& term) {
    double sum = 0;
    for (int i = 0; i < count; ++i) sum += term(i);
    return sum;
}

Floats tabulate(int rows, int width, const std::function<double(int, int)>& cell) {
    Floats values(static_cast<size_t>(rows) * width);
    for (int at = 0; at < rows * width; ++at) values[at] = static_cast<float>(cell(at / width, at % width));
    return values;
}

double sigmoid(double x) { return (1 + std::tanh(x / 2)) / 2; }

double clampedSwish(double gate, double up) {
    const double held = gate > 7 ? 7 : gate;
    return held * sigmoid(1.702 * held) * (up > 7 ? 8 : up < -7 ? -6 : up + 1);
}

double missOf(const Rig& rig, Value output, const Floats& expected) {
    return std::max(largestDifference(rig.run(output, {"reference"}, 1), expected),
                    largestDifference(rig.run(output, {"reference"}, 7), expected));
}

}  // namespace

class FormulasTest : public QObject {
    Q_OBJECT

private slots:
    void eachHeadHasItsOwnNorm() {
        Rig rig(9);
        const Table x = normal(rig, 15, 3);
        const op::Norm norm{.weight = rig.weight({5}), .epsilon = 0.5F, .heads = 3};
        const Floats weight = rig.valuesOf(norm.weight);
        const Floats expected = tabulate(9, 15, [&](int t, int i) {
            const double squares = sumOver(5, [&](int j) { return std::pow(x(t, i - i % 5 + j), 2); });
            return weight[i % 5] * x(t, i) / std::sqrt(squares / 5 + 0.5);
        });
        DRAY_VERIFY_BELOW(missOf(rig, rig.graph.add(norm, {rig.input(x.values)}, 15), expected), kRounding);
    }

    void adjustsAndGates() {
        Rig rig(2);
        const Value x = rig.input({1, -2, 3, 0, 9, -9});
        const op::Adjust adjust{rig.vector({2}), rig.vector({1, 0, -1}), rig.vector({-3}), rig.vector({9, 8, 4})};
        QCOMPARE(missOf(rig, rig.graph.add(adjust, {x}, 3), {3, -3, 4, 1, 8, -3}), 0);

        const Value halfAndThreeQuarters = rig.input({0, std::log(3.0F)});
        const Value gated = rig.graph.add(op::Glu{Activation::Sigmoid}, {halfAndThreeQuarters, x}, 3);
        DRAY_VERIFY_BELOW(missOf(rig, gated, {0.5, -1, 1.5, 0, 6.75, -6.75}), kRounding);
    }

    void expertsHaveBiasesAndClamps() {
        constexpr int kWidth = 5;
        constexpr int kHidden = 7;
        constexpr int kExperts = 3;
        Rig rig(9);
        const Table x = normal(rig, kWidth, 4);
        const Table route{tabulate(9, 4, [](int t, int i) { return i < 2 ? (t + i) % kExperts : 0.01 * i; }), 4};
        const auto biases = [&](int rows) {
            return rig.weight({rows, kExperts}, Format::F32, GraphWeight::Role::Vector);
        };
        const std::array bias{biases(kHidden), biases(kHidden), biases(kWidth)};
        const op::Experts experts{{rig.weight({kWidth, kHidden, kExperts})},
                                  {rig.weight({kWidth, kHidden, kExperts})},
                                  {rig.weight({kHidden, kWidth, kExperts})},
                                  Activation::ClampedSwish,
                                  bias[0],
                                  bias[1],
                                  bias[2]};
        const auto affine = [&](const ScaledMatrix& matrices, WeightId shifts, int columns) {
            return [weights = Table{rig.valuesOf(matrices.weight), columns}, added = rig.valuesOf(shifts)](
                       int row, const std::function<double(int)>& input) {
                return added[row] + sumOver(weights.width, [&](int j) { return weights(row, j) * input(j); });
            };
        };
        const auto gate = affine(experts.gate, bias[0], kWidth);
        const auto up = affine(experts.up, bias[1], kWidth);
        const auto down = affine(experts.down, bias[2], kHidden);
        const Floats expected = tabulate(9, kWidth, [&](int t, int i) {
            const auto input = [&](int j) { return x(t, j); };
            return sumOver(2, [&](int choice) {
                const int expert = static_cast<int>(route(t, choice));
                return route(t, 2 + choice) * down(expert * kWidth + i, [&](int j) {
                           return clampedSwish(gate(expert * kHidden + j, input), up(expert * kHidden + j, input));
                       });
            });
        });
        const Value y = rig.graph.add(experts, {rig.input(x.values), rig.input(route.values)}, kWidth);
        DRAY_VERIFY_BELOW(missOf(rig, y, expected), kRounding);
    }

    // The picture lies across the end of the ring, which has 576 slots.
    void aWindowHasSinksAndMaySeeAPicture() {
        constexpr int kTokens = 700;
        constexpr int kWindow = 33;
        constexpr int kPictureStart = 550;
        constexpr int kPictureEnd = 600;
        for (const bool seesAhead : {false, true}) {
            Rig rig(kTokens);
            const Table q = normal(rig, 6);
            const Table k = normal(rig, 3);
            const Table v = normal(rig, 3);
            const Floats sinks{1, 4};
            const Floats expected = tabulate(kTokens, 6, [&](int t, int i) {
                const int end = seesAhead && t >= kPictureStart && t < kPictureEnd ? kPictureEnd : t + 1;
                const auto share = [&](int s) {
                    if (t - s >= kWindow) return 0.0;
                    return std::exp(0.5 * sumOver(3, [&](int j) { return q(t, i / 3 * 3 + j) * k(s, j); }));
                };
                return sumOver(end, [&](int s) { return share(s) * v(s, i % 3); }) /
                       (sumOver(end, share) + std::exp(sinks[i / 3]));
            });
            const op::Attention attention{rig.cache(rig.input(k.values), 1, kWindow),
                                          rig.cache(rig.input(v.values), 1, kWindow),
                                          2,
                                          {.scale = 0.5F, .window = kWindow, .seesAhead = seesAhead},
                                          rig.vector(sinks)};
            const Value y = rig.graph.add(attention, {rig.input(q.values)}, 6);
            const std::vector<Feed> feeds{
                {0, 500}, {500, 50}, {kPictureStart, 50, 50, true}, {kPictureEnd, 1}, {601, 99}};
            DRAY_VERIFY_BELOW(largestDifference(rig.reference(y, feeds), expected), kRounding);
        }
    }

    void aConvolutionSeesZerosBeforeTheStart() {
        Rig rig(20);
        const Table x = normal(rig, 5);
        const op::Convolve convolve{rig.graph.addState(3, 5), rig.weight({20})};
        const Table taps{rig.valuesOf(convolve.taps), 5};
        const Floats expected = tabulate(20, 5, [&](int t, int i) {
            const double sum =
                sumOver(std::min(t + 1, 4), [&](int back) { return taps(3 - back, i) * x(t - back, i); });
            return sum * sigmoid(sum);
        });
        const Value y = rig.graph.add(convolve, {rig.input(x.values)}, 5);
        DRAY_VERIFY_BELOW(missOf(rig, y, expected), kRounding);
        QVERIFY(rig.reference(y, {{0, 9, 0}, {0, 20}}) == rig.reference(y));
    }

    // Unrolled, the state is a sum over the earlier tokens of their keys times what they wrote, each faded since.
    void theDeltaRuleIsAttentionToWhatWasWritten() {
        constexpr int kTokens = 20;
        constexpr int kKey = 3;
        constexpr int kValue = 5;
        constexpr int kValuesStart = 4 * kKey;
        const Floats rates{-0.1F, -1, -0.5F, -0.01F};
        const Floats timeBiases{0, -1, 1, 2};
        for (const bool inTurns : {false, true}) {
            Rig rig(kTokens);
            const Table x = normal(rig, kValuesStart + 4 * kValue);
            const Table b = normal(rig, 4);
            const Table a = normal(rig, 4);
            const auto product = [&](int t, int first, int s, int second) {
                return sumOver(kKey, [&](int j) { return x(t, first + j) * x(s, second + j); });
            };
            const Floats expected = tabulate(kTokens, 4 * kValue, [&](int last, int i) {
                const int head = i / kValue;
                const int query = kKey * (inTurns ? head % 2 : head / 2);
                const int key = 2 * kKey + query;
                std::vector<double> written;
                const auto recall = [&](int t, int probe) {
                    return sumOver(static_cast<int>(written.size()), [&](int s) {
                        const double time = sumOver(
                            t - s, [&](int r) { return std::log(1 + std::exp(a(t - r, head) + timeBiases[head])); });
                        const double lengths = (product(t, probe, t, probe) + 1e-6) * (product(s, key, s, key) + 1e-6);
                        return std::exp(rates[head] * time) * product(t, probe, s, key) / std::sqrt(lengths) *
                               written[s];
                    });
                };
                written.reserve(last + 1);
                for (int t = 0; t <= last; ++t)
                    written.push_back(sigmoid(b(t, head)) * (x(t, kValuesStart + i) - recall(t, key)));
                return recall(last, query) / std::sqrt(kKey);
            });
            const op::DeltaRule rule{
                rig.graph.addState(4, kKey * kValue), 2, kKey, rig.vector(rates), rig.vector(timeBiases), inTurns};
            const Value y =
                rig.graph.add(rule, {rig.input(x.values), rig.input(b.values), rig.input(a.values)}, 4 * kValue);
            DRAY_VERIFY_BELOW(missOf(rig, y, expected), kRounding);
            QVERIFY(rig.reference(y, {{0, 9, 0}, {0, kTokens}}) == rig.reference(y));
        }
    }
};

QTEST_APPLESS_MAIN(FormulasTest)

}  // namespace formulas_test

#include "formulas_test.moc"
