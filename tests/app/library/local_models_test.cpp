#include <QJsonArray>
#include <QJsonDocument>

#include "app/library/git_clone.h"
#include "app/library/ollama.h"
#include "app/library/other_applications.h"
#include "app/library/projectors.h"
#include "app/library/resolve.h"
#include "app/settings/folders.h"
#include "downloader/disk.h"
#include "tests/app/library/shelves.h"
#include "tests/support/property.h"

namespace local_models_test {

using namespace dray;
using namespace dray::app;
using namespace dray::test;
namespace fs = std::filesystem;

namespace {

std::string gguf(const std::string& title) { return titled(title).bytes(); }

std::string piecedFrom(const std::vector<std::string>& pieces) {
    std::string text;
    for (const auto& piece : *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces))) text += piece;
    return text;
}

}  // namespace

class LocalModelsTest : public QObject {
    Q_OBJECT

private slots:
    void aShardSetIsOneEntryThatNamesItsFault() {
        Shelves shelves;
        const std::vector<fs::path> shards = writeShards(shelves.home / "set", titled("Split"), 3);
        shelves.settings.addedModelPaths = {shards[1], shelves.home / "set"};
        QCOMPARE(shelves.names(), "set/m-00001-of-00003.gguf ");
        QCOMPARE(shelves.list()[0].summary.bytes,
                 fs::file_size(shards[0]) + fs::file_size(shards[1]) + fs::file_size(shards[2]));

        const std::string third = readFile(shards[2]);
        fs::remove(shards[2]);
        DRAY_VERIFY_CONTAINS(shelves.list().at(0).problem, "Shard 3 of 3 is missing: " + shards[2].string());
        writeFile(shards[2], third.substr(0, third.size() - 1024));
        DRAY_VERIFY_CONTAINS(shelves.list().at(0).problem, shards[2].string() + " is truncated");
        writeFile(shards[2], third);
        QCOMPARE(shelves.list().at(0).summary.unsupported, "");
        fs::remove(shards[0]);
        DRAY_VERIFY_CONTAINS(shelves.list().at(0).problem, "Shard 1 of 3 is missing");
    }

    void aCachedSetThatLacksAShardOffersItsDownload() {
        const Shelves shelves;
        const std::string second = readFile(writeShards(shelves.home / "set", titled("Split"), 2)[1]);
        shelves.snapshot('1', {{"Q4_0/m-Q4_0-00002-of-00002.gguf", second}});
        QCOMPARE(shelves.list().at(0).remedy, "a/m/Q4_0/m-Q4_0-00001-of-00002.gguf");
        QCOMPARE(shelves.remove("a/m:Q4_0"), second.size());
    }

    void aPointerIsCalledAPlaceholder() {
        Shelves shelves;
        const fs::path clone = shelves.home / "clone";
        writeFile(clone / "Q4/m-00001-of-00002.gguf",
                  "version https://git-lfs.github.com/spec/v1\noid sha256:" + std::string(64, 'a') + "\nsize 12345\n");
        shelves.settings.addModelPath(clone);
        DRAY_VERIFY_CONTAINS(shelves.list().at(0).problem, "placeholder");
        QCOMPARE(shelves.list()[0].remedy, "");
        for (const std::string url :
             {"https://huggingface.co/a/m", "git@hf.co:a/m.git", "https://me:hf_x@huggingface.co/a/m/"}) {
            writeFile(clone / ".git/config", "[remote \"origin\"]\r\n\turl = " + url + "\r\n");
            DRAY_VERIFY_CONTAINS(shelves.list().at(0).problem, "placeholder");
            QCOMPARE(shelves.list()[0].remedy, "a/m/Q4/m-00001-of-00002.gguf");
        }
        QCOMPARE(hubRemoteOf("url = https://example.org/a/m\nurl = mirrors/m", "https://huggingface.co"), "");
    }

