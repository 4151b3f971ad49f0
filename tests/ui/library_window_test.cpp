#include "app/library/resolve.h"
#include "tests/support/fake_engine.h"
#include "tests/support/fake_hub.h"
#include "tests/support/lone_home.h"
#include "tests/support/tiny_model.h"
#include "tests/ui/user.h"

namespace library_window_test {

using namespace dray;
using namespace dray::test;

namespace {

TinyModel named(const std::string& name, Format format = Format::F16) {
    TinyModel model = tinyLlama(format);
    model.keys.set("general.name", name);
    return model;
}

}  // namespace

// The library and the downloads in the real window, with a Hub on loopback.
class LibraryWindowTest : public QObject {
    Q_OBJECT

    void start() {
        user_.reset();
        user_ = std::make_unique<User>(std::make_unique<FakeEngine>(script_));
    }
    bool opens(const QString& name) {
        if (!user_->clicks("Library")) return false;
        user_->sends(name);
        return user_->sees("Choose a size");
    }
    bool isAbove(const QString& first, const QString& second) {
        const QQuickItem* upper = user_->find(first);
        const QQuickItem* lower = user_->find(second);
        return upper != nullptr && lower != nullptr && upper->y() < lower->y();
    }
    int requests(const std::string& part) const {
        return static_cast<int>(std::ranges::count_if(hub_->calls(), [&](const FakeHub::Call& call) {
            return (call.path + "?" + call.query).find(part) != std::string::npos;
        }));
    }

    std::unique_ptr<Folder> home_;
    std::unique_ptr<FakeHub> hub_;
    Script script_;
    std::unique_ptr<User> user_;

private slots:
    void init() {
        failOnQmlWarnings();
        home_ = std::make_unique<Folder>();
        useLoneHome(home_->path());
        hub_ = std::make_unique<FakeHub>();
        hub_->use(*home_ / "hub");
        const std::string card = "<div>A <b>small</b> model.</div>\n\n![logo](" + hub_->url() + "/logo.png)\n";
        hub_->publish("maker/tiny", {{"Tiny-F16.gguf", named("Tiny").bytes()},
                                     {"Tiny-Q8_0.gguf", named("Tiny", Format::Q8_0).bytes()},
                                     {"README.md", card}});
        hub_->describe("maker/tiny", {.downloads = 1000, .licence = "mit"});
        start();
    }

    void cleanup() { user_.reset(); }

    void aModelIsFoundJudgedDownloadedUsedAndDeleted() {
        QVERIFY(hub_->calls().empty());
        QVERIFY(user_->clicks("Library"));
        user_->types("tiny");
        QVERIFY(user_->clicks("Open tiny"));
        QCOMPARE(requests("search=t"), 1);
        QVERIFY(user_->sees("~Runs in memory") && user_->sees("Best here") && user_->sees("~mit licence"));
        QVERIFY(user_->sees("~A small model.") && user_->sees("~logo"));
        QCOMPARE(requests("logo.png"), 0);

        QVERIFY(user_->clicks("Download Q8_0") && user_->clicks("Use Q8_0"));
        user_->sends("Hi");
        QVERIFY(user_->sees("Hello there."));

        QVERIFY(user_->clicks("Library") && user_->clicks("My models") && user_->clicks("Open Tiny"));
        QVERIFY(user_->clicks("Delete…") && user_->sees("~Deleting “Tiny” frees") && user_->clicks("Delete model"));
        QVERIFY(user_->sees("~Deleted Tiny") && user_->sees("~No models yet"));
        QVERIFY(!script_.loaded && !app::findModel("maker/tiny:Q8_0"));
        QVERIFY(user_->clicks("Discover") && user_->sees("Download Q8_0"));
    }

