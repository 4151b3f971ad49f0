#include <QApplication>
#include <QFileDialog>

#include "app/library/resolve.h"
#include "tests/support/fake_engine.h"
#include "tests/support/fake_hub.h"
#include "tests/support/lone_home.h"
#include "tests/support/tiny_model.h"
#include "tests/ui/user.h"

namespace choosing_models_test {

using namespace dray;
using namespace dray::test;
using namespace std::string_literals;

namespace {

constexpr const char* kPointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 123456\n";

TinyModel named(const std::string& name) {
    TinyModel model = tinyLlama();
    model.keys.set("general.name", name);
    return model;
}

}  // namespace

// The ways to a model in the real window, from a first run, with a Hub on loopback.
class ChoosingModelsTest : public QObject {
    Q_OBJECT

    void start(std::unique_ptr<app::ChatEngine> engine) {
        user_.reset();
        user_ = std::make_unique<User>(std::move(engine));
    }
    void startScripted() { start(std::make_unique<FakeEngine>(script_)); }
    bool asksFor(const QString& name) {
        if (!user_->clicks("~Another model")) return false;
        user_->sends(name);
        return true;
    }

    std::unique_ptr<Folder> home_;
    std::unique_ptr<FakeHub> hub_;
    Script script_;
    std::unique_ptr<User> user_;

private slots:
    void init() {
        failOnQmlWarnings();
        home_ = std::make_unique<Folder>();
        hub_ = std::make_unique<FakeHub>();
        hub_->use(*home_ / "hub");
        hub_->publish("maker/tiny", {{"Tiny-F16.gguf", named("Tiny").bytes()}});
        useLoneHome(home_->path());
        startScripted();
    }

    void cleanup() { user_.reset(); }

    void aMessageSentDuringTheDownloadIsAnswered() {
        hub_->publish(app::trialModel().name, {{"Trial-F16.gguf", named("Trial").bytes()}});
        hub_->behave({.stallAt = 1000});
        QVERIFY(user_->sees("Quick trial"));
        QVERIFY(hub_->calls().empty());
        QVERIFY(user_->clicks("Download " + QString::fromStdString(app::trialModel().title)));
        QVERIFY(user_->sees("Downloading the model"));
        user_->sends("Are you there?");
        QVERIFY(user_->sees("Stop") && user_->sees("Downloading the model"));
        hub_->behave({});
        QVERIFY(user_->sees("Hello there."));

        // The next start comes back to it.
        startScripted();
        QVERIFY(user_->sees("Trial"));
        user_->sends("And now?");
        QVERIFY(user_->sees("Hello there."));
    }

    void aFirstRunOffersWhatIsHere() {
        QVERIFY(asksFor("maker/tiny") && user_->sees("Q4_K_M"));
        qputenv("DRAY_HOME", (*home_ / "other").c_str());
        startScripted();
        QVERIFY(user_->clicks("Use Tiny"));
        user_->sends("Hi");
        QVERIFY(user_->sees("Hello there."));
    }

    void theTrialModelIsOfferedAmongManyOthers() {
        for (const std::string& name : {"A/a"s, "A/b"s, "A/c"s, app::trialModel().name}) {
            hub_->publish(name, {{"m-F16.gguf", named("Model " + name).bytes()}});
            app::resolveModel(name);
        }
        startScripted();
        QVERIFY(user_->sees("Use Model " + QString::fromStdString(app::trialModel().name)));
    }

    void withNoModelTheDraftStaysAndThePickerOpens() {
        user_->sends("Hi");
        QVERIFY(user_->sees("Open a file"));
        user_->presses(Qt::Key_Escape);
        QVERIFY(user_->stopsSeeing("Open a file"));
        QCOMPARE(user_->draft(), "Hi");
    }

    void noNetworkIsExplained() {
        qputenv("HF_ENDPOINT", FakeHub::deadUrl().c_str());
        QVERIFY(asksFor("maker/tiny"));
        QVERIFY(user_->sees("~Cannot reach"));
        hub_->use(*home_ / "hub");
        QVERIFY(user_->clicks("Try again"));
        QVERIFY(user_->sees("Q4_K_M") && user_->stopsSeeing("~Cannot reach"));
    }