    void projectorsPairByMetadata() {
        Shelves shelves;
        const fs::path folder = shelves.home / "both";
        TinyModel wide = titled("Wide");
        wide.keys.set("llama.embedding_length", int64_t{512});
        wide.write(folder / "a.gguf");
        titled("Narrow").write(folder / "b.gguf");
        const fs::path forNarrow = projector(256).write(folder / "mmproj-a.gguf");
        const fs::path forWide = projector(512).write(folder / "unmarked.gguf");
        QCOMPARE(projectorFor(folder / "a.gguf", shelves.settings), forWide);
        QCOMPARE(projectorFor(folder / "../both/b.gguf", shelves.settings), forNarrow);
        QCOMPARE(projectorFor(folder / "gone.gguf", shelves.settings), "");
        shelves.settings.addModelPath(folder);
        QCOMPARE(shelves.names(), "both/a.gguf both/b.gguf ");
        std::vector<LocalModel> models = shelves.list();
        QVERIFY(models[0].projector == forWide && models[1].projector == forNarrow && models[1].summary.vision);
        QVERIFY(models[0].projectors == std::vector({forNarrow, forWide}));

        shelves.settings.projectors = {{models[0].name, forNarrow}, {models[1].name, ""}};
        models = shelves.list();
        QVERIFY(models[0].projector == forNarrow && models[1].projector.empty() && !models[1].summary.vision);
        for (const LocalModel& model : models) QCOMPARE(projectorFor(model.path, shelves.settings), model.projector);

        shelves.settings = {.addedModelPaths = {folder / "b.gguf"}};
        QCOMPARE(shelves.list().at(0).projector, forNarrow);
    }

    void aProjectorPairsWhateverTheArchitectureAndItsCompanions() {
        for (const auto& [architecture, type] : {std::pair<std::string, const char*>{"qwen35", "qwen3vl_merger"},
                                                 {"qwen3vl", "qwen3vl_merger"},
                                                 {"gemma3", "gemma3"},
                                                 {"gemma4", "gemma4v"}}) {
            const Shelves shelves;
            TinyModel model = titled("Seer");
            model.keys.set("general.architecture", architecture);
            model.keys.set(architecture + ".embedding_length", int64_t{640});
            // Gemma 4's also hears, and so names its type by another key.
            TinyModel eyes = projector(640, "Seer");
            eyes.keys.set(architecture == "gemma4" ? "clip.vision.projector_type" : "clip.projector_type",
                          std::string(type));
            eyes.keys.set("clip.has_audio_encoder", architecture == "gemma4");
            const fs::path snapshot = shelves.snapshot('1', {{"m-Q4_0.gguf", model.bytes()},
                                                             {"mtp-m-Q4_0.gguf", gguf("Seer draft")},
                                                             {"mmproj-m-F16.gguf", eyes.bytes()},
                                                             {"mmproj-n-F16.gguf", projector(256).bytes()}});
            const std::vector<LocalModel> models = shelves.list();
            QCOMPARE(models.size(), 1U);
            QCOMPARE(models[0].projector, snapshot / "mmproj-m-F16.gguf");
        }
    }

    void aNeighboursProjectorOfTheSameWidthIsLeftToIt() {
        const Shelves shelves;
        const fs::path snapshot = shelves.snapshot('1', {{"Q4_0/m-Q4_0.gguf", gguf("Seer 1B")},
                                                         {"text-Q8_0.gguf", gguf("Text")},
                                                         {"mmproj-F16.gguf", projector(256, "seer-1b").bytes()}});
        QCOMPARE(shelves.list().at(0).projector, snapshot / "mmproj-F16.gguf");
        QVERIFY(!shelves.list().at(1).summary.vision);
        for (const LocalModel& model : shelves.list()) QCOMPARE(projectorFor(model.path, {}), model.projector);
    }

    void everySnapshotCountsAndEveryNameLeadsBack() {
        const Shelves shelves;
        shelves.snapshot('1', {{"m-Q4_0.gguf", gguf("Plain")}, {"m-Q8_0.gguf", gguf("Old")}});
        const fs::path newest =
            shelves.snapshot('2', {{"m-UD-Q4_0.gguf", gguf("Mixed")}, {"m-Q8_0.gguf", gguf("New")}});
        titled("Unlinked").write(newest / "m-F16.gguf");
        const fs::path theirs = shelves.home / "llama/models--a--m/snapshots" / std::string(40, '3');
        titled("Copy").write(theirs / "m-F16.gguf");
        titled("Theirs").write(theirs / "m-Q6_K.gguf");
        qputenv("LLAMA_CACHE", (shelves.home / "llama").c_str());

        std::string titles;
        for (const LocalModel& model : shelves.list()) {
            titles += model.summary.name + ' ';
            QVERIFY(findModel(model.name) == model.path);
        }
        QCOMPARE(titles, "Copy Plain Unlinked Theirs New Mixed ");
        DRAY_VERIFY_ERROR(shelves.remove("a/m:Q6_K"), "belongs to llama.cpp");
    }