    void searchPagesSortsAndFiltersByKeyboard() {
        for (int i = 1; i <= 4; ++i) {
            const std::string name = "maker/zoo" + std::to_string(i);
            hub_->publish(name, {{"m-F16.gguf", named(name).bytes()}});
            hub_->describe(name,
                           {.downloads = i, .likes = 9 - i, .task = i == 2 ? "image-text-to-text" : "text-generation"});
        }
        hub_->behave({.searchPageLength = 2});
        user_->presses(Qt::Key_L, Qt::ControlModifier);
        user_->types("zoo");
        QVERIFY(user_->sees("Open zoo4") && user_->sees("Open zoo1"));
        user_->presses(Qt::Key_Down);
        user_->presses(Qt::Key_Down);
        user_->presses(Qt::Key_Return);
        QVERIFY(user_->sees("~maker/zoo3"));

        QVERIFY(user_->clicks("Sort by") && user_->clicks("Sort by: Liked"));
        DRAY_EVENTUALLY(isAbove("Open zoo1", "Open zoo4"));
        QVERIFY(user_->clicks("Vision") && user_->sees("Open zoo2") && user_->sees("~other models chat in text"));
        QVERIFY(user_->stopsSeeing("Open zoo1"));
    }

    void theLibraryAndThePickerShareADownloadThatOutlivesARestart() {
        hub_->behave({.bytesPerSecond = 2000});
        QVERIFY(opens("maker/tiny") && user_->clicks("Download F16") && user_->sees("Pause F16"));
        user_->presses(Qt::Key_Escape);
        QVERIFY(user_->clicks("~Another model"));
        user_->sends("maker/tiny:F16");
        QVERIFY(user_->sees("Downloading the model") && user_->clicks("Downloads"));
        QVERIFY(user_->clicks("Pause tiny:F16") && user_->sees("~Paused"));
        QVERIFY(user_->clicks("Resume tiny:F16") && user_->sees("Pause tiny:F16"));
        user_.reset();
        hub_->behave({});
        start();
        user_->presses(Qt::Key_J, Qt::ControlModifier);
        QVERIFY(user_->sees("Use tiny:F16"));
        QVERIFY(app::findModel("maker/tiny:F16"));
    }

    void aGatedModelLeadsToTheTokenWhichIsNeverShown() {
        hub_->describe("maker/tiny", {.gated = true});
        hub_->behave({.acceptedToken = "right"});
        QVERIFY(opens("maker/tiny") && user_->sees("~This model is gated"));
        QVERIFY(user_->clicks("Download F16") && user_->clicks("Details F16"));
        QVERIFY(user_->sees("Speed limit") && user_->clicks("Enter a token"));
        user_->sends("sesame");
        QVERIFY(user_->sees("~HF_TOKEN"));  // the remedy where there is no keychain
        QCOMPARE(user_->window().activeFocusItem()->property("text"), QVariant(QString()));
        QVERIFY(user_->clicks("Downloads") && user_->clicks("Cancel tiny:F16") && user_->sees("Find a model"));
    }

    void localModelsWorkInANarrowWindowWithNoNetwork() {
        qputenv("HF_ENDPOINT", FakeHub::deadUrl().c_str());
        user_->window().resize(720, 480);
        user_->presses(Qt::Key_L, Qt::ControlModifier);
        QVERIFY(user_->sees("~Cannot reach") && user_->sees("Good on this machine"));

        writeFile(*home_ / "photo.dat", "\x89PNG\r\n\x1a\n and so on, for a while");
        user_->drops(*home_ / "photo.dat");
        QVERIFY(user_->sees("~photo.dat is not"));
        std::filesystem::create_directory(*home_ / "mine");
        const auto kept = named("First").write(*home_ / "mine/first.gguf");
        named("Second").write(*home_ / "mine/second.gguf");
        user_->drops(*home_ / "mine");
        QVERIFY(user_->sees("Added 2 models from mine.") && user_->clicks("Open First"));
        QVERIFY(user_->clicks("Forget…") && user_->clicks("Forget model") && user_->stopsSeeing("Open First"));
        QVERIFY(std::filesystem::exists(kept));
        QVERIFY(user_->clicks("Open Second") && user_->clicks("Use with settings…") &&
                user_->sees("Model settings pane"));
    }
};

QTEST_MAIN(LibraryWindowTest)

}  // namespace library_window_test

#include "library_window_test.moc"
