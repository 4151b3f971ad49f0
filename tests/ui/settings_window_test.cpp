#include <QClipboard>
#include <QDir>
#include <QGuiApplication>

#include "app/settings/folders.h"
#include "tests/support/fake_engine.h"
#include "tests/support/mock_machine.h"
#include "tests/support/tiny_model.h"
#include "tests/ui/user.h"

namespace settings_window_test {

using namespace dray;
using namespace dray::test;

namespace {

const Gpu kIntegrated = mockGpu("Built-in", Gpu::Kind::Integrated, 2 * kGiB);
const Gpu kDiscrete = mockGpu("Big card", Gpu::Kind::Discrete, 6 * kGiB);
const Gpu kSoftware = mockGpu("Emulated", Gpu::Kind::Software, 2 * kGiB);

Gpu withOneGibFree(Gpu gpu) {
    gpu.freeBytes = kGiB;
    return gpu;
}

}  // namespace

// The settings, and faults of devices, in the real window on a mock machine.
class SettingsWindowTest : public QObject {
    Q_OBJECT

    void start() {
        user_.reset();
        user_ = std::make_unique<User>(std::make_unique<FakeEngine>(*script_), machine_->planning());
    }

    bool seesPanel() {
        const auto slidIn = [this] {
            const QQuickItem* panel = user_->find("Model settings pane");
            return panel != nullptr && panel->mapToScene({}).x() + panel->width() == user_->window().width();
        };
        return QTest::qWaitFor(slidIn, kPatience) && user_->sees("~Memory: ");
    }

    bool opensPanel() { return user_->clicks("Model settings") && seesPanel(); }

    std::unique_ptr<Folder> home_;
    std::unique_ptr<Script> script_;
    std::unique_ptr<MockMachine> machine_;
    std::unique_ptr<User> user_;

private slots:
    // In newer versions of Qt, the C locale does not group digits.
    void initTestCase() { QLocale::setDefault(QLocale("en_US")); }

    void init() {
        failOnQmlWarnings();
        home_ = std::make_unique<Folder>();
        script_ = std::make_unique<Script>();
        machine_ = std::make_unique<MockMachine>();
        machine_->setGpus({kIntegrated, kDiscrete, kSoftware});
        script_->plan = [this](const PlanSettings& wishes) { return MockMachine::plan(machine_->machine(), wishes); };
        for (const char* name : {"DRAY_HOME", "HF_HUB_CACHE", "HOME"}) qputenv(name, home_->path().c_str());
        app::saveSettings(app::settingsFile(), {.lastModel = tinyLlama().write(*home_ / "Tiny.gguf").string()});
        start();
    }

    void cleanup() {
        script_->release();
        machine_->holdPlanning = false;
        user_.reset();
    }

    void theForecastFollowsTheSlidersAndRefusesBeforeLoading() {
        QVERIFY(opensPanel() && user_->sees("About 70 tokens/s") && user_->sees("Big card: 6.0 of 6.0 GiB"));
        QVERIFY(user_->reaches("GPU offload"));
        user_->presses(Qt::Key_Left);
        QVERIFY(user_->sees("About 60 tokens/s") && user_->sees("Memory: 4.0 of 32.0 GiB") && user_->sees("5 layers"));
        user_->presses(Qt::Key_End);
        QVERIFY(user_->sees("The layers do not fit on the card.") && !user_->find("Load")->isEnabled());
        QVERIFY(user_->clicks("GPU offload: back to automatic") && user_->sees("About 70 tokens/s"));
        QCOMPARE(script_->loads.load(), 0);
        user_->presses(Qt::Key_Escape);
        QVERIFY(user_->stopsSeeing("GPU offload"));
        user_->types("back");
        QCOMPARE(user_->draft(), "back");
    }

    void onlyTheLatestChangeIsPlannedAndTheWindowGoesOn() {
        QVERIFY(opensPanel() && user_->reaches("GPU offload"));
        machine_->holdPlanning = true;
        const int before = machine_->plans;
        for (int i = 0; i < 5; ++i) user_->presses(Qt::Key_Left);
        QVERIFY(user_->sees("1 layer") && user_->sees("About 70 tokens/s"));
        machine_->holdPlanning = false;
        QVERIFY(user_->sees("About 20 tokens/s"));
        QCOMPARE(machine_->plans - before, 2);
    }

    void aModelFollowsTheDefaultsUnlessItHasItsOwn() {
        QVERIFY(user_->clicks("Settings") && user_->sees("~Memory: ") && user_->reaches("Context size"));
        user_->presses(Qt::Key_End);
        QVERIFY(user_->reaches("Unload when idle: After 5 min"));
        user_->presses(Qt::Key_Space);
        start();
        QCOMPARE(app::loadSettings(app::settingsFile()).idleMinutes, 5);
        // No more than the model was trained for.
        QVERIFY(opensPanel() && user_->sees("Default: 32,768 tokens"));
        QVERIFY(user_->clicks("Load") && user_->sees("Loaded on Big card"));
        QCOMPARE(script_->lastWishes().context, 32768);

        QVERIFY(user_->clicks("Context size: back to automatic") && user_->sees("Changes apply at your next message"));
        QVERIFY(user_->clicks("Reload now") && user_->sees("Loaded on Big card"));
        QVERIFY(!script_->lastWishes().context);
        QVERIFY(user_->clicks("Context size: use the default") && user_->sees("Default: 32,768 tokens"));
    }