    void otherApplicationsModelsAppearOnceAndAreNeverRemoved() {
        Shelves shelves;
        const fs::path studio = titled("S").write(shelves.home / ".lmstudio/models/maker/m/s.gguf");
        titled("L").write(shelves.home / ".cache/llama.cpp/owner_repo_l.gguf");
        const fs::path data = shelves.home / ".local/share";
        for (const char* name : {"g.gguf", "incomplete-h.gguf"}) titled("G").write(data / "nomic.ai/GPT4All" / name);
        titled("J").write(data / "Jan/data/llamacpp/models/o/j/model.gguf");
        writeFile(data / "Jan/data/llamacpp/models/o/j/model.yml",
                  "name: J\r\nmodel_path: llamacpp/models/o/j/model.gguf\r\n");
        writeFile(data / "Jan/data/llamacpp/models/s/model.yml", "model_path: '" + studio.string() + "'\n");
        fs::create_directories(shelves.home / "links");
        fs::create_symlink(studio, shelves.home / "links/soft.gguf");
        fs::create_hard_link(studio, shelves.home / "links/hard.gguf");
        shelves.settings.addModelPath(shelves.home / "links");

        std::string origins;
        for (const LocalModel& model : shelves.list()) {
            origins += model.origin + ',';
            DRAY_VERIFY_ERROR(shelves.remove(model.name), "belongs to " + model.origin);
            QVERIFY(bytesFreedBy(model) == 0 && fs::exists(model.path));
        }
        QCOMPARE(origins, "llama.cpp,LM Studio,Jan,GPT4All,");

        writeFile(shelves.home / ".lmstudio-home-pointer", (shelves.home / "studio").string() + '\n');
        titled("M").write(shelves.home / "moved/maker/m/m.gguf");
        writeFile(shelves.home / "studio/settings.json",
                  fmt::format(R"({{"downloadsFolder": "{}"}})", (shelves.home / "moved").string()));
        DRAY_VERIFY_CONTAINS(shelves.names(), "moved/maker/m/m.gguf");
    }

    void ollamasModelsHaveNamesAndReasons() {
        const Shelves shelves;
        TinyModel joined = titled("Joined");
        joined.tensors.push_back(projector(256).tensors[0]);
        for (const std::string tag : {"1b", "latest"}) {
            shelves.ollama("registry.ollama.ai/library/tiny/" + tag,
                           {{"model", gguf("Tiny")}, {"projector", projector(256).bytes()}});
        }
        shelves.ollama("registry.ollama.ai/me/joined/v1", {{"model", joined.bytes()}});
        shelves.ollama("registry.ollama.ai/library/adapted/latest", {{"model", gguf("Tiny")}, {"adapter", "x"}});
        shelves.ollama("registry.ollama.ai/library/cloud/latest", {});
        shelves.ollama("hf.co/a/m/Q4_0", {{"model", gguf("Hub")}});
        QCOMPARE(shelves.names(), "ollama:hf.co/a/m:Q4_0 ollama:me/joined:v1 ollama:tiny:1b ");

        const std::vector<LocalModel> models = shelves.list();
        for (const LocalModel& model : models) QVERIFY(findModel(model.name) == model.path);
        DRAY_VERIFY_CONTAINS(models[1].summary.unsupported, "v.patch_embd.weight");
        DRAY_VERIFY_CONTAINS(models[1].summary.unsupported, "differ from standard GGUF");
        QVERIFY(models[2].summary.unsupported.empty() && models[2].summary.vision);
        QCOMPARE(resolveModel("ollama:Tiny"), models[2].path);
        DRAY_VERIFY_ERROR(resolveModel("ollama:adapted"), "adapter");
        DRAY_VERIFY_ERROR(resolveModel("ollama:other"), "Ollama has no model");
        DRAY_VERIFY_ERROR(shelves.remove("ollama:tiny:1b"), "ollama rm tiny:1b");
    }

    void theIndexSparesHeadersAndMayBeDamaged() {
        Shelves shelves;
        const fs::path path = titled("Old").write(shelves.home / "m.gguf");
        shelves.settings.addModelPath(path);
        const auto title = [&] { return shelves.list().at(0).summary.name; };
        QCOMPARE(title(), "Old");
        const auto time = fs::last_write_time(path);
        fs::last_write_time(titled("New").write(path), time);
        QCOMPARE(title(), "Old");
        fs::last_write_time(path, time + std::chrono::seconds(1));
        QCOMPARE(title(), "New");

        const std::string index = readFile(stateFile("model-index"));
        QVERIFY(holds([&] {
            std::string damaged = index;
            damaged[*rc::gen::inRange<size_t>(0, index.size())] = *rc::gen::arbitrary<char>();
            if (*rc::gen::arbitrary<bool>()) damaged.resize(*rc::gen::inRange<size_t>(0, index.size()));
            writeFile(stateFile("model-index"), damaged);
            RC_ASSERT(title() == "New");
        }));
    }

