// Every operation of every fast backend, against the reference backend: on the CPU, or with DRAY_TEST_VULKAN on
// lavapipe.

#include <set>

#include "inference/quant/half.h"
#include "tests/inference/backends/software_devices.h"

using namespace dray;
using namespace dray::test;

namespace {

// The largest error, as a share of what rounding allows. Quantised weights meet activations that are rounded
// to 1/127 of their group's largest; float sums lose a little of each term.
double shareOfErrorBound(const Floats& actual, const Floats& expected, const Floats& x, const Floats& weights,
                         int columns, bool quantised) {
    const size_t rows = weights.size() / columns;
    Floats slack(x.size());
    for (size_t first = 0; first < x.size(); first += quantised ? 32 : 1) {
        const auto group = std::span(x).subspan(first, quantised ? 32 : 1);
        const float largest = std::abs(std::ranges::max(group, {}, [](float value) { return std::abs(value); }));
        std::fill_n(&slack[first], group.size(), largest * (quantised ? 0.5F / 127 + 1e-5F : 2e-6F));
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

Floats roundedToHalves(Floats values) {
    for (float& value : values) value = halfToFloat(floatToHalf(value));
    return values;
}

bool quantisesActivations(const FormatInfo& info) { return info.blockValues > 1 && info.format != Format::F8_BLOCK; }

std::vector<FormatInfo> runnableFormats() {
    std::vector<FormatInfo> formats;
    std::ranges::copy_if(allFormats(), std::back_inserter(formats),
                         [](const FormatInfo& info) { return info.decodeBlock != nullptr; });
    return formats;
}

}  // namespace

class OperationsTest : public QObject {
    Q_OBJECT

    static double errorOf(const Rig& rig, Value output, const std::vector<int>& batches) {
        QFETCH_GLOBAL(const Device, device);
        const Floats expected = rig.reference(output);
        double worst = 0;
        for (const int batch : batches)
            worst = std::max(worst, largestDifference(rig.run(output, device, batch), expected));
        return worst;
    }

private slots:
    void initTestCase_data() {
        QTest::addColumn<Device>("device");
        if (qEnvironmentVariableIsSet("DRAY_TEST_VULKAN")) {
            DRAY_REQUIRE_SOFTWARE_GPU();
            return addSoftwareDevices(qgetenv("DRAY_TEST_VULKAN"));
        }
        QTest::newRow("portable") << Device{"cpu", InstructionSet::Portable, 1};
        QTest::newRow("avx2") << Device{"cpu", InstructionSet::Avx2, 3};
    }

    void init() {
        QFETCH_GLOBAL(const Device, device);
        if (device.instructionSet > probeMachine().instructionSet) QSKIP("This processor lacks the instruction set.");
    }

    void cleanup() { QCOMPARE(vulkan::counters().validationMessages.exchange(0), 0); }

    void gathersRows() {
        for (const FormatInfo& info : runnableFormats()) {
            Rig rig(19);
            const int width = 3 * info.blockValues;
            const Value rows = rig.graph.add(op::GatherRows{rig.weight({width, 19}, info.format)}, {}, width);
            QVERIFY2(errorOf(rig, rows, {19}) == 0, info.name);
        }
    }

    void multipliesWithOutliers() {
        QFETCH_GLOBAL(const Device, device);
        for (const FormatInfo& info : runnableFormats()) {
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
                const double share = shareOfErrorBound(rig.run(y, device, batch), expected, x, rig.valuesOf(weight),
                                                       columns, quantisesActivations(info));
                QVERIFY2(share <= 1, qPrintable(QString("%1, batch %2: %3").arg(info.name).arg(batch).arg(share)));
            }
        }
    }

    void multipliesIntegersExactly() {
        for (const FormatInfo& info : runnableFormats()) {
            Rig rig(5);
            const Value x = rig.input(exactlyQuantisable(rig.normal(512)));
            const Value y = rig.graph.add(op::Matmul{{rig.weight({512, 300}, info.format)}}, {x}, 300);
            // The results are about 2,000, so this is a few float roundings.
            QVERIFY2(errorOf(rig, y, {1, 5}) < 0.01, info.name);
        }
    }

    void multipliesLongRowsInTurns() {
        for (const FormatInfo& info : runnableFormats()) {
            Rig rig(1);
            const int columns = 5376 + std::max(info.blockValues, 32);
            const Value x = rig.input(exactlyQuantisable(rig.normal(columns)));
            const Value y = rig.graph.add(op::Matmul{{rig.weight({columns, 51}, info.format)}}, {x}, 51);
            // The results are about 6,000, and one wrong group would be off by hundreds.
            QVERIFY2(errorOf(rig, y, {1}) < 0.1, info.name);
        }
    }

    void sumsOfTheLargestCodesDoNotOverflow() {
        for (const FormatInfo& info : runnableFormats()) {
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
        DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(op::Add{}, {a, b}, 50), {1, 7}), 0.01);
    }

