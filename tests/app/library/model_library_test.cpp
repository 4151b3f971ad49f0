#include "app/library/catalogue.h"
#include "app/library/hub_access.h"
#include "app/library/local_models.h"
#include "app/library/resolve.h"
#include "app/settings/folders.h"
#include "downloader/model_name.h"
#include "inference/core/error.h"
#include "tests/support/fake_hub.h"
#include "tests/support/lone_home.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"

namespace model_library_test {

using namespace dray;
using namespace dray::app;
using namespace dray::test;
namespace fs = std::filesystem;

namespace {

struct Scene {
    Folder folder;
    FakeHub hub;
    std::string gguf = readFile(tinyLlama().write(folder / "tiny.gguf"));

    Scene() {
        hub.use(folder / "hf");
        useLoneHome(folder / "home");
    }
};

// Enough of one to be inspected.
fs::path writeCheckpoint(const fs::path& folder) {
    const std::string header = R"({"lm_head.weight": {"dtype": "F32", "shape": [1, 1], "data_offsets": [0, 4]}})";
    writeFile(folder / "model.safetensors", static_cast<char>(header.size()) + std::string(7, '\0') + header + "0000");
    writeFile(folder / "config.json", R"({"model_type": "other", "architectures": ["OtherForCausalLM"]})");
    writeFile(folder / "chat_template.jinja", "{{ messages }}");
    for (const char* name : {"tokenizer.json", "tokenizer_config.json"}) writeFile(folder / name, "{}");
    return folder;
}

std::string namesOf(const std::vector<LocalModel>& models) {
    std::string names;
    for (const LocalModel& model : models) names += model.name + (model.problem.empty() ? " " : "! ");
    return names;
}

// Puts a script in the place of dray-keychain, until it ends.
class FakeKeychain {
public:
    FakeKeychain(const fs::path& folder, const std::string& script) {
        writeFile(folder / "dray-keychain", "#!/bin/sh\ncd \"$(dirname \"$0\")\" && echo \"$1\" >> calls\n" + script);
        fs::permissions(folder / "dray-keychain", fs::perms::owner_all);
        qputenv("PATH", QByteArray(folder.c_str()) + ':' + path_);
    }
    ~FakeKeychain() { qputenv("PATH", path_); }

private:
    QByteArray path_ = qgetenv("PATH");
};

// As another process leaves it.
void markTokenAsStoredAnew() {
    for (const auto& entry : fs::directory_iterator(settingsFile().parent_path())) {
        fs::last_write_time(entry, entry.last_write_time() + std::chrono::seconds(1));
    }
}

std::string recommendedFor(uint64_t ram) {
    std::string titles;
    for (const CatalogueModel& model : catalogueFor(ram)) titles += model.recommended ? model.title : "";
    return titles;
}

}  // namespace

class ModelLibraryTest : public QObject {
    Q_OBJECT

private slots:
    void downloadsOnceAndThenNeedsNoNetwork() {
        Scene scene;
        scene.hub.publish("a/m", {{"m-Q8_0.gguf", scene.gguf}});
        QVERIFY(!findModel("a/m"));
        const fs::path path = resolveModel("a/m");
        QVERIFY(readFile(path) == scene.gguf);

        const size_t calls = scene.hub.calls().size();
        for (const char* name :
             {"a/m", "a/m:q8_0", "a/m/m-Q8_0.gguf", "https://huggingface.co/a/m/blob/main/m-Q8_0.gguf"}) {
            QCOMPARE(resolveModel(name), path);
        }
        qputenv("HF_HUB_OFFLINE", "1");
        QCOMPARE(pullModel("a/m"), path);
        DRAY_VERIFY_ERROR(resolveModel("a/m:Q4_0"), "offline mode");
        QCOMPARE(scene.hub.calls().size(), calls);
    }

    void onlyAPullLooksForUpdates() {
        Scene scene;
        scene.hub.publish("a/m", {{"m.gguf", "first"}});
        resolveModel("a/m");
        scene.hub.publish("a/m", {{"m.gguf", "second"}});
        QCOMPARE(readFile(resolveModel("a/m")), "first");
        QCOMPARE(readFile(pullModel("a/m")), "second");
        QCOMPARE(readFile(resolveModel("a/m")), "second");
    }

