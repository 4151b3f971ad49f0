#include <sys/statvfs.h>
#include <unistd.h>

#include <QCoreApplication>
#include <QProcess>
#include <bitset>

#include "downloader/client.h"
#include "downloader/queue.h"
#include "downloader/queue_file.h"
#include "tests/downloader/scene.h"
#include "tests/support/fake_proxy.h"
#include "tests/support/patience.h"
#include "tests/support/property.h"

namespace transfer_test {

using namespace dray::hub;
using namespace dray::test;
using namespace std::chrono_literals;
namespace fs = std::filesystem;
using State = Job::State;

namespace {

constexpr uint64_t kNever = UINT64_MAX;
std::atomic<uint64_t> diskFullAt = kNever;  // an offset in any file
std::atomic<uint64_t> diskSlowAt = kNever;
std::atomic<bool> diskIsFull = false;

struct QueueScene : Scene {
    using Scene::Scene;
    fs::path file = folder / "downloads.json";
    std::unique_ptr<Queue> queue = open();

    std::unique_ptr<Queue> open() {
        return std::make_unique<Queue>(file, [this] { return environment; }, kBudget, nullptr);
    }
    void restart() {
        queue.reset();
        queue = open();
    }
    Job job(size_t index = 0) const {
        const std::vector<Job> jobs = queue->jobs();
        return index < jobs.size() ? jobs[index] : Job();
    }
};

// What the test of kills starts and kills.
int workOffQueue(const fs::path& file) {
    const auto environment = [] {
        Environment result = readEnvironment();
        result.rangeBytes = 1'000'000;
        return result;
    };
    Queue queue(file, environment, kBudget, nullptr);
    for (;; std::this_thread::sleep_for(10ms)) {
        for (const Job& job : queue.jobs()) {
            if (job.state == State::Done || job.state == State::Failed) return job.state == State::Done ? 0 : 1;
        }
    }
}

}  // namespace

// The linker puts these two between the downloader and the system.
ssize_t realWrite(int, const void*, size_t, off_t) asm("__real_pwrite");
ssize_t faultyWrite(int, const void*, size_t, off_t) asm("__wrap_pwrite");
ssize_t faultyWrite(int descriptor, const void* bytes, size_t count, off_t offset) {
    if (offset + count > diskSlowAt) {
        diskSlowAt = kNever;
        std::this_thread::sleep_for(1500ms);
    }
    if (offset + count <= diskFullAt) return realWrite(descriptor, bytes, count, offset);
    diskIsFull = true;
    errno = ENOSPC;
    return -1;
}

int realSpace(const char*, struct statvfs*) asm("__real_statvfs");
int faultySpace(const char*, struct statvfs*) asm("__wrap_statvfs");
int faultySpace(const char* path, struct statvfs* drive) {
    const int outcome = realSpace(path, drive);
    if (diskIsFull) drive->f_bavail = 0;
    return outcome;
}

class TransferTest : public QObject {
    Q_OBJECT

private slots:
    void cleanup() {
        diskFullAt = diskSlowAt = kNever;
        diskIsFull = false;
        qunsetenv("https_proxy");
    }

