#include "app/library/catalogue.h"
#include "app/library/local_models.h"
#include "app/library/resolve.h"
#include "downloader/model_name.h"
#include "inference/core/error.h"
#include "tests/support/fake_hub.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"

using namespace dray;
using namespace dray::app;
using namespace dray::test;
namespace fs = std::filesystem;

namespace {

struct Scene {
    Folder folder;
    FakeHub hub;
    std::string gguf = readFile(tinyLlama().write(folder / "tiny.gguf"));

    Scene() { hub.use(folder / "hf"); }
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
    for (const LocalModel& model : models) names += model.name + ' ';
    return names;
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
        QCOMPARE(namesOf(models), "a/chat a/m:Q8_0 ");
        for (const LocalModel& model : models) QCOMPARE(*findModel(model.name), model.path);
        QCOMPARE(models[1].summary.bytes, scene.gguf.size());
    }

    void listsAddedFilesAndFoldersOnce() {
        const Scene scene;
        const fs::path shelf = scene.folder / "shelf";
        writeFile(shelf / "maker/model/m.gguf", scene.gguf);
        writeFile(shelf / "maker/model/mmproj-m.gguf", scene.gguf);
        writeFile(shelf / "half-00001-of-00002.gguf", scene.gguf);
        writeCheckpoint(shelf / "checkpoint");
        const std::vector<fs::path> added = {shelf, shelf / "maker/model/m.gguf", scene.folder / "tiny.gguf",
                                             scene.folder / "absent"};
        QCOMPARE(namesOf(listLocalModels({.addedModelPaths = added})),
                 fmt::format("{0}/shelf/checkpoint {0}/shelf/maker/model/m.gguf {0}/tiny.gguf ",
                             scene.folder.path().string()));
    }

    void theCatalogueSuitsTheMachine() {
        QCOMPARE(recommendedFor(kGiB), "SmolLM2 135M");
        QCOMPARE(recommendedFor(4 * kGiB), "Llama 3.2 1B");
        QCOMPARE(recommendedFor(8 * kGiB), "Llama 3.2 3B");
        QCOMPARE(recommendedFor(128 * kGiB), "Llama 3.1 8B");
        QVERIFY(trialModel().trial && trialModel().bytes < 300'000'000);

        const std::vector<CatalogueModel> all = catalogueFor(1024 * kGiB);
        QVERIFY(all.size() > catalogueFor(16 * kGiB).size());
        QVERIFY(std::ranges::is_sorted(all, {}, &CatalogueModel::bytes));
        for (const CatalogueModel& model : all) QVERIFY(hub::parseModelName(model.name, "https://huggingface.co"));
    }
};

QTEST_APPLESS_MAIN(ModelLibraryTest)
#include "model_library_test.moc"