    void removalFreesOnlyWhatNothingElseUses() {
        const Shelves shelves;
        const std::string eyes = projector(256).bytes();
        const fs::path old = shelves.snapshot('1', {{"m-Q8_0.gguf", gguf("Old")}});
        shelves.snapshot('2', {{"m-Q8_0.gguf", gguf("New")},
                               {"sub/m-Q4_0.gguf", gguf("Four")},
                               {"m-Q4_1.gguf", gguf("Four")},
                               {"mmproj.gguf", eyes},
                               {"README.md", "card"}});
        DRAY_VERIFY_ERROR(shelves.remove("a/m"), "may mean 3 models");
        DRAY_VERIFY_ERROR(shelves.remove("a/m:Q2_K"), "not among");
        QCOMPARE(bytesFreedBy(modelToRemove({}, "a/m:q8_0")), gguf("Old").size() + gguf("New").size());
        QCOMPARE(shelves.remove("a/m:Q8_0"), gguf("Old").size() + gguf("New").size());
        QVERIFY(!fs::exists(old) && !fs::exists(shelves.blob(gguf("New"))));
        QCOMPARE(shelves.remove("a/m:Q4_0"), 0U);
        QVERIFY(shelves.list().at(0).summary.vision);
        QCOMPARE(shelves.remove(shelves.list().at(0).path), gguf("Four").size() + eyes.size() + 4);
        QVERIFY(!fs::exists(shelves.repository));
    }

    void removalLeavesOtherWeightsAndNoLooseRef() {
        const Shelves shelves;
        const fs::path old =
            shelves.snapshot('1', {{"model.safetensors", "weights"}, {"config.json", "{}"}, {"model.onnx", "theirs"}});
        shelves.snapshot('2', {{"m-Q8_0.gguf", gguf("New")}});
        shelves.remove("a/m:Q8_0");
        QVERIFY(!fs::exists(shelves.repository / "refs/main"));
        QCOMPARE(shelves.remove("a/m"), 7U);
        QVERIFY(readFile(old / "model.onnx") == "theirs" && readFile(old / "config.json") == "{}");
    }

