// The operations that read matrices, in every format and on every fast backend, against the reference backend.

#include <set>

#include "tests/inference/backends/vnni_devices.h"

namespace products_test {

using namespace dray;
using namespace dray::test;

namespace {

// The largest error, as a share of what rounding allows. Quantised weights meet activations that are rounded
// to 1/127 of their group's largest; float sums lose a little of each term, and halves 2^-10 of each factor.
double shareOfErrorBound(const Floats& actual, const Floats& expected, const Floats& x, const Floats& weights,
                         int columns, bool quantised, bool halves) {
    const size_t rows = weights.size() / columns;
    Floats slack(x.size());
    for (size_t first = 0; first < x.size(); first += quantised ? 32 : 1) {
        const auto group = std::span(x).subspan(first, quantised ? 32 : 1);
        const float largest = std::abs(std::ranges::max(group, {}, [](float value) { return std::abs(value); }));
        std::fill_n(&slack[first], group.size(), largest * (quantised ? 0.5F / 127 + 1e-5F : halves ? 0x1p-9F : 2e-6F));
    }
    double worst = largestDifference(actual, expected) < INFINITY ? 0 : INFINITY;
    for (size_t at = 0; at < expected.size(); ++at) {
        double bound = 1e-6;
        const float* row = &weights[at % rows * columns];
        const float* allowed = &slack[at / rows * columns];
        for (int i = 0; i < columns; ++i) bound += std::abs(row[i]) * allowed[i];
        worst = std::max(worst, std::abs(actual[at] - expected[at]) / bound);
    }
    return worst;
}

// Whole numbers with a 127 in every group survive quantisation, so any error is the kernel's own.
Floats exactlyQuantisable(Floats values) {
    for (size_t i = 0; i < values.size(); ++i) {
        values[i] = i % 32 == i / 32 % 32 ? 127 : std::clamp(std::round(values[i] * 80), -127.0F, 127.0F);
    }
    return values;
}

bool quantisesActivations(const FormatInfo& info) { return info.blockValues > 1 && info.format != Format::F8_BLOCK; }

// Every format, or where that takes too long, these if there are any. The tests differ in theirs.
std::vector<FormatInfo> formatsOr(const std::set<Format>& few) {
    std::vector<FormatInfo> formats;
    std::ranges::copy_if(allFormats(), std::back_inserter(formats), [&](const FormatInfo& info) {
        return info.decodeBlock != nullptr && (triesEveryCase() || few.empty() || few.contains(info.format));
    });
    return formats;
}

}  // namespace

class ProductsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data() {
        addDevices();
        addVnniDevices();
    }
    void init() { skipUnlessDeviceRuns(); }
    void cleanup() { verifyValidationWasSilent(); }

    void gathersRows() {
        for (const FormatInfo& info : formatsOr({Format::F16, Format::Q3_K, Format::IQ2_XXS})) {
            Rig rig(19);
            const int width = 3 * info.blockValues;
            const Value rows = rig.graph.add(op::GatherRows{rig.weight({width, 19}, info.format)}, {}, width);
            QVERIFY2(errorOf(rig, rows, {19}) == 0, info.name);
        }
    }

    void multipliesWithOutliers() {
        QFETCH_GLOBAL(const Device, device);
        for (const FormatInfo& info : formatsOr({Format::BF16, Format::Q5_1, Format::IQ3_XXS})) {
            constexpr int kRows = 43;
            const int columns = info.blockValues == 1 ? 77 : 3 * info.blockValues;
            Rig rig(39);
            Floats x = rig.normal(columns);
            for (size_t i = 5; i < x.size(); i += 301) x[i] *= 1e6F;  // beyond F16, as in DeepSeek
            std::fill_n(&x[columns], columns, 0.0F);
            const WeightId weight = rig.weight({columns, kRows}, info.format);
            const Value y = rig.graph.add(op::Matmul{{weight}, rig.weight({kRows})}, {rig.input(x)}, kRows);
            const Floats expected = rig.reference(y);
            for (const int batch : {1, 2, 8, 39}) {
                const double share =
                    shareOfErrorBound(rig.run(y, device, batch), expected, x, rig.valuesOf(weight), columns,
                                      quantisesActivations(info), roundsToHalves(info.format, batch));
                QVERIFY2(share <= 1, qPrintable(QString("%1, batch %2: %3").arg(info.name).arg(batch).arg(share)));
            }
        }
    }