    void aMistypedPathIsNotSentToTheHub() {
        Scene scene;
        QCOMPARE(resolveModel((scene.folder / "tiny.gguf").string()), scene.folder / "tiny.gguf");
        for (const char* path : {"", "tiny.gguf", "models/tiny.gguf", "./models/tiny", "/no/such"}) {
            DRAY_VERIFY_ERROR(resolveModel(path), "no file or folder");
        }
        QVERIFY(scene.hub.calls().empty());
    }

    void aStopIsTheEnginesKindOfError() {
        const Scene scene;
        const std::stop_source stop;
        stop.request_stop();
        std::optional<Fault> fault;
        try {
            resolveModel("a/m", {stop.get_token()});
        } catch (const Error& error) {
            fault = error.fault();
        }
        QVERIFY(fault == Fault::Stopped);
    }

    void anUnknownArchitectureIsRefusedBeforeItsWeights() {
        Scene scene;
        const fs::path checkpoint = writeCheckpoint(scene.folder / "checkpoint");
        scene.hub.publishFolder("a/other", checkpoint);
        DRAY_VERIFY_ERROR(resolveRunnableModel("a/other"), "architecture, \"other\", is not one that Dray runs");
        QCOMPARE(scene.hub.weightBytesSent(), 0U);
        QVERIFY(!findModel("a/other"));
        QVERIFY(fs::exists(resolveModel("a/other") / "model.safetensors"));
    }

    void listsTheCachesWholeChatModels() {
        Scene scene;
        const fs::path checkpoint = writeCheckpoint(scene.folder / "checkpoint");
        scene.hub.publishFolder("a/chat", checkpoint);
        fs::remove(checkpoint / "chat_template.jinja");
        scene.hub.publishFolder("a/base", checkpoint);
        scene.hub.publish("a/m", {{"m-Q8_0.gguf", scene.gguf}, {"m-Q4_0.gguf", "damaged"}});
        scene.hub.publish("a/gone", {{"m.gguf", scene.gguf}});
        for (const char* name : {"a/chat", "a/base", "a/m:Q8_0", "a/m:Q4_0"}) resolveModel(name);
        fs::remove(fs::canonical(resolveModel("a/gone")));

        const std::vector<LocalModel> models = listLocalModels({});
        QCOMPARE(namesOf(models), "a/chat a/m:Q4_0! a/m:Q8_0 ");
        for (const LocalModel& model : models) QCOMPARE(*findModel(model.name), model.path);
        QCOMPARE(models[2].summary.bytes, scene.gguf.size());
    }

    void listsAddedFilesAndFoldersOnce() {
        const Scene scene;
        const fs::path shelf = scene.folder / "shelf";
        writeFile(shelf / "maker/model/m.gguf", scene.gguf);
        writeFile(shelf / "maker/model/mmproj-m.gguf", scene.gguf);
        writeCheckpoint(shelf / "checkpoint");
        const std::vector<fs::path> added = {shelf, shelf / "maker/model/m.gguf", scene.folder / "tiny.gguf",
                                             scene.folder / "absent"};
        QCOMPARE(namesOf(listLocalModels({.addedModelPaths = added})),
                 fmt::format("{0}/absent! {0}/shelf/checkpoint {0}/shelf/maker/model/m.gguf {0}/tiny.gguf ",
                             scene.folder.path().string()));
    }

    void downloadsGoToTheChosenDriveAndEarlierOnesStay() {
        Scene scene;
        Settings settings;
        for (const std::string drive : {"", "one", "two"}) {
            settings.chooseDownloadFolder(drive.empty() ? fs::path() : scene.folder / drive);
            saveSettings(settingsFile(), settings);
            scene.hub.publish("a/m" + drive, {{"m-F16.gguf", scene.gguf}});
            DRAY_VERIFY_CONTAINS(resolveModel("a/m" + drive).string(),
                                 (drive.empty() ? "hub" : drive) + "/models--a--m");
        }
        QCOMPARE(namesOf(listLocalModels(settings)), "a/m:F16 a/mone:F16 a/mtwo:F16 ");
        const uint64_t sent = scene.hub.weightBytesSent();
        DRAY_VERIFY_CONTAINS(pullModel("a/mone").string(), "/one/");
        QCOMPARE(scene.hub.weightBytesSent(), sent);
    }