    void aMistypedNameIsLeftBehind() {
        QVERIFY(asksFor("maker/tiy") && user_->sees("Choose a model"));
        QVERIFY(user_->clicks("Dismiss") && user_->sees("Quick trial"));
    }

    void aDownloadThatCannotRunIsLeftBehind() {
        QVERIFY(asksFor("maker/tiny") && user_->sees("Q4_K_M"));
        hub_->publish("maker/odd", {{"Odd-F16.gguf", named("Odd").bytes()}});
        script_.failOnce(Fault::Unsupported, "It is too odd.");
        QVERIFY(user_->clicks("Model") && user_->clicks("Model's name on Hugging Face"));
        user_->presses(Qt::Key_A, Qt::ControlModifier);
        user_->sends("maker/odd");
        QVERIFY(user_->sees("It is too odd."));
        startScripted();
        QVERIFY(user_->sees("Tiny"));
    }

    void aFileIsOpenedByDialog() {
        const auto file = named("Chosen").write(*home_ / "Chosen #2%20.gguf");
        QVERIFY(user_->clicks("Model") && user_->clicks("Open a file"));
        DRAY_EVENTUALLY(QApplication::focusWidget() != nullptr);
        QInputMethodEvent typed;
        typed.setCommitString(QString::fromStdString(file.string()));
        QCoreApplication::sendEvent(QApplication::focusWidget(), &typed);
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
        QVERIFY(user_->sees("Chosen #2%20") && user_->sees("Q4_K_M"));
    }

    void aDroppedFileRunsOnTheRealEngine() {
        start(std::make_unique<GreedyEngine>());
        user_->drops(named("Dropped").write(*home_ / "m.gguf"));
        QVERIFY(user_->sees("Dropped") && user_->sees("What is on your mind?"));
        user_->sends("Hi");
        QVERIFY(user_->sees("Regenerate") && user_->sees("~ of 512"));

        // What is no model leaves the one that works in place.
        writeFile(*home_ / "photo.gguf", "\x89PNG\r\n\x1a\n and so on, for a while");
        user_->drops(*home_ / "photo.gguf");
        QVERIFY(user_->sees("~photo.gguf is not") && user_->sees("~ of 512"));
    }

    void badModelsAreExplained() {
        start(std::make_unique<GreedyEngine>());
        const std::string whole = tinyLlama().bytes();
        writeFile(*home_ / "short.gguf", whole.substr(0, whole.size() / 2));
        user_->drops(*home_ / "short.gguf");
        QVERIFY(user_->sees("~short.gguf is"));

        TinyModel broken = named("Broken");
        broken.keys.set("tokenizer.chat_template", std::string("{% for %}"));
        user_->drops(broken.write(*home_ / "broken.gguf"));
        QVERIFY(user_->sees("~template"));
        user_->sends("Hi");
        QVERIFY(user_->sees("Regenerate") && user_->clicks("Choose a model"));
        QVERIFY(user_->clicks("Model's name on Hugging Face"));
        user_->sends("maker/tiny");
        QVERIFY(user_->sees("~ of 512") && user_->stopsSeeing("~template"));
    }

    void aPlaceholderOffersTheDownload() {
        writeFile(*home_ / "loose.gguf", kPointer);
        user_->drops(*home_ / "loose.gguf");
        QVERIFY(user_->sees("~loose.gguf is a Git LFS pointer") && user_->clicks("Download the model"));
        QVERIFY(user_->sees("Model's name on Hugging Face"));
        user_->presses(Qt::Key_Escape);

        writeFile(*home_ / "clone/Tiny-F16.gguf", kPointer);
        writeFile(*home_ / "clone/.git/config", "[remote \"origin\"]\n\turl = https://huggingface.co/maker/tiny.git\n");
        user_->drops(*home_ / "clone/Tiny-F16.gguf");
        QVERIFY(user_->sees("~Tiny-F16.gguf is a Git LFS pointer") && user_->clicks("Download the model"));
        QVERIFY(user_->sees("Q4_K_M"));
        QVERIFY(hub_->weightBytesSent() > 0);
    }
};

QTEST_MAIN(ChoosingModelsTest)

}  // namespace choosing_models_test

#include "choosing_models_test.moc"
