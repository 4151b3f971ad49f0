// What carries over from one batch to the next, on every fast backend against the reference backend: rings, caches
// that later layers borrow, and recurrent states.

#include "tests/inference/backends/each_device.h"

namespace states_test {

using namespace dray;
using namespace dray::test;

namespace {

// Batches of these sizes, one after another.
std::vector<Feed> inTurn(std::initializer_list<int> counts) {
    std::vector<Feed> feeds;
    int first = 0;
    for (const int count : counts) feeds.push_back({std::exchange(first, first + count), count});
    return feeds;
}

// Its heads always have one shape, so that the tests share pipelines.
Value attentionOf(Rig& rig, const Scoring& scoring, bool hasSinks) {
    constexpr int kHeads = 4;
    constexpr int kShared = 2;
    constexpr int kWidth = 64;
    const auto cache = [&] {
        return rig.cache(rig.input(roundedToHalves(rig.normal(kShared * kWidth))), kShared, scoring.window);
    };
    op::Attention attention{cache(), cache(), kHeads, scoring};
    // From one that takes nothing to one that takes nearly all.
    if (hasSinks) attention.sinks = rig.vector({-200, 0, 4, 12});
    return rig.graph.add(attention, {rig.input(rig.normal(kHeads * kWidth))}, kHeads * kWidth);
}

}  // namespace

class StatesTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data() { addDevices(); }
    void init() { skipUnlessDeviceRuns(); }
    void cleanup() { verifyValidationWasSilent(); }

    // With so many slots, backends share them out in parts, of which only one may count the sink.
    void sinksTakeTheirShare() {
        Rig rig(620);
        const Value y = attentionOf(rig, {.scale = 0.2F}, true);
        DRAY_VERIFY_BELOW(errorOver(rig, y, {{0, 1}, {1, 2}, {3, 70}, {73, 530, 0}, {603, 1}, {604, 3}, {607, 13}}),
                          1e-4);
    }

    // The rings have 576 and 640 slots. Single tokens pass their ends, and a span is as long as they allow.
    void aRingWraps() {
        for (const int window : {64, 100}) {
            Rig rig(1200);
            const Value y = attentionOf(rig, {.scale = 0.2F, .window = window}, window == 100);
            const std::vector<Feed> feeds{{0, 500, 0}, {500, 75, 5}, {575, 1},   {576, 1},  {577, 62, 2},
                                          {639, 3},    {642, 1},     {643, 512}, {1155, 1}, {1156, 44}};
            DRAY_VERIFY_BELOW(errorOver(rig, y, feeds), 1e-4);
        }
    }

    void aPictureSeesAheadOnlyWhereTheScoringSays() {
        for (const auto& [window, seesAhead] : {std::pair{0, true}, {33, true}, {33, false}}) {
            Rig rig(210);
            const Value y = attentionOf(rig, {.scale = 0.2F, .window = window, .seesAhead = seesAhead}, false);
            const std::vector<Feed> feeds{{0, 40}, {40, 150, 150, true}, {190, 1}, {191, 3, 3, true}, {194, 16}};
            DRAY_VERIFY_BELOW(errorOver(rig, y, feeds), 1e-4);
        }
    }

    void layersShareACache_data() {
        QTest::addColumn<int>("head");
        QTest::addColumn<CacheType>("cacheType");
        QTest::addColumn<double>("tolerance");
        // Values reach about 6. The reference keeps them as floats, or else may round one to the next code.
        QTest::newRow("heads of 256") << 256 << CacheType::F16 << 6 * 0x1p-10;
        QTest::newRow("heads of 512") << 512 << CacheType::Q8 << 6.0 / 127;
    }