    void removalRespectsLocksAndPausedDownloads() {
        const Shelves shelves;
        const fs::path snapshot = shelves.snapshot('1', {{"m.gguf", gguf("One")}, {"mmproj.gguf", "eyes"}});
        const fs::path locks = shelves.cache / ".locks/models--a--m";
        fs::create_directories(locks);
        const auto partial = [&](const std::string& bytes, const char* suffix, int days) {
            fs::path path = shelves.blob(bytes) += suffix;
            writeFile(path, bytes);
            fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::days(days));
            return path;
        };
        const fs::path stale = partial("stale", ".1234abcd.incomplete", 8);
        const fs::path paused = partial("paused", ".dray-partial", 2);
        const fs::path running = partial("running", ".incomplete", 8);
        {
            hub::DiskFile other(locks / (hashOf("running") + ".lock"));
            std::optional<hub::DiskFile> own(locks / (hashOf(gguf("One")) + ".lock"));
            QVERIFY(other.tryLock() && own->tryLock());
            DRAY_VERIFY_ERROR(shelves.remove("a/m"), "A download is using");
            QVERIFY(fs::exists(snapshot / "m.gguf") && fs::exists(stale));
            own.reset();
            QCOMPARE(shelves.remove("a/m"), gguf("One").size() + 5);
            DRAY_VERIFY_ERROR(shelves.remove("a/m"), "is running");
            QVERIFY(fs::exists(paused) && fs::exists(running) && fs::exists(snapshot / "mmproj.gguf"));
        }
        shelves.remove("a/m");
        QVERIFY(!fs::exists(shelves.repository));
    }

    void aFileInTheSharedStoreGoesWithItsLastUser() {
        const Shelves shelves;
        const std::string bytes = gguf("One");
        shelves.snapshot('1', {{"m-Q8_0.gguf", bytes}});
        const fs::path stored = shelves.cache / "blobs/ee" / std::string(64, 'e');
        writeFile(stored, bytes);
        writeFile(shelves.cache / "blobs/.huggingface-shared-blobs", "1\n");
        writeFile(stored.string() + ".refs",
                  fmt::format("models--a--m/blobs/{0}\nmodels--a--twin/blobs/{0}\n", hashOf(bytes)));
        fs::remove(shelves.blob(bytes));
        fs::create_symlink(stored.lexically_relative(shelves.repository / "blobs"), shelves.blob(bytes));
        fs::copy(shelves.repository, shelves.cache / "models--a--twin",
                 fs::copy_options::recursive | fs::copy_options::copy_symlinks);

        QCOMPARE(shelves.remove("a/m:Q8_0"), 0U);
        QVERIFY(!fs::exists(shelves.repository) && fs::exists(stored));
        {
            hub::DiskFile other(stored.string() + ".lock");
            QVERIFY(other.tryLock());
            DRAY_VERIFY_ERROR(shelves.remove("a/twin:Q8_0"), "A download is using");
        }
        QCOMPARE(shelves.remove("a/twin:Q8_0"), bytes.size());
        QVERIFY(!fs::exists(stored) && !fs::exists(stored.string() + ".refs"));
    }

    void removalFollowsNoLinkOutOfTheCache() {
        const Shelves shelves;
        const fs::path outside = titled("Mine").write(shelves.home / "outside/m-Q4_0.gguf");
        const fs::path snapshot = shelves.snapshot('1', {{"m-Q8_0.gguf", gguf("One")}});
        fs::create_symlink(outside, snapshot / "m-Q4_0.gguf");
        QCOMPARE(shelves.remove("a/m:Q4_0"), 0U);
        fs::create_symlink(outside.parent_path(), snapshot / "sub");
        DRAY_VERIFY_ERROR(shelves.remove("a/m:Q4_0"), "deletes nothing through a link");
        fs::remove(snapshot / "sub");
        fs::rename(shelves.repository / "blobs", shelves.home / "blobs");
        fs::create_symlink(shelves.home / "blobs", shelves.repository / "blobs");
        DRAY_VERIFY_ERROR(shelves.remove("a/m:Q8_0"), "deletes nothing through a link");
        QVERIFY(fs::exists(outside) && fs::exists(snapshot / "m-Q8_0.gguf"));
    }

    void anAddedModelIsOnlyForgotten() {
        Shelves shelves;
        const std::vector<fs::path> shards = writeShards(shelves.home / "set", titled("Split"), 2);
        titled("Other").write(shelves.home / "set/other.gguf");
        shelves.settings.addedModelPaths = {shards[1], shelves.home / "set"};
        const LocalModel model = modelToRemove(shelves.settings, shards[1]);
        QCOMPARE(removeModel(model), 0U);
        forgetModel(shelves.settings, model);
        QCOMPARE(shelves.names(), "set/other.gguf ");
        shelves.settings.addModelPath(shelves.home / "set");
        QCOMPARE(shelves.names(), "set/m-00001-of-00002.gguf set/other.gguf ");
    }

    void quotedYamlReadsBack() {
        QVERIFY(holds([] {
            const QString path = QString::fromStdString(piecedFrom({"a", "/", " ", "#", "'", "\"", "\\", ": ", "模"}));
            const QByteArray json = QJsonDocument(QJsonArray{path}).toJson(QJsonDocument::Compact);
            for (const QString& quoted :
                 {QString(json.mid(1).chopped(1)), QString('\'' + QString(path).replace("'", "''") + '\'')}) {
                RC_ASSERT(yamlText("a_key: b\nkey: " + quoted.toStdString() + " # c\r\n", "key") == path.toStdString());
            }
            RC_ASSERT(yamlText("key:" + *rc::gen::arbitrary<std::string>(), "other").empty());
        }));
    }

    void foreignTextYieldsOnlySafeNames() {
        QVERIFY(holds([] {
            const std::string digest = piecedFrom({"sha256:", std::string(32, 'a'), "../", "\""}).substr(0, 71);
            const std::string blob =
                readOllamaManifest(fmt::format(R"({{"layers": [7, {{"mediaType": "{}", "digest": "{}"}}]}})",
                                               "application/vnd.ollama.image.model", digest))
                    .model;
            RC_ASSERT(blob.empty() || blob == "sha256-" + std::string(64, 'a'));
            const std::string remote = hubRemoteOf(
                "url = " + piecedFrom({"\nurl = https://hf.co/a", "git@hf.co:", "a", "/", "..", ".git", "@", ":"}),
                "https://huggingface.co");
            RC_ASSERT(remote.empty() || (hub::isSafePath(remote) && std::ranges::count(remote, '/') == 1));
        }));
    }
};

QTEST_APPLESS_MAIN(LocalModelsTest)

}  // namespace local_models_test

#include "local_models_test.moc"
