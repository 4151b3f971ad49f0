#include "inference/runtime/checkpoints.h"

#include "inference/backends/reference/reference_backend.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace checkpoints_test {

using namespace dray;
using namespace dray::test;

namespace {

constexpr int kContext = 100000;

// Stands in for a model: a slot holds its token, and a state holds a hash of all the tokens.
class Writer {
public:
    Writer(int window, bool recurrent) {
        add({Format::F32, 1, 1, window});
        if (recurrent) add({Format::F32, 1, 1, 0, true});
        checkpoints.emplace(caches_, kContext);
    }

    int length() const { return static_cast<int>(hashes_.size()); }

    void append(int count) {
        checkpoints->willReach(length() + count);
        for (int i = 0; i < count; ++i) {
            const uint32_t token = ++lastToken_;
            write(caches_[0], length(), token);
            if (caches_.size() > 1) write(caches_[1], 0, (hashes_.empty() ? 0 : read(caches_[1], 0)) * 31 + token);
            hashes_.push_back((hashes_.empty() ? 0 : hashes_.back()) * 31 + token);
            tokens_.push_back(token);
        }
    }

    int goBackTo(int wanted) {
        tokens_.resize(checkpoints->goBackTo(wanted));
        hashes_.resize(tokens_.size());
        return length();
    }

    bool isIntact() const {
        const int window = caches_[0].layout.window;
        for (int slot = window == 0 ? 0 : std::max(0, length() - window); slot < length(); ++slot) {
            if (read(caches_[0], slot) != tokens_[slot]) return false;
        }
        return caches_.size() == 1 || hashes_.empty() || read(caches_[1], 0) == hashes_.back();
    }

    std::optional<Checkpoints> checkpoints;

private:
    void add(const CacheLayout& layout) { caches_.push_back({layout, backend_->allocate(layout.bytesFor(kContext))}); }

    static void write(const CacheBinding& cache, int slot, uint32_t value) {
        cache.buffer->write(cache.layout.offsetOf(slot, 0), std::as_bytes(std::span(&value, 1)));
    }
    static uint32_t read(const CacheBinding& cache, int slot) {
        uint32_t value = 0;
        cache.buffer->read(cache.layout.offsetOf(slot, 0), std::as_writable_bytes(std::span(&value, 1)));
        return value;
    }

    std::unique_ptr<Backend> backend_ = makeReferenceBackend(1);
    std::vector<CacheBinding> caches_;
    std::vector<uint32_t> tokens_;
    std::vector<uint32_t> hashes_;
    uint32_t lastToken_ = 0;
};

}  // namespace

class CheckpointsTest : public QObject {
    Q_OBJECT

private slots:
    void aWholeCacheNeedsNone() {
        Writer writer(0, false);
        QVERIFY(!writer.checkpoints->needed());
        writer.append(3000);
        QCOMPARE(writer.goBackTo(7), 7);
    }

    void aRingGoesBackByItsSlackAndThenToACheckpoint() {
        Writer writer(100, false);
        writer.append(900);
        writer.checkpoints->save(900);
        writer.append(1100);
        QCOMPARE(writer.goBackTo(1500), 1500);
        QCOMPARE(writer.goBackTo(1400), 900);
        QVERIFY(writer.isIntact());
        QCOMPARE(writer.goBackTo(899), 0);
    }

    void aStateGoesBackToOneOfTheLastEightCheckpoints() {
        Writer writer(0, true);
        for (int turn = 0; turn < 10; ++turn) {
            writer.append(10);
            writer.checkpoints->save(writer.length());
        }
        writer.append(5);
        QCOMPARE(writer.goBackTo(105), 105);
        QCOMPARE(writer.goBackTo(104), 100);
        QCOMPARE(writer.goBackTo(39), 30);
        QVERIFY(writer.isIntact());
        QCOMPARE(writer.goBackTo(29), 0);
    }

    void whatIsKeptIsAlwaysIntact() {
        const auto upTo = [](int most) { return *rc::gen::resize(100, rc::gen::inRange(0, most + 1)); };
        QVERIFY(holds([&] {
            Writer writer(upTo(300), upTo(1) == 1);
            for (int step = 0; step < 12; ++step) {
                writer.append(upTo(CacheLayout::kRingSlack));
                if (upTo(1) == 1) writer.checkpoints->save(writer.length());
                if (upTo(2) == 0) {
                    const int wanted = std::max(0, writer.length() - upTo(800));
                    RC_ASSERT(writer.goBackTo(wanted) <= wanted);
                }
                RC_ASSERT(writer.isIntact());
            }
        }));
    }
};

QTEST_APPLESS_MAIN(CheckpointsTest)

}  // namespace checkpoints_test

#include "checkpoints_test.moc"