    // As in Gemma 4: norms lead to the caches, each layer takes a slice of one wide tensor, and the second, which
    // computes only the wanted rows, has no caches of its own.
    void layersShareACache() {
        QFETCH(const int, head);
        QFETCH(const CacheType, cacheType);
        QFETCH(const double, tolerance);
        const int width = 2 * head;
        Rig rig(30);
        rig.cacheType = cacheType;
        Graph& graph = rig.graph;
        const auto normalised = [&](Value x) {
            const op::Norm norm{.weight = rig.weight({head}), .epsilon = 1e-6F, .heads = x.width / head};
            return graph.add(norm, {x}, x.width);
        };
        const Value angles = rig.input(rig.normal(head / 4, 0.7F));
        const auto turned = [&](Value x) {
            return graph.add(op::Rope{x.width / head, Pairing::Half}, {normalised(x), angles}, x.width);
        };
        const Value wide = graph.add(op::Scale{2}, {rig.input(rig.normal(2 * width))}, 2 * width);

        graph.beginLayer();
        const Value keys = rig.input(rig.normal(head, 9));
        const op::Attention attention{rig.cache(turned(keys), 1), rig.cache(normalised(keys), 1), 2, {.scale = 0.03F}};
        const auto layer = [&](Value x, int index) {
            const Value mixed = graph.add(attention, {turned(x)}, width);
            return graph.add(op::Glu{Activation::Sigmoid}, {wide.slice(index * width, width), mixed}, width);
        };
        const Value first = layer(rig.input(rig.normal(width)), 0);
        graph.beginLayer();
        const Value y = graph.add(op::Add{}, {first, layer(first, 1)}, width);
        const std::vector<Feed> feeds{{0, 5, 0}, {5, 9, 1}, {14, 1}, {15, 3, 2}, {18, 7, 5}, {25, 5}};
        DRAY_VERIFY_BELOW(errorOver(rig, y, feeds), tolerance);
    }

    // Batches may be shorter than the history, and a second start finds the first one's state in memory.
    void convolves() {
        for (const auto& [width, taps] : {std::pair{8192, 4}, {131, 4}, {13, 2}, {13, op::Convolve::kMostTaps}}) {
            Rig rig(45);
            const op::Convolve convolve{rig.graph.addState(taps - 1, width), rig.weight({taps * width})};
            const Value y = rig.graph.add(convolve, {rig.input(rig.normal(width + 1)).slice(1, width)}, width);
            std::vector<Feed> feeds = inTurn({1, 1, 2, 21, 1, 9, 3, 7});
            feeds.insert(feeds.end(), {{0, 2}, {2, 1}, {0, 19, 1}, {19, 1}});
            DRAY_VERIFY_BELOW(errorOver(rig, y, feeds), 1e-5);
        }
    }

    void followsTheDeltaRule_data() {
        for (const char* column : {"keyHeads", "heads", "keyWidth", "valueWidth"}) QTest::addColumn<int>(column);
        QTest::addColumn<bool>("keysTakeTurns");
        QTest::newRow("in turns") << 2 << 6 << 128 << 128 << true;
        QTest::newRow("ragged, in runs") << 2 << 4 << 21 << 37 << false;
        QTest::newRow("widest") << 1 << 1 << op::DeltaRule::kWidestHead << 3 << false;
    }

    void followsTheDeltaRule() {
        QFETCH(const int, keyHeads);
        QFETCH(const int, heads);
        QFETCH(const int, keyWidth);
        QFETCH(const int, valueWidth);
        QFETCH(const bool, keysTakeTurns);
        Rig rig(45);
        // From a head that hardly forgets to one that forgets at once, unless its softplus is tiny.
        Floats rates{-0.01F, -50, -1, -0.2F, -16, -0.001F};
        Floats timeBiases{0, -9, 1, -2, -4, 90};
        rates.resize(heads);
        timeBiases.resize(heads);
        const op::DeltaRule rule{rig.graph.addState(heads, keyWidth * valueWidth),
                                 keyHeads,
                                 keyWidth,
                                 rig.vector(rates),
                                 rig.vector(timeBiases),
                                 keysTakeTurns};
        const int width = 2 * keyHeads * keyWidth + heads * valueWidth;
        Floats x = rig.normal(width + 1, 3);
        std::fill_n(&x[size_t{5} * (width + 1)], width + 1, 0.0F);  // a query and a key with no direction
        const Value both = rig.input(rig.normal(2 * heads, 2));
        const Value y = rig.graph.add(
            rule, {rig.input(x).slice(1, width), both.slice(0, heads), both.slice(heads, heads)}, heads * valueWidth);
        std::vector<Feed> feeds = inTurn({1, 1, 2, 21, 1, 8, 3, 8});
        feeds.insert(feeds.end(), {{0, 1}, {1, 2}, {0, 19, 1}, {19, 1}});
        DRAY_VERIFY_BELOW(errorOver(rig, y, feeds), 1e-5);
    }
};

QTEST_APPLESS_MAIN(StatesTest)

}  // namespace states_test

#include "states_test.moc"
