#include "downloader/download.h"

#include <sys/resource.h>

#include <csignal>

#include "downloader/client.h"
#include "downloader/disk.h"
#include "tests/downloader/scene.h"

namespace download_test {

using namespace dray::hub;
using namespace dray::test;
using namespace std::chrono_literals;
namespace fs = std::filesystem;

class DownloadTest : public QObject {
    Q_OBJECT

private slots:
    void laysOutTheCacheAsPythonDoes() {
        Scene scene;
        const std::string commit = scene.hub.publish("a/c", {{"README.md", "no"},
                                                             {"config.json", "hello\n"},
                                                             {"merges.txt", ""},
                                                             {"model.safetensors", "abc"},
                                                             {"tokenizer.json", "{}"}});
        const fs::path repository = scene.environment.cache / "models--a--c";
        const fs::path snapshot = scene.pull("a/c");
        QCOMPARE(snapshot, repository / "snapshots" / commit);
        QCOMPARE(readFile(repository / "refs/main"), commit);
        // As git hash-object and sha256sum give them.
        QCOMPARE(fs::read_symlink(snapshot / "config.json"), "../../blobs/ce013625030ba8dba906f756967f9e9ca394464a");
        QCOMPARE(fs::read_symlink(snapshot / "merges.txt"), "../../blobs/e69de29bb2d1d6434b8b29ae775ad8c2e48c5391");
        QCOMPARE(fs::read_symlink(snapshot / "model.safetensors"),
                 "../../blobs/ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
        QCOMPARE(filesUnder(snapshot, 0).size(), 4U);
        QCOMPARE(filesUnder(repository / "blobs", 0).size(), 4U);
        QCOMPARE(scene.reports.back().done, 11U);
        QCOMPARE(scene.reports.back().total, 11U);
    }

    void asksForClosedRanges() {
        Scene scene;
        QVERIFY(scene.pullsTheWeights());
        std::string ranges;
        for (const FakeHub::Call& call : scene.hub.calls()) ranges += call.toHub ? "" : call.range + ' ';
        QCOMPARE(ranges, "bytes=0-299999 bytes=300000-599999 bytes=600000-899999 bytes=900000-999999 ");
    }

    void anUpdateFetchesOnlyWhatChanged() {
        Scene scene;
        FakeHub::Files files = {{"é #1%/m-Q8_0-00001-of-00002.gguf", "old"},
                                {"é #1%/m-Q8_0-00002-of-00002.gguf", noise(5000, 2)},
                                {"m-Q4_0.gguf", "other"},
                                {"mmproj-Q8_0.gguf", "projector"}};
        scene.hub.publish("a/m", files);
        QCOMPARE(readFile(scene.pull("a/m:Q8_0")), "old");
        scene.pull("a/m:Q4_0");
        QCOMPARE(scene.hub.weightBytesSent(), 5017U);  // with the projector, once

        files["é #1%/m-Q8_0-00001-of-00002.gguf"] = "mended";
        const std::string commit = scene.hub.publish("a/m", files);
        QCOMPARE(readFile(scene.pull("a/m:Q8_0")), "mended");
        QCOMPARE(scene.hub.weightBytesSent(), 5023U);
        QCOMPARE(readFile(scene.cache().folder() / "snapshots" / commit / "m-Q4_0.gguf"), "other");
        QCOMPARE(readFile(scene.cache().folder() / "snapshots" / commit / "mmproj-Q8_0.gguf"), "projector");
        QCOMPARE(readFile(*RepositoryCache(scene.environment.cache, "A/M").find({"A/M", "Q8_0"}, kBudget)), "mended");
    }

    void readsAPartOfAFile() {
        Scene scene;
        Monitor monitor({});
        Client client(scene.environment, {"a/m"}, monitor);
        const RepositoryFile file = client.list().files.at(0);
        for (const bool ignoresRanges : {false, true}) {
            scene.hub.behave({.cutAt = 100'500, .ignoresRanges = ignoresRanges});
            QVERIFY(client.read(scene.commit, file, 100'000, 1000) == scene.weights.substr(100'000, 1000));
            QVERIFY(client.read(scene.commit, file, 999'000, 5000) == scene.weights.substr(999'000));
        }
        scene.environment.longestWait = 0s;
        scene.hub.behave({.refusals = {429}});
        DRAY_VERIFY_ERROR(client.read(scene.commit, file, 0, 1), "Try again in 1 s.");
    }

    void reconnectsAfterAStall() {
        Scene scene;
        scene.environment.stallLimit = 1s;
        scene.hub.behave({.stallAt = 100'000});
        QVERIFY(scene.pullsTheWeights());
        QVERIFY(scene.reported("stalled"));
        for (const Progress& report : scene.reports) QVERIFY(report.delay.empty() || !report.secondsLeft);
        QCOMPARE(scene.reports.back().delay, "");
    }

    void resumesAfterAStop() {
        Scene scene;
        QCOMPARE(fs::file_size(scene.pullUpTo(650'000).ranges), 650'000U);
        QVERIFY(!scene.isCached());
        QVERIFY(fs::is_directory(scene.cache().folder() / "snapshots"));
        scene.reports.clear();
        QVERIFY(scene.pullsTheWeights());
        QCOMPARE(scene.hub.weightBytesSent(), kWeightBytes);
        QVERIFY(std::ranges::all_of(
            scene.reports, [](const Progress& report) { return report.total == 0 || report.done >= 650'000; }));
    }

    void resumesAnEarlierReleasesPart() {
        for (const uint64_t size : {uint64_t{650'000}, kWeightBytes + 5}) {
            Scene scene;
            const PartFiles part = scene.pullUpTo(1000);
            part.remove();
            writeFile(part.prefix, (scene.weights + "extra").substr(0, size));
            QVERIFY(scene.pullsTheWeights());
            QCOMPARE(scene.hub.weightBytesSent() - 1000, size < kWeightBytes ? kWeightBytes - size : kWeightBytes);
            QCOMPARE(filesUnder(scene.cache().folder() / "blobs", 0).size(), 1U);
        }
    }

    void startsAgainIfThePartWasDamaged() {
        for (const size_t size : {size_t{1000}, size_t{kWeightBytes + 5}}) {
            Scene scene;
            writeFile(scene.pullUpTo(1000).ranges, std::string(size, '\0'));
            QVERIFY(scene.pullsTheWeights());
        }
    }

    void keepsItsPartWhenAWriteFails() {
        Scene scene;
        rlimit before{};
        getrlimit(RLIMIT_FSIZE, &before);
        const rlimit small{600'000, before.rlim_max};
        std::signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &small);
        const std::string message = errorOf([&] { scene.pull(); });
        setrlimit(RLIMIT_FSIZE, &before);
        QVERIFY2(message.starts_with("Cannot write"), message.c_str());
        QVERIFY(scene.pullsTheWeights());
        QCOMPARE(scene.hub.calls().back().range, "bytes=900000-999999");
        QVERIFY(scene.hub.weightBytesSent() <= kWeightBytes + scene.environment.rangeBytes);
    }

    void checksTheSpaceFirst() {
        Scene scene;
        scene.hub.behave({.listedSize = uint64_t{1} << 44});
        if (fs::space(scene.folder.path()).available >= uint64_t{1} << 44) QSKIP("This drive has room for anything.");
        DRAY_VERIFY_ERROR(scene.pull(), "not enough space");
        QVERIFY(!fs::exists(scene.environment.cache));
    }

    void refusesDamagedContent() {
        Scene scene;
        scene.hub.behave({.corrupts = true});
        DRAY_VERIFY_ERROR(scene.pull(), "checksum");
        scene.hub.behave({.listedSize = 5});
        DRAY_VERIFY_ERROR(scene.pull(), "something other than m-Q4_0.gguf");
        QVERIFY(!scene.isCached());
        scene.hub.behave({});
        QVERIFY(scene.pullsTheWeights());
    }

    void retriesPassingFaultsButNotForEver() {
        Scene scene;
        scene.hub.behave({.refusals = std::vector(6, 503)});
        DRAY_VERIFY_ERROR(scene.pull(), "HTTP 503");
        scene.hub.behave({.refusals = {500, 429, 408}});
        QVERIFY(scene.pullsTheWeights());
        QVERIFY(scene.reported("raises the limit. Trying again in 1 s."));
    }

    void stopsWhileItWaitsToRetry() {
        Scene scene;
        scene.environment.firstRetryDelay = 1h;
        scene.hub.behave({.refusals = {503}});
        DRAY_VERIFY_ERROR(scene.pull("a/m", [&](const Progress&) { return scene.reported("Trying again"); }),
                          "Stopped");
    }

    void waitsForAnotherDownload() {
        Scene scene;
        scene.pullUpTo(1000);
        auto other = std::make_unique<DiskFile>(scene.cache().lockPath(scene.begun()));
        QVERIFY(other->tryLock());
        DRAY_VERIFY_ERROR(scene.pull("a/m", [&](const Progress&) { return scene.reported("another download"); }),
                          "Stopped");
        QCOMPARE(scene.hub.weightBytesSent(), 1000U);
        other.reset();
        QVERIFY(scene.pullsTheWeights());
    }

    void explainsAGatedModel() {
        Scene scene;
        scene.hub.behave({.acceptedToken = "right"});
        DRAY_VERIFY_ERROR(scene.pull(), "needs a token");
        QCOMPARE(scene.hub.calls().size(), 3U);
        scene.environment.token = "wrong";
        DRAY_VERIFY_ERROR(scene.pull(), "accept the terms at " + scene.hub.url() + "/a/m");
        scene.environment.token = "expired";
        DRAY_VERIFY_ERROR(scene.pull(), "refused your token");
        scene.environment.token = "right\r\nX-Other: 1";
        DRAY_VERIFY_ERROR(scene.pull(), "line break");
    }

    void sendsTheTokenToTheHubAlone() {
        Scene scene;
        scene.hub.behave({.acceptedToken = "right"});
        scene.environment.token = "right";
        QVERIFY(scene.pullsTheWeights());
        for (const FakeHub::Call& call : scene.hub.calls())
            QCOMPARE(call.authorization, call.toHub ? "Bearer right" : "");
    }

    void anExpiredTokenDoesNotBlockAPublicModel() {
        Scene scene;
        scene.environment.token = "expired";
        QVERIFY(scene.pullsTheWeights());
    }

    void staysInsideTheCache() {
        Scene scene;
        const std::string outside = (scene.folder / "x.gguf").string();
        scene.hub.publish("a/m",
                          {{"../../../../x.gguf", "1"}, {outside, "2"}, {"d/../../y.gguf", "3"}, {"..\\z.gguf", "4"}});
        DRAY_VERIFY_ERROR(scene.pull(), "holds no whole model");
        QVERIFY(fs::is_empty(scene.folder.path()));
    }

    void followsOnlyWebRedirects() {
        Scene scene;
        writeFile(scene.folder / "local", scene.weights);
        scene.hub.behave({.redirectTo = "file://" + encodeForUrl((scene.folder / "local").string(), "/")});
        DRAY_VERIFY_ERROR(scene.pull(), "Refusing");
        scene.hub.behave({.redirectTo = "/a/m/resolve/" + scene.commit + "/m-Q4_0.gguf"});
        DRAY_VERIFY_ERROR(scene.pull(), "redirects without end");
    }

    void namesTheCause() {
        Scene scene;
        DRAY_VERIFY_ERROR(scene.pull("a/absent"), "no model a/absent, or it is private");
        DRAY_VERIFY_ERROR(scene.pull("a/m:Q9"), "It has: Q4_0.");
        writeFile(scene.environment.cache, "a file in the cache's place");
        DRAY_VERIFY_ERROR(scene.pull(), "HF_HUB_CACHE");
        for (const std::string& page :
             {std::string("<html>Sign in</html>"), std::string(100'000, '['), std::string(R"({"sha": "../x"})")}) {
            scene.hub.behave({.portalPage = page});
            DRAY_VERIFY_ERROR(scene.pull(), "sign-in page");
        }
    }

    void withNoNetworkItDoesNotRetry() {
        Scene scene;
        scene.environment.endpoint = FakeHub::deadUrl();
        DRAY_VERIFY_ERROR(scene.pull(), "Cannot reach 127.0.0.1");

        // The stand-in is no proxy, and refuses to tunnel.
        scene.environment.endpoint.replace(0, 4, "https");
        qputenv("https_proxy", scene.hub.url().c_str());
        qputenv("no_proxy", "elsewhere.example");
        const std::string message = errorOf([&] { scene.pull(); });
        qunsetenv("https_proxy");
        QVERIFY2(message.starts_with("Cannot reach") && message.find("CONNECT") != std::string::npos, message.c_str());
        QVERIFY(!scene.reported("Trying again"));

        scene.environment.offline = true;
        DRAY_VERIFY_ERROR(scene.pull(), "HF_HUB_OFFLINE");
    }
};

QTEST_APPLESS_MAIN(DownloadTest)

}  // namespace download_test

#include "download_test.moc"