    void extentsAgreeWithABitmap() {
        QVERIFY(holds([](const std::vector<std::pair<uint8_t, uint8_t>>& additions, uint8_t from) {
            Extents extents;
            std::bitset<300> bits;
            for (const auto& [begin, size] : additions) {
                extents.add({begin, begin + size % 9U});
                for (unsigned at = 0; at < size % 9U; ++at) bits.set(begin + at);
            }
            Extent gap{from, from};
            while (bits[gap.begin]) gap.end = ++gap.begin;
            while (gap.end < bits.size() && !bits[gap.end]) ++gap.end;
            const Extents read = Extents::parse(extents.text(), bits.size());
            RC_ASSERT(read.bytes() == bits.count());
            RC_ASSERT(read.firstGap({from, bits.size()}).begin == gap.begin);
            RC_ASSERT(read.firstGap({from, bits.size()}).end == gap.end);
        }));
        QVERIFY(holds([] {
            const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("0199--;; x")));
            RC_ASSERT(Extents::parse(text, 500).bytes() <= 500U);
        }));
    }

    void rangesShareOneLinkAndAFewConnections() {
        Scene scene(8'000'000);
        scene.environment.connections = 4;
        QVERIFY(scene.pullsTheWeights());
        std::set<int> ports;
        for (const FakeHub::Call& call : scene.hub.calls()) {
            if (!call.toHub) ports.insert(call.clientPort);
        }
        QVERIFY(ports.size() > 1 && ports.size() <= 4);
        QCOMPARE(scene.resolves(), 1);
        QCOMPARE(scene.hub.weightBytesSent(), scene.size);
    }

    void anExpiredLinkIsRenewed() {
        Scene scene(8'000'000);
        scene.environment.connections = 4;
        scene.hub.behave({.linkUses = 3});
        QVERIFY(scene.pullsTheWeights());
        QCOMPARE(scene.hub.weightBytesSent(), scene.size);
        QVERIFY(scene.resolves() >= 9 && !scene.reported("Trying again"));

        fs::remove_all(scene.environment.cache);
        scene.environment.patience = 24h;
        scene.hub.behave({.linkUses = 0});
        DRAY_VERIFY_ERROR(scene.pull(), "HTTP 403: Request has expired");
    }

    void aCutCostsNothing_data() {
        QTest::addColumn<bool>("ignoresRanges");
        QTest::addColumn<bool>("mirror");
        QTest::newRow("ranges") << false << false;
        QTest::newRow("whole bodies") << true << false;
        QTest::newRow("a mirror") << false << true;
    }

    void aCutCostsNothing() {
        QFETCH(bool, ignoresRanges);
        QFETCH(bool, mirror);
        Scene scene(8'000'000);
        scene.environment.connections = 4;
        scene.hub.behave({.cutAt = 3'000'001, .ignoresRanges = ignoresRanges, .servesItself = mirror});
        QVERIFY(scene.pullsTheWeights());
        QCOMPARE(scene.hub.weightBytesSent(), scene.size + (ignoresRanges ? 3'000'001 : 0));
        QVERIFY(std::ranges::is_sorted(scene.reports, {}, &Progress::done));
    }

    void aPowerCutKeepsOnlyWhatWasFlushed() {
        Scene scene;
        const PartFiles part = scene.pullUpTo(650'000);
        writeFile(part.ranges, scene.weights.substr(0, 200'000) + std::string(450'000, '\0'));
        writeFile(part.record, "another boot\n0-650000;\n0-200000;\n");
        QVERIFY(scene.pullsTheWeights());
        QCOMPARE(scene.hub.weightBytesSent(), 650'000U + 800'000U);
    }

    void aSlowDiskIsNoStall() {
        Scene scene;
        scene.environment.connections = 4;
        scene.environment.stallLimit = 1s;
        diskSlowAt = 400'000;
        QVERIFY(scene.pullsTheWeights());
        QVERIFY(diskSlowAt == kNever && !scene.reported("stalled"));
        QCOMPARE(scene.hub.weightBytesSent(), scene.size);
        QVERIFY(std::ranges::is_sorted(scene.reports, {}, &Progress::done));
    }

    void aFullDiskPausesAndResumes() {
        QueueScene scene(5'000'000);
        diskFullAt = 3'000'000;
        scene.queue->add("a/m", {});
        DRAY_EVENTUALLY(scene.job().state == State::Paused);
        DRAY_VERIFY_CONTAINS(scene.job().message, "needs 2 MiB more");
        scene.restart();
        DRAY_EVENTUALLY(scene.job().failure == Failure::DiskFull);
        QCOMPARE(scene.job().progress.done, 3'000'000U);
        const auto sent = scene.hub.weightBytesSent();
        cleanup();
        DRAY_EVENTUALLY(scene.job().state == State::Done);
        QVERIFY(readFile(scene.job().path) == scene.weights);
        QCOMPARE(scene.hub.weightBytesSent() - sent, 2'000'000U);
    }

    void goesThroughAProxyOnceTheAuthorityIsTrusted() {
        Scene scene;
        FakeHub secure(makeIdentity(scene.folder.path()));
        secure.publish("a/m", {{"m-Q4_0.gguf", scene.weights}});
        const FakeProxy proxy;
        secure.use(scene.folder.path());
        qputenv("https_proxy", proxy.url().c_str());
        qputenv("no_proxy", "elsewhere.example");
        scene.environment = readEnvironment();
        DRAY_VERIFY_ERROR(scene.pull(), "certificate of 127.0.0.1 cannot be trusted");

        scene.environment.certificates = (scene.folder / "authority.pem").string();
        const auto search = [&] {
            Monitor monitor({});
            return Client(scene.environment, {}, monitor).get(secure.url() + "/api/models?search=m").body;
        };
        DRAY_VERIFY_CONTAINS(search(), "a/m");
        QVERIFY(scene.pullsTheWeights());
        QCOMPARE(proxy.tunnels(), 4);  // the refusal, the search, the Hub and its file server

        qputenv("no_proxy", "127.0.0.1");
        fs::remove_all(scene.environment.cache);
        DRAY_VERIFY_CONTAINS(search(), "a/m");
        QVERIFY(scene.pullsTheWeights());
        QCOMPARE(proxy.tunnels(), 4);

        fs::remove_all(scene.environment.cache);
        secure.behave({.redirectTo = scene.hub.url()});
        DRAY_VERIFY_ERROR(scene.pull(), "not secure");
    }

    void theQueuePausesResumesAndCancels() {
        QueueScene scene;
        scene.hub.publish("a/n", {{"n.gguf", "next"}});
        scene.hub.behave({.stallAt = 400'000});
        for (const char* name : {"a/m", "a/absent", "a/n"}) scene.queue->add(name, {});
        DRAY_EVENTUALLY(scene.job().progress.done == 400'000);
        QCOMPARE(scene.job(2).state, State::Waiting);
        scene.queue->pause("a/m");
        DRAY_EVENTUALLY(scene.job(2).state == State::Done);
        QCOMPARE(scene.job(1).failure, Failure::NotFound);
        scene.queue->cancel("a/absent");

        scene.restart();
        DRAY_EVENTUALLY(scene.job().state == State::Paused);
        QCOMPARE(scene.queue->jobs().size(), 1U);
        QCOMPARE(scene.job().progress.done, 400'000U);
        scene.hub.behave({.stallAt = 700'000});
        scene.queue->resume("a/m");
        DRAY_EVENTUALLY(scene.job().progress.done == 700'000);
        QCOMPARE(scene.hub.weightBytesSent(), 700'004U);
        scene.queue->cancel("a/m");
        scene.queue.reset();
        QVERIFY(!fs::exists(scene.cache().folder()) && readQueue(scene.file).empty());
    }

    void aSpeedLimitHoldsUntilItIsLifted() {
        QueueScene scene;
        scene.queue->limitSpeed(1);
        scene.queue->add("a/m", {});
        DRAY_EVENTUALLY(scene.job().progress.done > 0);
        QTest::qWait(250);
        QVERIFY(scene.job().progress.done < scene.size / 10);
        scene.queue->limitSpeed(0);
        DRAY_EVENTUALLY(scene.job().state == State::Done);
    }

    void theQueueOutlastsAnOutageAndKeepsItsCommit() {
        QueueScene scene;
        const auto shards = [&](const std::string& second) {
            return FakeHub::Files{{"m-00001-of-00002.gguf", scene.weights}, {"m-00002-of-00002.gguf", second}};
        };
        const std::string commit = scene.hub.publish("a/m", shards("old"));
        scene.hub.behave({.stallAt = 400'000});
        scene.queue->add("a/m", {});
        DRAY_EVENTUALLY(scene.job().progress.done == 400'000);
        scene.queue.reset();

        scene.hub.publish("a/m", shards("new"));
        scene.environment.endpoint = FakeHub::deadUrl();
        scene.restart();
        DRAY_EVENTUALLY(scene.job().progress.delay.starts_with("Cannot reach"));
        QVERIFY(scene.job().state == State::Running && !scene.job().progress.secondsLeft);
        scene.queue.reset();

        scene.environment.endpoint = scene.hub.url();
        scene.hub.behave({.refusals = std::vector(12, 503)});
        scene.restart();
        DRAY_EVENTUALLY(scene.job().state == State::Done);
        QCOMPARE(scene.job().path.parent_path().filename(), commit);
        QCOMPARE(readFile(scene.job().path.parent_path() / "m-00002-of-00002.gguf"), "old");
    }

    void aGatedJobSaysWhereToGo() {
        QueueScene scene;
        scene.hub.behave({.acceptedToken = "right"});
        scene.queue->add("a/m", {});
        DRAY_EVENTUALLY(scene.job().failure == Failure::NeedsToken);
        QCOMPARE(scene.job().link, scene.hub.url() + "/settings/tokens");
        scene.environment.token = "dummy";
        scene.queue->resume("a/m");
        DRAY_EVENTUALLY(scene.job().failure == Failure::NeedsConsent);
        QCOMPARE(scene.job().link, scene.hub.url() + "/a/m");
        QCOMPARE(scene.resolves(), 2);
    }

    void twoQueuesShareAFile() {
        QueueScene scene;
        scene.hub.behave({.stallAt = 1000});
        std::unique_ptr<Queue> other = scene.open();
        for (int index = 0; index < 20; ++index) {
            Queue& queue = index % 2 == 0 ? *scene.queue : *other;
            queue.add("a/m:" + std::to_string(index), {});
            queue.pause("a/m:" + std::to_string(index));
            QTest::qWait(1);
        }
        other.reset();
        scene.queue.reset();
        QCOMPARE(std::ranges::count(readQueue(scene.file), State::Paused, &Job::state), 20);
    }

    void aDamagedQueueFileIsSetAside() {
        const Folder folder;
        const fs::path file = folder / "downloads.json";
        const Job job{.name = "a/m",
                      .cache = "/caf\xE9 %41",
                      .repository = "a/m",
                      .choice = {std::string(40, 'a'), {std::string(64, 'b')}}};
        updateQueue(file, {job}, {job.name});
        QCOMPARE(readQueue(file).at(0).cache, job.cache);
        const std::string sound = readFile(file);
        QVERIFY(holds([&](char byte) {
            std::string text = sound;
            text[*rc::gen::inRange<size_t>(0, text.size())] = byte;
            writeFile(file, text);
            try {
                for (const Job& read : readQueue(file)) {
                    RC_ASSERT(std::ranges::all_of(read.choice.hashes, isSafePath));
                }
            } catch (const Error&) {
                RC_ASSERT(readFile(folder / "downloads.json.damaged") == text && !fs::exists(file));
            }
        }));
    }

    void twentyKillsLoseLittle() {
        Scene scene(16'000'000);
        const fs::path file = scene.folder / "downloads.json";
        updateQueue(file, {{.name = "a/m"}}, {"a/m"});
        std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same moments each time
        QProcess child;
        const QStringList arguments{"transfer", "--work-off", QString::fromStdString(file.string())};
        uint64_t kept = 0;
        for (int kills = 0; kills < 20; ++kills) {
            scene.hub.behave({.bytesPerSecond = 2'000'000});
            const uint64_t moment = scene.hub.weightBytesSent() + 100'000 + random() % 800'000;
            child.start(QCoreApplication::applicationFilePath(), arguments);
            DRAY_EVENTUALLY(scene.hub.weightBytesSent() >= moment || child.state() == QProcess::NotRunning);
            child.kill();
            child.waitForFinished();
            if (scene.isCached()) QSKIP("This machine is too busy to kill a download before it ends.");

            const PartFiles part(scene.cache().blobPath(scene.begun()));
            const Extents held = part.read(scene.size).written;
            std::string expected = scene.weights;
            std::string found = readFile(part.ranges);
            found.resize(scene.size);
            for (Extent gap = held.firstGap({0, scene.size}); !gap.empty();
                 gap = held.firstGap({gap.end, scene.size})) {
                expected.replace(gap.begin, gap.size(), found, gap.begin, gap.size());
            }
            QVERIFY(found == expected);
            QVERIFY(std::exchange(kept, held.bytes()) <= held.bytes());
        }
        scene.hub.behave({});
        const uint64_t lost = scene.hub.weightBytesSent() - kept;
        QCOMPARE(QProcess::execute(QCoreApplication::applicationFilePath(), arguments), 0);
        QVERIFY(readFile(*scene.cache().find({"a/m"}, kBudget)) == scene.weights);
        QCOMPARE(scene.hub.weightBytesSent(), scene.size + lost);
        // What is lost lay in the sockets, and so is more on a busy machine.
        qInfo() << "Kept" << kept << "bytes, and fetched twice" << lost;
        QVERIFY(lost < kept);
    }
};

int main(int count, char** words) {
    if (count == 3 && std::string_view(words[1]) == "--work-off") return workOffQueue(words[2]);
    const QCoreApplication application(count, words);
    TransferTest test;
    return QTest::qExec(&test, count, words);
}

}  // namespace transfer_test

#include "transfer_test.moc"
