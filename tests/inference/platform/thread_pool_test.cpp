#include "inference/platform/thread_pool.h"

#include <algorithm>
#include <chrono>

#include "inference/core/error.h"
#include "tests/support/support.h"

namespace thread_pool_test {

using namespace dray;

class ThreadPoolTest : public QObject {
    Q_OBJECT

private slots:
    void doesEveryItemOnce() {
        for (const int threads : {1, 2, 9}) {
            ThreadPool pool(threads);
            for (int count = 0; count < 300; ++count) {
                std::vector<int> done(count);
                pool.forEach(count, {}, [&](int64_t item, int thread) { done[item] += thread < threads ? 1 : 2; });
                QCOMPARE(done, std::vector<int>(count, 1));
            }
        }
    }

    void aJobOfOneItemNeedsNoBarrier() {
        ThreadPool pool(3);
        const int64_t earlier = ThreadPool::barriers();
        for (const int count : {0, 1, 2, 50}) pool.forEach(count, {}, [](int64_t /*item*/, int /*thread*/) {});
        QCOMPARE(ThreadPool::barriers() - earlier, 2);
    }

    void wakesWorkersThatSleep() {
        ThreadPool pool(3);
        for (int round = 0; round < 3; ++round) {
            // No item ends until all three threads hold one.
            std::atomic<int> arrived = 0;
            pool.forEach(3, {}, [&](int64_t /*item*/, int /*thread*/) {
                ++arrived;
                while (arrived < 3) std::this_thread::yield();
            });
            QCOMPARE(arrived.load(), 3);
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
    }

    void passesOnAnErrorAndCarriesOn() {
        ThreadPool pool(4);
        const auto failing = [](int64_t item, int /*thread*/) {
            if (item % 10 == 7) fail(Fault::Io, "an item failed");
        };
        DRAY_VERIFY_ERROR(pool.forEach(100, {}, failing), "an item failed");
        std::atomic<int> done = 0;
        pool.forEach(100, {}, [&](int64_t /*item*/, int /*thread*/) { ++done; });
        QCOMPARE(done.load(), 100);
    }

    void skipsWhatIsLeftAfterAStop() {
        ThreadPool pool(4);
        std::stop_source source;
        std::atomic<int> done = 0;
        const auto stopping = [&](int64_t /*item*/, int /*thread*/) {
            source.request_stop();
            ++done;
        };
        DRAY_VERIFY_ERROR(pool.forEach(1000, source.get_token(), stopping), "Stopped");
        QVERIFY(done <= 4);
    }
};

QTEST_APPLESS_MAIN(ThreadPoolTest)

}  // namespace thread_pool_test

#include "thread_pool_test.moc"