    // All variants unpack a format with the same code, so the plainer ones take one of each kind.
    void multipliesIntegersExactly() {
        QFETCH_GLOBAL(const Device, device);
        std::set<Format> few;
        if (device.name == "plain" || device.name == "subgroups")
            few = {Format::F16, Format::Q2_K, Format::IQ1_S, Format::NVFP4};
        for (const FormatInfo& info : formatsOr(few)) {
            Rig rig(5);
            const Value x = rig.input(exactlyQuantisable(rig.normal(512)));
            const Value y = rig.graph.add(op::Matmul{{rig.weight({512, 300}, info.format)}}, {x}, 300);
            // The results are about 2,000, so this is a few roundings of floats, or of halves.
            QVERIFY2(errorOf(rig, y, {1}) < 0.01, info.name);
            QVERIFY2(errorOf(rig, y, {5}) < (roundsToHalves(info.format) ? 10 : 0.01), info.name);
        }
    }

    void multipliesFloatsInSeveralBlocksOfTokensAndColumns() {
        Rig rig(197);
        const Value x = rig.input(rig.normal(401));
        const Value y = rig.graph.add(op::Matmul{{rig.weight({401, 43}, Format::F32)}, rig.weight({43})}, {x}, 43);
        QVERIFY(errorOf(rig, y, {197}) < 0.01);
    }

    void multipliesLongRowsInTurns() {
        for (const FormatInfo& info : formatsOr({Format::F8_BLOCK, Format::Q5_K, Format::MXFP4})) {
            Rig rig(1);
            const int columns = 5376 + std::max(info.blockValues, 32);
            const Value x = rig.input(exactlyQuantisable(rig.normal(columns)));
            const Value y = rig.graph.add(op::Matmul{{rig.weight({columns, 51}, info.format)}}, {x}, 51);
            // The results are about 6,000, and one wrong group would be off by hundreds.
            QVERIFY2(errorOf(rig, y, {1}) < 0.1, info.name);
        }
    }

    void sumsOfTheLargestCodesDoNotOverflow() {
        for (const FormatInfo& info : formatsOr({Format::Q8_0, Format::Q6_K, Format::IQ4_XS})) {
            if (!quantisesActivations(info)) continue;
            // Bytes of one value give the extreme codes; where that spoils a scale, the case is left out.
            for (const int byte : {0xFF, 0x80, 0x77, 0x00}) {
                std::string block(info.blockBytes, static_cast<char>(byte));
                for (const int scaleAt : {1, 3, info.blockBytes - 1}) block[scaleAt] = 0x2C;
                Floats weights(info.blockValues);
                decode(info.format, reinterpret_cast<const std::byte*>(block.data()), weights);
                const double size = largestDifference(weights, Floats(weights.size()));
                if (!std::isfinite(size)) continue;
                Rig rig(2);
                Floats x(info.blockValues, 127);
                x.resize(2 * x.size(), -127);
                const WeightId weight = rig.weight({"w", {info.blockValues, 1}, info.format, block});
                const Value y = rig.graph.add(op::Matmul{{weight}}, {rig.input(x)}, 1);
                QVERIFY2(errorOf(rig, y, {1, 2}) <= 1e-5 * 127 * size * info.blockValues, info.name);
            }
        }
    }