    void aNanIsNotLostInQuantising() {
        QFETCH_GLOBAL(const Device, device);
        Rig rig(1);
        Floats x = rig.normal(64);
        x[37] = NAN;
        const Value y = rig.graph.add(op::Matmul{{rig.weight({64, 1}, Format::Q8_0)}}, {rig.input(x)}, 1);
        QVERIFY(std::isnan(rig.run(y, device, 1)[0]));
    }

    void normalisesAddsAndGates() {
        for (const int width : {1, 13, 4100}) {
            Rig rig(9);
            const Value x = rig.input(rig.normal(width + 3, 1e4F)).slice(3, width);
            const Value norm = rig.graph.add(op::Norm{rig.weight({width}), 1e7F}, {x}, width);
            const Value sum = rig.graph.add(op::Add{}, {norm, rig.input(rig.normal(width))}, width);
            DRAY_VERIFY_BELOW(errorOf(rig, sum, {9}), 1e-5);
            for (const Activation activation : {Activation::Silu, Activation::GeluErf, Activation::GeluTanh}) {
                const Value gate = rig.input(rig.normal(width, 30));
                const Value up = rig.input(rig.normal(width, 0.2F));
                DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(op::Glu{activation}, {gate, up}, width), {9}), 2e-5);
            }
            const Value joined = rig.graph.add(op::Concat{}, {x, sum}, 2 * width);
            DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(op::Scale{1e-3F}, {joined}, 2 * width), {9}), 1e-5);
            DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(op::Scale{3e-3F, 30}, {joined}, 2 * width), {9}), 2e-5);
        }
    }

    void rotates() {
        for (const Pairing pairing : {Pairing::Adjacent, Pairing::Half}) {
            for (const auto& [head, turned] : {std::pair{64, 64}, {22, 22}, {40, 10}}) {
                Rig rig(5);
                const Value x = rig.input(rig.normal(3 * head + 1)).slice(1, 3 * head);
                const Value y = rig.graph.add(op::Rope{3, pairing, (head - turned) / 2},
                                              {x, rig.input(rig.normal(turned))}, x.width);
                DRAY_VERIFY_BELOW(errorOf(rig, y, {5}), 2e-6);
            }
        }
    }

    void attends_data() {
        for (const char* column : {"tokens", "heads", "shared", "keyWidth", "valueWidth", "window"}) {
            QTest::addColumn<int>(column);
        }
        QTest::addColumn<CacheType>("cacheType");
        QTest::newRow("grouped") << 70 << 6 << 2 << 64 << 64 << 0 << CacheType::F16;
        QTest::newRow("odd widths") << 37 << 3 << 3 << 21 << 75 << 0 << CacheType::F16;
        QTest::newRow("many heads") << 9 << 70 << 1 << 16 << 8 << 0 << CacheType::F16;
        QTest::newRow("window") << 150 << 2 << 1 << 16 << 16 << 33 << CacheType::F16;
        QTest::newRow("slots in parts") << 800 << 1 << 1 << 8 << 8 << 0 << CacheType::F16;
        QTest::newRow("quantised") << 70 << 4 << 2 << 64 << 32 << 0 << CacheType::Q8;
    }

    void attends() {
        QFETCH(const int, tokens);
        QFETCH(const int, heads);
        QFETCH(const int, shared);
        QFETCH(const int, keyWidth);
        QFETCH(const int, valueWidth);
        QFETCH(const int, window);
        QFETCH(const CacheType, cacheType);
        Rig rig(tokens);
        rig.cacheType = cacheType;
        Floats queries = rig.normal(heads * keyWidth);
        for (size_t i = 0; i < queries.size(); i += 997) queries[i] *= 300;
        const op::Attention attention{rig.cache(rig.input(roundedToHalves(rig.normal(shared * keyWidth))), shared),
                                      rig.cache(rig.input(roundedToHalves(rig.normal(shared * valueWidth))), shared),
                                      heads,
                                      {.scale = 0.3F, .window = window}};
        const Value y = rig.graph.add(attention, {rig.input(queries)}, heads * valueWidth);
        DRAY_VERIFY_BELOW(errorOf(rig, y, {1, 2, 11, 256}), 1e-4);

        op::Attention capped = attention;
        capped.scoring.cap = 3;
        const Value z = rig.graph.add(capped, {rig.input(queries), rig.input(rig.normal(1))}, y.width);
        DRAY_VERIFY_BELOW(errorOf(rig, z, {1, 256}), 1e-4);
    }

    void attendsLatently_data() {
        QTest::addColumn<Format>("format");
        QTest::addColumn<int>("tokens");
        QTest::addColumn<int>("heads");
        QTest::addColumn<int>("plain");
        QTest::addColumn<double>("tolerance");
        QTest::newRow("floats") << Format::F32 << 70 << 10 << 13 << 1e-4;
        QTest::newRow("slots in chunks") << Format::F16 << 700 << 1 << 8 << 1e-4;
        // Three roundings to 8 bits, in results of up to about 15.
        QTest::newRow("quantised") << Format::Q4_0 << 70 << 3 << 32 << 0.3;
    }

    // Small batches are absorbed, and large ones expanded.
    void attendsLatently() {
        QFETCH(const Format, format);
        QFETCH(const int, tokens);
        QFETCH(const int, heads);
        QFETCH(const int, plain);
        QFETCH(const double, tolerance);
        constexpr int kRank = 64;
        constexpr int kTurned = 32;
        constexpr int kValue = 19;
        for (const bool transposed : {false, true}) {
            Rig rig(tokens);
            rig.cacheType = transposed ? CacheType::Q8 : CacheType::F16;
            const op::LatentAttention attention{
                .cache = rig.cache(rig.input(roundedToHalves(rig.normal(kRank + kTurned, 0.5F))), 1),
                .keys = rig.weight({transposed ? plain : kRank, transposed ? kRank : plain, heads}, format,
                                   GraphWeight::Role::TwoWayMatrix),
                .keysTransposed = transposed,
                .values = rig.weight({kRank, kValue, heads}, format),
                .heads = heads,
                .scoring = {.scale = 0.08F}};
            const Value y =
                rig.graph.add(attention, {rig.input(rig.normal(heads * (plain + kTurned)))}, heads * kValue);
            DRAY_VERIFY_BELOW(errorOf(rig, y, {1, 15, 40, 230}), tolerance);
        }
    }

    void mixesExperts_data() {
        QTest::addColumn<Format>("gate");
        QTest::addColumn<Format>("rest");
        QTest::addColumn<int>("width");
        QTest::addColumn<int>("hidden");
        QTest::addColumn<double>("share");  // of the largest result
        QTest::newRow("floats") << Format::F32 << Format::BF16 << 21 << 299 << 1e-5;
        QTest::newRow("quantised") << Format::Q4_0 << Format::Q8_0 << 64 << 96 << 0.02;
        QTest::newRow("mixed") << Format::F16 << Format::Q5_0 << 32 << 64 << 0.02;
    }

    void mixesExperts() {
        QFETCH_GLOBAL(const Device, device);
        QFETCH(const Format, gate);
        QFETCH(const Format, rest);
        QFETCH(const int, width);
        QFETCH(const int, hidden);
        QFETCH(const double, share);
        constexpr int kExperts = 6;
        Rig rig(100);
        const op::Route route{.used = 3, .score = op::Route::Score::Sigmoid, .bias = rig.weight({kExperts})};
        const Value choices = rig.graph.add(route, {rig.input(rig.normal(kExperts, 3))}, 2 * route.used);
        const op::Experts experts{{rig.weight({width, hidden, kExperts}, gate)},
                                  {rig.weight({width, hidden, kExperts}, rest), rig.weight({kExperts})},
                                  {rig.weight({hidden, width, kExperts}, rest), rig.weight({kExperts})},
                                  Activation::Silu};
        const Value y = rig.graph.add(experts, {rig.input(rig.normal(width, 0.3F)), choices}, width);
        const Floats alone = rig.run(y, {device.name, device.instructionSet, 1, device.make}, 100);
        DRAY_VERIFY_BELOW(errorOf(rig, y, {1, 7, 100}), share * largestDifference(alone, Floats(alone.size())));
        QVERIFY(rig.run(y, {device.name, device.instructionSet, 5, device.make}, 100) == alone);
    }

    void routesToRealExpertsWhateverTheLogits() {
        QFETCH_GLOBAL(const Device, device);
        Rig rig(1);
        const Value logits = rig.input({NAN, INFINITY, 1, NAN, -INFINITY, NAN, 2, NAN});
        const Floats route =
            rig.run(rig.graph.add(op::Route{.used = 3, .groups = 4, .groupsUsed = 2}, {logits}, 6), device, 1);
        const std::set<float> chosen(route.begin(), route.begin() + 3);
        QCOMPARE(chosen.size(), 3);
        QVERIFY(*chosen.begin() >= 0 && *chosen.rbegin() < 8);
    }
};

QTEST_APPLESS_MAIN(OperationsTest)
#include "operations_test.moc"