    void theChoiceFollowsTheCard() {
        QVERIFY(user_->clicks("Settings") && user_->sees("~Memory: ") && user_->clicks("Device: Built-in"));
        machine_->setGpus({kSoftware, kDiscrete, kIntegrated});
        start();
        user_->sends("Hi");
        QVERIFY(user_->sees("Hello there.") && user_->clicks("Settings") && user_->sees("Built-in is in use"));
        QVERIFY(script_->lastWishes().devices == std::vector{kIntegrated.uuid});

        machine_->setGpus({kDiscrete});
        start();
        user_->sends("Hi");
        QVERIFY(user_->sees("~The chosen GPU, Built-in, is gone"));
        QCOMPARE(script_->loads.load(), 1);
        QVERIFY(user_->clicks("Change the settings") && seesPanel() && user_->sees("Cannot be loaded") &&
                user_->clicks("Devices"));
        QVERIFY(user_->sees("~Gone") && user_->clicks("Device: Automatic") && user_->clicks("Load"));
        QVERIFY(user_->sees("Hello there.") && user_->sees("Loaded on Big card"));
    }

    void otherProgramsMemoryCountsButNotTheModelsOwn() {
        machine_->setGpus({withOneGibFree(kDiscrete)});
        QVERIFY(opensPanel() && user_->sees("About 20 tokens/s") && user_->sees("~Other programs hold"));

        machine_->setGpus({kDiscrete});
        start();
        user_->sends("Hi");
        QVERIFY(user_->sees("Hello there."));
        Gpu full = kDiscrete;
        full.freeBytes = 0;
        machine_->setGpus({full});
        QVERIFY(opensPanel() && user_->sees("About 70 tokens/s") && !user_->find("~Other programs hold"));
    }

    void whatALoadHadToGiveUpIsTold() {
        script_->plan = [](const PlanSettings&) { return Plan{.notes = {"An allocation failed, so less is on it."}}; };
        script_->loadingPhase = Progress::Phase::Checking;
        script_->holdLoading = true;
        user_->sends("Hi");
        QVERIFY(user_->sees("Checking the devices"));
        script_->release();
        QVERIFY(user_->sees("~An allocation failed") && user_->clicks("Dismiss") &&
                user_->stopsSeeing("~An allocation"));
    }

    void aLostDeviceOffersTheCpu() {
        user_->sends("One");
        QVERIFY(user_->sees("Hello there."));
        script_->say({"Half", " and the rest."});
        script_->losesDeviceAt = 1;
        user_->sends("Two");
        QVERIFY(user_->sees("Half") && user_->sees("The GPU was lost."));
        QVERIFY(user_->clicks("Continue on the CPU") && user_->sees("Half and the rest."));
        QVERIFY(opensPanel() && user_->sees("On the CPU since the GPU failed"));
        QVERIFY(user_->clicks("Reload now") && user_->sees("Loaded on Big card"));
    }

    void diagnosticsHoldNothingPrivate() {
        qputenv("HF_TOKEN", "sesame-token");
        script_->say({"Confidential answer"});
        user_->sends("Confidential question");
        QVERIFY(user_->sees("Confidential answer"));
        script_->failOnce(Fault::BadTemplate, "The template refuses \"Confidential question\".");
        user_->sends("Confidential again");
        QVERIFY(user_->sees("~The template refuses") && user_->clicks("Settings"));
        QVERIFY(user_->sees("~Memory: ") && user_->clicks("Unload"));
        const std::string user = QDir::home().dirName().toStdString();
        script_->failOnce(Fault::Io,
                          "No /media/" + user +
                              "/m.gguf at https://me:password@hub.invalid/m?key=signature with sesame-token or "
                              "hf_abcdefghijklmnopqrstuvwxyz");
        QVERIFY(user_->clicks("Load"));
        DRAY_EVENTUALLY(script_->loads == 2 && user_->find("Not loaded") && user_->find("Load"));

        QVERIFY(user_->reaches("Copy diagnostics"));
        user_->presses(Qt::Key_Space);
        QVERIFY(user_->sees("Copied"));
        const std::string text = QGuiApplication::clipboard()->text().toStdString();
        for (const char* part : {"Mock CPU", "Big card", "Mockdriver 1.2", "~/Tiny.gguf", "6 of 8 layers", "wrote 1",
                                 "kv cache", "reply failed: the chat template", "load failed: No /media/"}) {
            QVERIFY2(text.find(part) != std::string::npos, text.c_str());
        }
        for (const char* secret : {"Confidential", "sesame", "hf_abc", "password", "signature", user.c_str()}) {
            QVERIFY2(text.find(secret) == std::string::npos, text.c_str());
        }
        qunsetenv("HF_TOKEN");
    }

    void theSmallestWindowReachesEverySetting() {
        user_->window().resize(720, 480);
        DRAY_EVENTUALLY(user_->window().contentItem()->width() == 720);
        user_->presses(Qt::Key_M, Qt::ControlModifier | Qt::ShiftModifier);
        QVERIFY(seesPanel() && user_->reaches("Advanced"));
        user_->presses(Qt::Key_Space);
        QVERIFY(user_->reaches("Cache type: 16-bit"));
        user_->presses(Qt::Key_Right);
        QVERIFY(user_->reaches("Threads"));
        user_->presses(Qt::Key_Home);
        QVERIFY(user_->clicks("Load") && user_->sees("Loaded on Big card"));
        QVERIFY(script_->lastWishes() == (PlanSettings{.threads = 1, .cacheType = CacheType::Q8}));
    }
};

QTEST_MAIN(SettingsWindowTest)

}  // namespace settings_window_test

#include "settings_window_test.moc"