    void productsOfOneInputMayDifferInFormat() {
        Rig rig(7);
        const Value x = rig.input(exactlyQuantisable(rig.normal(512))).slice(256, 256);
        const Value a = rig.graph.add(op::Matmul{{rig.weight({256, 50}, Format::Q4_K)}}, {x}, 50);
        const Value b = rig.graph.add(op::Matmul{{rig.weight({256, 50}, Format::BF16), rig.weight({1})}}, {x}, 50);
        DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(op::Add{}, {a, b}, 50), {1, 7}),
                          roundsToHalves(Format::BF16) ? 10 : 0.01);
    }

    // Three kinds of code book at once, a gate between two more, and a scaling and two additions after a product.
    void chainsOfProductsMayBeFused() {
        Rig rig(9);
        const Value x = rig.graph.add(op::Norm{rig.weight({256}), 1e-5F}, {rig.input(rig.normal(256))}, 256);
        const auto times = [&](Value input, Format format, int rows, bool biased = false) {
            const op::Matmul matmul{{rig.weight({input.width, rows}, format), rig.weight({1})},
                                    biased ? std::optional(rig.weight({rows})) : std::nullopt};
            return rig.graph.add(matmul, {input}, rows);
        };
        const Value a = times(x, Format::IQ2_S, 70, true);
        const Value b = times(x, Format::IQ4_XS, 20);
        const Value c = times(x, Format::IQ1_M, 50, true);
        const Value joined = rig.graph.add(op::Concat{}, {b, c}, 70);
        const Value gate = times(x, Format::IQ3_S, 96);
        const Value hidden = rig.graph.add(op::Glu{Activation::Silu}, {gate, times(x, Format::IQ2_XS, 96, true)}, 96);
        const Value scaled = rig.graph.add(op::Scale{0.02F}, {times(hidden, Format::Q8_0, 70, true)}, 70);
        const Value sum = rig.graph.add(op::Add{}, {rig.graph.add(op::Add{}, {joined, scaled}, 70), a}, 70);
        const Value y = rig.graph.add(op::Concat{}, {sum, a}, 140);
        const Floats expected = rig.reference(y);
        // Two roundings to 8 bits, of values whose largest is some five times their usual size.
        DRAY_VERIFY_BELOW(errorOf(rig, y, {1, 3, 9}), 0.02 * largestDifference(expected, Floats(expected.size())));
    }

    // As a shared expert is weighted: the product of one row must not be taken for half of a fused gate.
    void aProductOfOneRowMayGateAnother() {
        Rig rig(5);
        const Value x = rig.input(rig.normal(50, 0.2F));
        const Value gate = rig.graph.add(op::Matmul{{rig.weight({50, 1})}}, {x}, 1);
        const Value up = rig.graph.add(op::Matmul{{rig.weight({50, 32})}}, {x}, 32);
        DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(op::Glu{Activation::Sigmoid}, {gate, up}, 32), {1, 5}), 1e-5);
    }

    void headsMayBeNormalisedAndGatedForAProduct() {
        Rig rig(5);
        const op::Norm norm{.weight = rig.weight({128}), .epsilon = 1e-6F, .heads = 4};
        const Value up = rig.graph.add(norm, {rig.input(rig.normal(512))}, 512);
        const Value x = rig.graph.add(op::Glu{Activation::Silu}, {rig.input(rig.normal(512)), up}, 512);
        const Value y = rig.graph.add(op::Matmul{{rig.weight({512, 300}, Format::Q8_0)}}, {x}, 300);
        const Floats expected = rig.reference(y);
        DRAY_VERIFY_BELOW(errorOf(rig, y, {1, 5}), 0.02 * largestDifference(expected, Floats(expected.size())));
    }

    void aNanIsNotLostInQuantising() {
        QFETCH_GLOBAL(const Device, device);
        Rig rig(1);
        Floats x = rig.normal(64);
        x[37] = NAN;
        const Value y = rig.graph.add(op::Matmul{{rig.weight({64, 1}, Format::Q8_0)}}, {rig.input(x)}, 1);
        QVERIFY(std::isnan(rig.run(y, device, 1)[0]));
    }

    void splitsWeightsLargerThanABuffer() {
        QFETCH_GLOBAL(const Device, device);
        if (device.name == "cpu" || device.name == "cuda") QSKIP("Only Vulkan's buffers have a limit.");
        const Device limited = softwareDevice("largest-buffer=1M,kernels=" + QByteArray::fromStdString(device.name));
        Rig rig(20);
        const auto large = [&](const std::vector<int64_t>& shape) { return rig.weight(shape, Format::F32); };
        // A piece holds 16 of these rows, so the tokens reach into the second.
        const Value gathered = rig.graph.add(op::GatherRows{large({8200, 40})}, {}, 8200);
        const Value x = rig.graph.add(op::Add{},
                                      {rig.graph.add(op::Matmul{{large({8200, 50})}, rig.weight({50})}, {gathered}, 50),
                                       rig.input(rig.normal(50))},
                                      50);
        const Value choices = rig.graph.add(op::Route{.used = 2}, {rig.input(rig.normal(30))}, 4);
        const op::Experts experts{
            {large({50, 200, 30})}, {large({50, 200, 30})}, {large({200, 50, 30})}, Activation::Silu};
        const Value y = rig.graph.add(experts, {x, choices}, 50);
        const Floats expected = rig.reference(y);
        for (const int batch : {1, 5}) {
            DRAY_VERIFY_BELOW(largestDifference(rig.run(y, limited, batch), expected),
                              1e-5 * largestDifference(expected, Floats(expected.size())));
        }
    }

    void mixesExperts_data() {
        QTest::addColumn<Format>("gate");
        QTest::addColumn<Format>("rest");
        QTest::addColumn<int>("width");
        QTest::addColumn<int>("hidden");
        QTest::addColumn<double>("share");  // of the largest result
        QTest::addColumn<bool>("biased");   // and clamped, as in gpt-oss
        QTest::newRow("floats") << Format::F32 << Format::BF16 << 21 << 299 << 1e-5 << true;
        QTest::newRow("quantised") << Format::MXFP4 << Format::Q8_0 << 64 << 96 << 0.02 << true;
        QTest::newRow("mixed") << Format::F16 << Format::Q5_0 << 32 << 64 << 0.02 << false;
    }

    void mixesExperts() {
        QFETCH_GLOBAL(const Device, device);
        QFETCH(const Format, gate);
        QFETCH(const Format, rest);
        QFETCH(const int, width);
        QFETCH(const int, hidden);
        QFETCH(const double, share);
        QFETCH(const bool, biased);
        constexpr int kExperts = 6;
        Rig rig(100);
        const op::Route route{.used = 3, .score = op::Route::Score::Sigmoid, .bias = rig.weight({kExperts})};
        const Value choices = rig.graph.add(route, {rig.input(rig.normal(kExperts, 3))}, 2 * route.used);
        const auto biases = [&](int rows) {
            return biased ? std::optional(rig.weight({rows, kExperts}, Format::F32, GraphWeight::Role::Vector))
                          : std::nullopt;
        };
        const op::Experts experts{{rig.weight({width, hidden, kExperts}, gate)},
                                  {rig.weight({width, hidden, kExperts}, rest), rig.weight({kExperts})},
                                  {rig.weight({hidden, width, kExperts}, rest), rig.weight({kExperts})},
                                  biased ? Activation::ClampedSwish : Activation::Silu,
                                  biases(hidden),
                                  biases(hidden),
                                  biases(width)};
        const Value y = rig.graph.add(experts, {rig.input(rig.normal(width, 0.3F)), choices}, width);
        const Floats alone = rig.run(y, {device.name, device.instructionSet, 1, device.make, device.mostRows}, 100);
        DRAY_VERIFY_BELOW(errorOf(rig, y, {1, 2, 7, 100}), std::max(share, roundsToHalves(rest) ? 0.004 : 0) *
                                                               largestDifference(alone, Floats(alone.size())));
        QVERIFY(rig.run(y, {device.name, device.instructionSet, 5, device.make, device.mostRows}, 100) == alone);
    }
};

QTEST_APPLESS_MAIN(ProductsTest)

}  // namespace products_test

#include "products_test.moc"
