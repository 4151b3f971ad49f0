// Every operation of every fast backend, against the reference backend: on the CPU, or with DRAY_TEST_VULKAN on
// lavapipe.

#include <set>

#include "tests/inference/backends/each_device.h"

namespace operations_test {

using namespace dray;
using namespace dray::test;

constexpr std::array kActivations{Activation::Silu, Activation::GeluErf, Activation::GeluTanh, Activation::Sigmoid,
                                  Activation::ClampedSwish};

class OperationsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data() { addDevices(); }
    void init() { skipUnlessDeviceRuns(); }
    void cleanup() { verifyValidationWasSilent(); }

    void normalisesAddsAndGates() {
        for (const int width : {1, 13, 4100}) {
            Rig rig(9);
            const Value x = rig.input(rig.normal(width + 3, 1e4F)).slice(3, width);
            const Value norm = rig.graph.add(op::Norm{rig.weight({width}), 1e7F}, {x}, width);
            const Value sum = rig.graph.add(op::Add{}, {norm, rig.input(rig.normal(width))}, width);
            DRAY_VERIFY_BELOW(errorOf(rig, sum, {9}), 1e-5);
            for (const Activation activation : kActivations) {
                if (width != 13 && activation != Activation::Silu && !triesEveryCase()) continue;
                const Value gate = rig.input(rig.normal(width, 30));
                const Value up = rig.input(rig.normal(width, 0.2F));
                DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(op::Glu{activation}, {gate, up}, width), {9}), 2e-5);
            }
            const Value joined = rig.graph.add(op::Concat{}, {x, sum}, 2 * width);
            DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(op::Scale{1e-3F}, {joined}, 2 * width), {9}), 1e-5);
            DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(op::Scale{3e-3F, 30}, {joined}, 2 * width), {9}), 2e-5);
        }
    }

    // The rows' mean is far larger than their spread, which a variance from the mean square would lose.
    void normalisesLayersAndActivates() {
        for (const int width : {13, 1152}) {
            Rig rig(9);
            Floats values = rig.normal(width);
            for (float& value : values) value += 100;
            const op::Norm norm{rig.weight({width}), 1e-5F, true, rig.weight({width})};
            DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(norm, {rig.input(values)}, width), {9}), 2e-4);
            for (const Activation activation : {Activation::GeluErf, Activation::GeluTanh, Activation::Sigmoid}) {
                if (width != 13 && activation != Activation::GeluTanh && !triesEveryCase()) continue;
                const Value x = rig.input(rig.normal(width, 5));
                DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(op::Activate{activation}, {x}, width), {9}), 2e-5);
            }
        }
    }

    void gatesByOneNumber() {
        for (const int width : {13, 300}) {
            Rig rig(9);
            for (const Activation activation : kActivations) {
                const Value gate = rig.input(rig.normal(3, 5)).slice(1, 1);
                const Value up = rig.input(rig.normal(width + 1, 5)).slice(1, width);
                Value y =
                    rig.graph.add(op::Scale{0.1F}, {rig.graph.add(op::Glu{activation}, {gate, up}, width)}, width);
                for (int addend = 0; addend < 3; ++addend)
                    y = rig.graph.add(op::Add{}, {rig.input(rig.normal(width)), y}, width);
                DRAY_VERIFY_BELOW(errorOf(rig, y, {1, 9}), 2e-5);
            }
        }
    }

    void clampsBothHalvesOfAGate() {
        Rig rig(9);
        const std::vector both{rig.input(rig.normal(45, 8)), rig.input(rig.normal(45, 8))};
        DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(op::Glu{Activation::ClampedSwish}, both, 45), {9}), 2e-5);
    }

    void adjusts() {
        for (const int width : {1, 13, 300}) {
            Rig rig(5);
            const Value x = rig.input(rig.normal(width + 1, 2)).slice(1, width);
            const auto wide = [&] { return rig.weight({width}); };
            for (const op::Adjust& adjust :
                 {op::Adjust{wide(), wide(), rig.vector({-1}), rig.vector({2})}, op::Adjust{.factor = rig.vector({3})},
                  op::Adjust{.bias = rig.vector({3}), .most = wide()}, op::Adjust{.least = wide()}}) {
                DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(adjust, {x}, width), {1, 5}), 2e-6);
            }
        }
    }

    void normalisesHeads() {
        for (const auto& [heads, head] : {std::pair{19, 5}, {3, 64}, {2, 300}}) {
            Rig rig(5);
            const int width = heads * head;
            const Value x = rig.input(rig.normal(width + 1, 30)).slice(1, width);
            op::Norm norm{.weight = rig.weight({head}), .epsilon = 100, .centres = head == 5, .heads = heads};
            if (norm.centres) norm.bias = rig.weight({head});
            DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(norm, {x}, width), {1, 5}), 1e-5);

            // The gate is made between the norm and its use.
            const Value up = rig.graph.add(norm, {x}, width);
            const Value gate = rig.graph.add(op::Scale{0.05F}, {x}, width);
            DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(op::Glu{Activation::Silu}, {gate, up}, width), {1, 5}), 2e-5);
        }
    }

    // A backend may do both in one step, but only where they agree on the heads.
    void normalisesHeadsAndRotates() {
        for (const auto& [head, normHeads] : {std::pair{22, 3}, {300, 3}, {22, 1}}) {
            Rig rig(5);
            const Value x = rig.input(rig.normal(3 * head + 1, 30)).slice(1, 3 * head);
            const op::Norm norm{.weight = rig.weight({x.width / normHeads}), .epsilon = 100, .heads = normHeads};
            const Value y = rig.graph.add(op::Rope{3, Pairing::Half, 2},
                                          {rig.graph.add(norm, {x}, x.width), rig.input(rig.normal(10))}, x.width);
            DRAY_VERIFY_BELOW(errorOf(rig, y, {1, 5}), 1e-5);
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
        QTest::newRow("wide heads") << 5 << 2 << 2 << 1200 << 520 << 0 << CacheType::F16;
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

    void manyThreadsShareOneTokensAttention() {
        QFETCH_GLOBAL(Device, device);
        if (device.name != "cpu") QSKIP("Only the CPU has threads.");
        device.threads = 32;
        Rig rig(300);
        const CacheId cache = rig.cache(rig.input(roundedToHalves(rig.normal(16))), 1);
        const Value y =
            rig.graph.add(op::Attention{cache, cache, 70, {.scale = 0.3F}}, {rig.input(rig.normal(70 * 16))}, 70 * 16);
        const std::vector<Feed> feeds{{0, 1}, {1, 255, 1}, {256, 42, 1}, {298, 1}, {299, 1}};
        DRAY_VERIFY_BELOW(largestDifference(rig.follow(y, device, feeds), rig.reference(y, feeds)), 1e-4);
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
            if (transposed != (format == Format::Q4_0) && !triesEveryCase()) continue;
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
            // The matrix units take the queries, both matrices and the mixed cache as halves.
            DRAY_VERIFY_BELOW(errorOf(rig, y, {1, 15, 40, 230}),
                              std::max(tolerance, roundsToHalves(format) ? 0.02 : 0));
        }
    }

    // As DeepSeek fills its cache, and with a rotation that something else reads too.
    void cachesWhatIsTurnedAndJoined() {
        for (const CacheType cacheType : {CacheType::F16, CacheType::Q8}) {
            Rig rig(5);
            rig.cacheType = cacheType;
            // Quarter turns keep the values exact in any cache.
            Floats quarterTurns(size_t{5} * 32);
            for (size_t i = 0; i < quarterTurns.size(); ++i) quarterTurns[i] = (i / 16 + i) % 2 == 0 ? 1 : 0;
            const Value angles = rig.input(quarterTurns);
            const auto turn = [&](Value x, int heads) {
                return rig.graph.add(op::Rope{heads, Pairing::Half}, {x, angles}, x.width);
            };
            const Value x = rig.input(roundedToHalves(rig.normal(96)));
            const CacheId keys =
                rig.cache(rig.graph.add(op::Concat{}, {x.slice(0, 64), turn(x.slice(64, 32), 1)}, 96), 1);
            const Value turned = turn(turn(x, 3), 1);
            const op::Attention attention{keys, rig.cache(turned, 1), 1, {.scale = 0.2F}};
            DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(attention, {turned}, 96), {1, 5}), 1e-4);
        }
    }

    void routes() {
        for (const int experts : {8, 384}) {
            Rig rig(20);
            const Value logits = rig.input(rig.normal(experts, 2));
            for (const op::Route& route :
                 {op::Route{.used = 2, .cap = 3, .renormalise = true},
                  op::Route{.used = 3, .groups = 4, .groupsUsed = 2, .scale = 16},
                  op::Route{4, op::Route::Score::Sigmoid, 0, rig.weight({experts}), 4, 3, true, 2.5F}}) {
                DRAY_VERIFY_BELOW(errorOf(rig, rig.graph.add(route, {logits}, 2 * route.used), {20}), 1e-5);
            }
        }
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

}  // namespace operations_test

#include "operations_test.moc"
