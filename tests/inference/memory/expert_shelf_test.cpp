#include "inference/memory/expert_shelf.h"

#include <map>

#include "inference/backends/host/host_backend.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace expert_shelf_test {

using namespace dray;
using namespace dray::test;

namespace {

constexpr int kLayers = 10;
constexpr int kExperts = 16;

struct Shelf : ExpertShelf {
    explicit Shelf(uint64_t limit, bool mixed = false)
        : ExpertShelf(limit, [](uint64_t bytes) { return std::make_unique<HostBuffer>(bytes); }) {
        for (int layer = 0; layer < kLayers; ++layer) addLayer(kExperts, mixed ? 1 + layer % 3 : 1);
    }

    // In every layer, each of `tokens` chooses `used` experts among those from `first` to `end`. Returns the hits.
    int pass(int first, int end, int tokens = 1, int used = 2) {
        std::vector<int> choices(kExperts);
        std::fill(choices.begin() + first, choices.begin() + end, tokens * used / (end - first));
        int hits = 0;
        for (int layer = 0; layer < kLayers; ++layer) {
            record(layer, choices, tokens);
            for (int expert = first; expert < end; ++expert) {
                hits += take(layer, expert) != nullptr ? 1 : 0;
                admit(layer, expert);
                release(layer, expert);
            }
        }
        return hits;
    }
};

}  // namespace

class ExpertShelfTest : public QObject {
    Q_OBJECT

private slots:
    void hitsEvenIfItHoldsLessThanOneTokenNeeds() {
        Shelf shelf(12);
        QCOMPARE(shelf.pass(0, 2), 0);
        for (int token = 0; token < 5; ++token) QVERIFY(shelf.pass(0, 2) >= 10);
    }

    void aPromptDoesNotFlushWhatRepliesUse() {
        Shelf shelf(24);
        for (int token = 0; token < 20; ++token) shelf.pass(0, 2);
        shelf.pass(0, kExperts, 4000);
        QCOMPARE(shelf.pass(0, 2), 2 * kLayers);
    }

    void followsAChangeOfSubject() {
        Shelf shelf(24);
        for (int token = 0; token < 1000; ++token) shelf.pass(0, 2);
        for (int token = 0; token < 100; ++token) shelf.pass(4, 6);
        QCOMPARE(shelf.pass(4, 6), 2 * kLayers);
    }

    void keepsItsLimitAndWhatIsPinned() {
        QVERIFY(holds([] {
            const auto below = [](int end) { return *rc::gen::resize(100, rc::gen::inRange(0, end)); };
            uint64_t limit = below(30);
            Shelf shelf(limit, true);
            std::map<std::pair<int, int>, Buffer*> pinned;
            for (int step = 0; step < 100; ++step) {
                const int layer = below(kLayers);
                const int expert = below(3);
                if (below(10) == 0) shelf.setLimit(limit = below(30));
                const uint64_t before = shelf.heldBytes();
                if (const auto node = pinned.extract({layer, expert})) {
                    shelf.release(layer, expert);
                    RC_ASSERT(shelf.take(layer, expert) == node.mapped());
                    const bool whole = below(2) == 0;
                    shelf.release(layer, expert, whole);
                    RC_ASSERT(shelf.holds(layer, expert) == whole);
                } else if (Buffer* buffer = shelf.admit(layer, expert)) {
                    RC_ASSERT(buffer->inRam().size() == 1U + layer % 3);
                    for (const auto& [key, other] : pinned) RC_ASSERT(other != buffer);
                    pinned[{layer, expert}] = buffer;
                }
                RC_ASSERT(shelf.heldBytes() <= std::max(limit, before));
            }
        }));
    }
};

QTEST_APPLESS_MAIN(ExpertShelfTest)

}  // namespace expert_shelf_test

#include "expert_shelf_test.moc"