    void aStoredTokenServesItsOwnEndpointAfterTheVariables() {
        const Scene scene;
        const FakeKeychain keychain(scene.folder / "bin",
                                    "case $1 in write) cat > secret;; read) cat secret;; remove) rm secret;; esac");
        QCOMPARE(hubEnvironment().token, "");
        DRAY_VERIFY_ERROR(storeToken("hf_a\r\nHost: b"), "not a token");
        QVERIFY(!fs::exists(scene.folder / "bin/calls"));

        storeToken(" hf_mirror\n");
        markTokenAsStoredAnew();
        for (int twice = 0; twice < 2; ++twice) QCOMPARE(hubEnvironment().token, "hf_mirror");
        QCOMPARE(readFile(scene.folder / "bin/calls"), "write\nread\n");
        qputenv("HF_TOKEN", "hf_variable");
        QVERIFY(hubEnvironment().token == "hf_variable" && tokenSource() == TokenSource::Variable);

        for (const char* name : {"HF_TOKEN", "HF_ENDPOINT"}) qunsetenv(name);
        QVERIFY(hubEnvironment().token.empty() && tokenSource() == TokenSource::None);
        writeFile(scene.folder / "hf/token", "hf_login");
        storeToken("hf_hub");
        QVERIFY(hubEnvironment().token == "hf_hub" && tokenSource() == TokenSource::Keychain);
        storeToken("");
        QVERIFY(hubEnvironment().token == "hf_login" && tokenSource() == TokenSource::HubLogin);
        QVERIFY(!fs::exists(scene.folder / "bin/secret"));
    }

    void aKeychainThatFailsIsExplained() {
        Scene scene;
        const FakeKeychain keychain(scene.folder / "bin", "test -e works || { echo no service; exit 1; }");
        DRAY_VERIFY_ERROR(storeToken("hf_a"), "keychain cannot be used (no service). Unlock or start");
        QVERIFY(tokenSource() == TokenSource::None && fs::is_empty(settingsFile().parent_path()));

        writeFile(scene.folder / "bin/works", "");
        storeToken("hf_a");
        fs::remove(scene.folder / "bin/works");
        markTokenAsStoredAnew();
        scene.hub.publish("a/m", {{"m.gguf", scene.gguf}});
        scene.hub.behave({.acceptedToken = "hf_a"});
        DRAY_VERIFY_ERROR(resolveModel("a/m"), "The stored token was not sent");
    }

    void theCatalogueSuitsTheMachine() {
        QCOMPARE(recommendedFor(kGiB), "SmolLM2 135M");
        QCOMPARE(recommendedFor(4 * kGiB), "Qwen3.5 2B");
        QCOMPARE(recommendedFor(8 * kGiB), "Qwen3.5 4B");
        // A system reports somewhat less than is fitted.
        QCOMPARE(recommendedFor(7 * kGiB), "Qwen3.5 4B");
        QCOMPARE(recommendedFor(15 * kGiB), "Gemma 4 E4B");
        QCOMPARE(recommendedFor(31 * kGiB), "Gemma 4 26B-A4B");
        QCOMPARE(recommendedFor(62 * kGiB), "Qwen3.6 35B-A3B");
        QCOMPARE(recommendedFor(125 * kGiB), "gpt-oss 120B");
        for (uint64_t ram = kGiB; ram < 200 * kGiB; ram += kGiB) {
            const std::vector<CatalogueModel> offers = catalogueFor(ram);
            QVERIFY(offers.size() <= 5 && offers.front().trial);
            QCOMPARE(std::ranges::count(offers, true, &CatalogueModel::recommended), 1);
        }
        QVERIFY(trialModel().trial && trialModel().bytes < 300'000'000);

        const std::vector<CatalogueModel> all = catalogueFor(1024 * kGiB);
        QVERIFY(std::ranges::is_sorted(all, {}, &CatalogueModel::bytes));
        for (const CatalogueModel& model : all) QVERIFY(hub::parseModelName(model.name, "https://huggingface.co"));
    }
};

QTEST_APPLESS_MAIN(ModelLibraryTest)

}  // namespace model_library_test

#include "model_library_test.moc"
