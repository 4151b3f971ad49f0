#include "app/settings/settings.h"

#include <QJsonDocument>
#include <QJsonObject>

#include "app/settings/folders.h"
#include "inference/memory/plan.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace settings_test {

using namespace dray::app;
using namespace dray::test;

class SettingsTest : public QObject {
    Q_OBJECT

private slots:
    void drayHomeComesBeforeTheXdgFolders() {
        qputenv("XDG_DATA_HOME", "/data");
        qputenv("XDG_CONFIG_HOME", "/config");
        qunsetenv("DRAY_HOME");
        QVERIFY(historyFile() == "/data/dray/history.sqlite");
        QVERIFY(settingsFile() == "/config/dray/settings.json");
        qputenv("DRAY_HOME", "/Модели #1%");
        QVERIFY(historyFile() == "/Модели #1%/history.sqlite");
        QVERIFY(settingsFile() == "/Модели #1%/settings.json");
    }

    void settingsComeBack() {
        const Folder folder;
        const auto file = folder / "new/settings.json";
        QVERIFY(loadSettings(file) == Settings());
        Settings settings{Theme::Dark, "a/b:Q4", {folder / "m.gguf"}, WindowGeometry{-5, 6, 800, 600, true}, false};
        settings.defaults = {
            std::vector{ChosenDevice{"uuid", "Card"}},
            {{Knob::GpuLayers, dray::kAllLayers}, {Knob::CacheType, 1}, {Knob::MemoryLimit, 1LL << 40}}};
        settings.models["a/b"] = {std::vector<ChosenDevice>(), {{Knob::GpuLayers, kAutomatic}, {Knob::CpuExperts, 0}}};
        settings.idleMinutes = 15;
        settings.pictureDetail = dray::Detail::Low;
        settings.chooseDownloadFolder(folder / "one");
        settings.chooseDownloadFolder(folder / "two");
        settings.downloadBytesPerSecond = 5'000'000'000;
        settings.forgottenModelPaths = {folder / "old.gguf"};
        settings.projectors = {{"a/b", folder / "mmproj.gguf"}, {"a/c", ""}};
        saveSettings(file, settings);
        QVERIFY(loadSettings(file) == settings);
    }

    void aFileFromBeforeTheLibraryOpens() {
        const Folder folder;
        writeFile(
            folder / "settings.json",
            R"({"added_model_paths": ["/m"], "defaults": {}, "last_model": "a/b", "models": {"a/b": {"context": 512}},
                      "sidebar_open": true, "theme": "dark", "unload_after_idle_minutes": 0})");
        Settings expected{Theme::Dark, "a/b", {"/m"}};
        expected.models["a/b"].values[Knob::Context] = 512;
        QVERIFY(loadSettings(folder / "settings.json") == expected);
    }

    void aModelsOwnSettingsComeBeforeTheDefaults() {
        const ModelSettings defaults{std::vector{ChosenDevice{"uuid"}}, {{Knob::Context, 512}, {Knob::Threads, 2}}};
        QVERIFY(ModelSettings().over(defaults) == defaults);
        const ModelSettings own{std::vector<ChosenDevice>(), {{Knob::Context, kAutomatic}, {Knob::GpuLayers, 0}}};
        QVERIFY((own.over(defaults) == ModelSettings{.values = {{Knob::GpuLayers, 0}, {Knob::Threads, 2}}}));
    }

    void anyJsonGivesSettingsThatReadBack() {
        QVERIFY(holds([] {
            const auto value = rc::gen::element<std::string>("0", "1", "-1", "2.5", "1e30", "4096", "null", "\"all\"",
                                                             "\"auto\"", "\"q8_0\"", "[]", R"([7, {"id": "x"}])");
            std::string text = "{";
            for (const char* key : {"devices", "gpu_layers", "cpu_experts", "context", "kv_type", "threads"}) {
                text += '"' + std::string(key) + "\":" + *value + ',';
            }
            const QJsonDocument document = QJsonDocument::fromJson((text + "\"memory_limit\":" + *value + '}').c_str());
            RC_ASSERT(document.isObject());
            const ModelSettings settings = readModelSettings(document.object());
            RC_ASSERT(readModelSettings(toJson(settings)) == settings);
            RC_ASSERT(settings[Knob::Context] != 0 && settings[Knob::Threads] <= 1024);
        }));
    }

    void aFileEditedByHandWorks() {
        const Folder folder;
        const auto file = folder / "settings.json";
        writeFile(file, "\xEF\xBB\xBF{\"theme\": \"light\",\r\n\"window\": 7, \"later\": \"kept\"}\r\n");
        QVERIFY(loadSettings(file) == Settings{.theme = Theme::Light});
        saveSettings(file, {});
        DRAY_VERIFY_CONTAINS(readFile(file), "kept");
    }

    void aDamagedFileIsExplainedAndKept() {
        const Folder folder;
        const auto file = folder / "settings.json";
        writeFile(file, "{\"theme\": ");
        DRAY_VERIFY_ERROR(loadSettings(file), "settings.json are damaged");
        saveSettings(file, {.theme = Theme::Dark});
        QVERIFY(loadSettings(file).theme == Theme::Dark);
        QVERIFY(readFile(folder / "settings.json.damaged") == "{\"theme\": ");
    }
};

QTEST_GUILESS_MAIN(SettingsTest)

}  // namespace settings_test

#include "settings_test.moc"
