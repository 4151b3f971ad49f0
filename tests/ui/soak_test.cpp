// Many turns in the real window on the real engine. DRAY_SOAK_TURNS sets how many.

#include <malloc.h>

#include <QThread>

#include "tests/support/lone_home.h"
#include "tests/ui/user.h"

namespace soak_test {

using namespace dray;
using namespace dray::test;

namespace {

constexpr int kTurnsInRound = 10;

struct Holdings {
    qsizetype threads = count("/proc/self/task");
    qsizetype files = count("/proc/self/fd");
    int64_t heapKiB = static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd) / 1024;
    int64_t residentKiB = status("VmRSS");

    static qsizetype count(const char* folder) {
        return std::distance(std::filesystem::directory_iterator(folder), {});
    }
    static int64_t status(const QString& name) {
        QFile file("/proc/self/status");
        return file.open(QIODevice::ReadOnly)
                   ? QString(file.readAll()).section(name + ':', 1).simplified().section(' ', 0, 0).toLongLong()
                   : 0;
    }
    QString describe() const {
        return QString("%1 threads, %2 files, heap %3 KiB, resident %4 KiB")
            .arg(threads)
            .arg(files)
            .arg(heapKiB)
            .arg(residentKiB);
    }
};

// It can be made to write until it is stopped.
class EndlessEngine : public GreedyEngine {
public:
    Generation reply(const app::ChatRequest& request, const ReplySink& sink, const Control& control) override {
        Generation generation = GreedyEngine::reply(request, sink, control);
        while (endless && !control.stop.stop_requested()) QThread::msleep(1);
        ++replies;
        return generation;
    }

    static inline std::atomic<bool> endless = false;
    static inline std::atomic<int> replies = 0;
};

}  // namespace

class SoakTest : public QObject {
    Q_OBJECT

    // Two chats with a model each, and in each a picture and a stop.
    static void playRound(User& user, const Folder& home, int round) {
        for (int turn = 0; turn < kTurnsInRound; ++turn) {
            if (turn % 5 == 0) {
                user.presses(Qt::Key_N, Qt::ControlModifier);
                const QString model =
                    dataPath(turn == 0 ? "vision/qwen35/checkpoint" : "vision/qwen3vl/checkpoint").c_str();
                user.session().use(model);
                DRAY_EVENTUALLY(user.session().model()->name() == model);
            }
            if (turn % 5 == 1) {
                QImage picture(64, 48, QImage::Format_RGB32);
                picture.fill(round * kTurnsInRound + turn);
                QVERIFY(picture.save((home / "picture.png").c_str()));
                user.drops(home / "picture.png");
                QVERIFY(user.sees("View picture.png"));
            }
            const int before = EndlessEngine::replies;
            EndlessEngine::endless = turn % 5 == 3;
            user.sends("Hi");
            if (EndlessEngine::endless) {
                QTest::qWait(round % 4 * 20);
                QVERIFY(user.clicks("Stop"));
                EndlessEngine::endless = false;
            } else {
                QVERIFY2(QTest::qWaitFor([&] { return EndlessEngine::replies > before; }, kPatience),
                         qPrintable(user.screen()));
            }
            QVERIFY(user.stopsSeeing("Stop"));
        }
    }

private slots:
    void nothingPilesUp() {
        failOnQmlWarnings();
        const Folder home;
        useLoneHome(home.path());
        qputenv("HF_HUB_OFFLINE", "1");
        User user(std::make_unique<EndlessEngine>());
        const int rounds = std::max(2, qEnvironmentVariableIntValue("DRAY_SOAK_TURNS") / kTurnsInRound);
        std::vector<Holdings> held;
        for (int round = 0; round < rounds && !QTest::currentTestFailed(); ++round) {
            playRound(user, home, round);
            QTest::qWait(200);
            qInfo("After %d turns: %s", (round + 1) * kTurnsInRound, qPrintable(held.emplace_back().describe()));
        }
        QCOMPARE(std::ssize(held), rounds);
        // By half way, the caches of glyphs, pictures and pages have filled.
        const Holdings& settled = held[(rounds - 1) / 2];
        // The typesetter and the highlighter start a thread, with a descriptor, when a reply first needs them.
        QTRY_VERIFY(Holdings().threads <= settled.threads + 2);
        QTRY_VERIFY(Holdings().files - Holdings().threads <= settled.files - settled.threads);
        QVERIFY(held.back().heapKiB < settled.heapKiB + 4096);
    }
};

QTEST_MAIN(SoakTest)

}  // namespace soak_test

#include "soak_test.moc"
