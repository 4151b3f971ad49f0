#include <QBuffer>
#include <QClipboard>
#include <QGuiApplication>
#include <QMimeData>

#include "app/settings/folders.h"
#include "tests/app/library/shelves.h"
#include "tests/support/fake_engine.h"
#include "tests/ui/user.h"

namespace pictures_window_test {

using namespace dray;
using namespace dray::test;
namespace fs = std::filesystem;

namespace {

constexpr int kRed = 0xff0000;
constexpr int kBlue = 0x0000ff;

QImage flat(int colour) {
    QImage image(400, 200, QImage::Format_RGB32);
    image.fill(QColor(colour));
    return image;
}

QByteArray pngOf(int colour) {
    QBuffer png;
    flat(colour).save(&png, "png");
    return png.data();
}

}  // namespace

// Pictures in the real window, on a scripted engine.
class PicturesWindowTest : public QObject {
    Q_OBJECT

private:
    // A model sees if it is called Seer, or has a projector.
    void start(const std::function<void(app::Settings&)>& change = [](app::Settings&) {}) {
        user_.reset();
        app::Settings settings = app::loadSettings(app::settingsFile());
        change(settings);
        app::saveSettings(app::settingsFile(), settings);
        const auto vision = [](const fs::path& model) {
            const fs::path projector = app::visionOfModel(model).projector;
            app::Vision found = model.stem() == "Seer" || !projector.empty() ? fakeVision() : app::Vision();
            found.projector = projector;
            return found;
        };
        user_ = std::make_unique<User>(std::make_unique<FakeEngine>(*script_), app::Planning{.vision = vision});
    }

    void startBlind() {
        script_->sees = false;
        start(
            [this](app::Settings& settings) { settings.lastModel = tinyLlama().write(*home_ / "Mole.gguf").string(); });
    }

    fs::path picture(const std::string& name, int colour) const {
        writeFile(*home_ / name, pngOf(colour).toStdString());
        return *home_ / name;
    }

    static qsizetype copies() {
        const fs::path folder = app::Attachments(app::historyFile()).folder();
        return QDir(QString::fromStdString(folder.string())).entryList({QString(64, '?')}).size();
    }

    // Whether the middle of the item is drawn in this colour.
    bool shows(const QString& name, int colour) {
        return user_->sees(name) &&
               QTest::qWaitFor(
                   [&] {
                       const QImage screen = user_->window().grabWindow();
                       const QQuickItem* item = user_->find(name);
                       return item != nullptr &&
                              screen.pixelColor(item->mapToScene(item->boundingRect().center()).toPoint()) ==
                                  QColor(colour);
                   },
                   kPatience);
    }

    std::unique_ptr<Folder> home_;
    std::unique_ptr<Script> script_;
    std::unique_ptr<User> user_;

private slots:
    void init() {
        failOnQmlWarnings();
        home_ = std::make_unique<Folder>();
        script_ = std::make_unique<Script>();
        script_->sees = true;
        useLoneHome(home_->path());
        qputenv("DRAY_HOME", (*home_ / "Модели 模型 é #1%").c_str());
        qputenv("HF_HUB_OFFLINE", "1");
        start(
            [this](app::Settings& settings) { settings.lastModel = tinyLlama().write(*home_ / "Seer.gguf").string(); });
    }

    void cleanup() {
        script_->release();
        user_.reset();
    }

    void droppedPicturesAreEncodedOnceAndOutliveTheirFiles() {
        const QString name = "模型 é #1%.jpg";
        user_->drops(picture(name.toStdString(), kRed));
        user_->drops(picture("blue", kBlue));
        QVERIFY(shows("View " + name, kRed) && shows("View blue", kBlue) && user_->sees("200 × 100 · 250 tokens"));
        QTRY_COMPARE_WITH_TIMEOUT(script_->encodingsBegun.load(), 2, kPatience);
        fs::remove(*home_ / name.toStdString());
        user_->sends("What are these?");
        QVERIFY(user_->sees("Regenerate") && user_->find("Remove blue") == nullptr);
        QVERIFY(script_->lastCorners() == std::vector({kRed, kBlue}));

        script_->say({"Still there."});
        start([](app::Settings& settings) { settings.pictureDetail = Detail::Full; });
        QVERIFY(user_->clicks("What are these?") && shows("View " + name, kRed));
        user_->sends("And now?");
        QVERIFY(user_->sees("Still there."));
        QVERIFY(script_->lastCorners() == std::vector({kRed, kBlue}));
        QCOMPARE(script_->encodingsBegun.load(), 2);
    }

    void theViewerMovesAndCloses() {
        user_->drops(picture("red.png", kRed));
        user_->drops(picture("blue.png", kBlue));
        user_->presses(Qt::Key_Return);  // with no words, and before they have been read
        QVERIFY(user_->sees("Regenerate") && script_->lastCorners().size() == 2);
        QVERIFY(user_->clicks("View red.png") && shows("Viewing red.png", kRed) && user_->sees("400 × 200"));
        user_->presses(Qt::Key_Right);
        QVERIFY(shows("Viewing blue.png", kBlue));
        user_->presses(Qt::Key_Escape);
        QVERIFY(user_->stopsSeeing("~Viewing"));
        user_->types("a");
        QCOMPARE(user_->draft(), "a");
    }

    void aBrowsersPictureIsTaken_data() {
        QTest::addColumn<QString>("format");
        QTest::addColumn<QByteArray>("content");
        QTest::newRow("typed") << "image/png" << pngOf(kRed);
        QTest::newRow("untyped") << "application/octet-stream;name=\"a.png\"" << pngOf(kRed);
        QTest::newRow("data URL") << "text/uri-list" << "data:image/png;base64," + pngOf(kRed).toBase64();
    }

    void aBrowsersPictureIsTaken() {
        QFETCH(const QString, format);
        QFETCH(const QByteArray, content);
        QMimeData data;
        data.setUrls({QUrl("https://pictures.invalid/a.png")});
        data.setData(format, content);
        user_->presses(Qt::Key_L, Qt::ControlModifier);
        user_->drags(data);
        QVERIFY(user_->sees("Drop pictures to ask about them"));
        user_->letsGo(data);
        QVERIFY(shows("View Picture", kRed) && user_->find("~Drop pictures") == nullptr);
    }

    void whatCannotBeAttachedIsNamedAndTheDraftStays() {
        user_->drops(picture("good.png", kRed));
        user_->types("Look");
        QMimeData link;
        link.setUrls({QUrl("https://pictures.invalid/cat")});
        user_->drags(link);
        user_->letsGo(link);
        QVERIFY(user_->sees("~Copy the picture itself"));

        writeFile(*home_ / "cut.png", pngOf(kBlue).left(120).toStdString());
        user_->drops(*home_ / "cut.png");
        user_->presses(Qt::Key_Return);
        QVERIFY(user_->sees("~cut.png is") && user_->stopsSeeing("Remove cut.png") && user_->sees("Remove good.png"));
        QCOMPARE(user_->draft(), "Look");
        QCOMPARE(copies(), 1);
        QVERIFY(user_->clicks("Remove good.png"));
        QTRY_COMPARE_WITH_TIMEOUT(copies(), 0, kPatience);
    }

    void pastingAttachesPicturesAndTypesText() {
        QClipboard& clipboard = *QGuiApplication::clipboard();
        clipboard.setImage(flat(kRed));
        user_->presses(Qt::Key_V, Qt::ControlModifier);
        QVERIFY(shows("View Picture", kRed));

        auto* copiedFile = new QMimeData;
        copiedFile->setUrls({QUrl::fromLocalFile(QString::fromStdString(picture("blue.png", kBlue).string()))});
        clipboard.setMimeData(copiedFile);
        user_->presses(Qt::Key_V, Qt::ControlModifier);
        QVERIFY(shows("View blue.png", kBlue));

        auto* cells = new QMimeData;
        cells->setText("1\t2");
        cells->setImageData(flat(kRed));
        clipboard.setMimeData(cells);
        user_->presses(Qt::Key_V, Qt::ControlModifier);
        QCOMPARE(user_->draft(), "1\t2");
        QCOMPARE(user_->screen().count("Remove "), 2);
    }

    void picturesCanBePicked() {
        picture("a.png", kRed);
        picture("B.JPG", kBlue);
        QVERIFY(user_->clicks("Attach pictures or files"));
        QVERIFY(user_->picksFile(QString(R"("%1/a.png" "%1/B.JPG")").arg(home_->path().c_str())));
        QVERIFY(shows("View a.png", kRed) && shows("View B.JPG", kBlue));
    }

    void encodingShowsItsProgressAndStops() {
        script_->holdEncoding = true;
        user_->drops(picture("red.png", kRed));
        QVERIFY(user_->sees("~Looking at the picture · ") && user_->clicks("Stop looking"));
        QTRY_COMPARE_WITH_TIMEOUT(script_->encodingsStopped.load(), 1, kPatience);
        QVERIFY(user_->stopsSeeing("~Looking at") && user_->sees("Remove red.png"));

        user_->sends("Hi");
        QVERIFY(user_->sees("Looking at the picture") && user_->sees("25%") && user_->clicks("Stop"));
        QTRY_COMPARE_WITH_TIMEOUT(script_->encodingsStopped.load(), 2, kPatience);
        script_->release();
        QVERIFY(user_->clicks("Regenerate") && user_->sees("Hello there."));
        QVERIFY(script_->lastCorners() == std::vector{kRed});
    }

    void aSentMessageTakesOverTheEncodingThatWasBegun() {
        script_->holdEncoding = true;
        user_->drops(picture("red.png", kRed));
        QVERIFY(user_->sees("~Looking at the picture · "));
        user_->sends("Hi");
        QVERIFY(user_->sees("Looking at the picture"));
        script_->release();
        QVERIFY(user_->sees("Hello there."));
        QCOMPARE(script_->encodingsBegun.load(), 1);
    }

    void aBlindModelSaysSoAtTheDrop() {
        startBlind();
        user_->drops(picture("red.png", kRed));
        QVERIFY(user_->sees("~cannot see pictures") && user_->sees("~Get SmolVLM 256M"));
        user_->sends("Hi");
        QCOMPARE(user_->draft(), "Hi");
        QCOMPARE(script_->loads.load(), 0);
        QVERIFY(user_->clicks("Remove red.png") && user_->stopsSeeing("~cannot see pictures"));
    }

    void aBlindModelIsOfferedItsProjectorOrAnother() {
        fs::create_directory(*home_ / "eyes");
        projector(256).write(*home_ / "eyes/mmproj.gguf");
        const std::string model = titled("Owl").write(*home_ / "eyes/owl.gguf").string();
        start([&](app::Settings& settings) {
            settings.addModelPath(*home_ / "eyes");
            settings.projectors[model] = "";
            settings.lastModel = model;
        });
        user_->drops(picture("red.png", kRed));
        QVERIFY(user_->sees("Owl cannot see pictures.") && user_->clicks("Use its projector"));
        QTRY_COMPARE_WITH_TIMEOUT(script_->encodingsBegun.load(), 1, kPatience);

        QVERIFY(user_->clicks("Remove red.png"));
        startBlind();
        user_->drops(picture("blue.png", kBlue));
        QVERIFY(user_->sees("Use Owl"));
        script_->sees = true;
        QVERIFY(user_->clicks("Use Owl") && user_->sees("~250 tokens"));
        user_->sends("Hi");
        QVERIFY(user_->sees("Hello there.") && script_->lastCorners() == std::vector{kBlue});
    }

    void aBlindModelDoesNotPretendToSeeOldPictures() {
        user_->drops(picture("red.png", kRed));
        user_->sends("Look");
        QVERIFY(user_->sees("Regenerate"));
        startBlind();
        QVERIFY(user_->clicks("Look") && user_->sees("~does not see the pictures in this conversation"));
        QVERIFY(user_->clicks("Regenerate") && user_->sees("~so it has not been answered"));
        user_->sends("Never mind");
        QVERIFY(user_->sees("~Did not see the picture"));
        QVERIFY(script_->lastCorners().empty() && script_->lastPrompt().at(0).text.starts_with("[A picture"));
    }

    void aPictureThatExceedsTheContextIsCaughtBeforeEncoding() {
        script_->plan = [](const PlanSettings&) { return Plan{.context = 256}; };
        user_->presses(Qt::Key_Comma, Qt::ControlModifier);
        user_->turnsWheel(-6);
        QVERIFY(user_->clicks("Picture detail: Full"));
        user_->drops(picture("red.png", kRed));
        QVERIFY(user_->sees("~000 tokens, and the context has room for 224") && user_->sees("Enlarge the context"));
        QCOMPARE(script_->encodingsBegun.load(), 0);
        QVERIFY(user_->clicks("Use less detail") && user_->sees("100 × 50 · 60 tokens"));
        user_->sends("Hi");
        QVERIFY(user_->sees("Hello there."));

        // Sent before the context is known.
        script_->holdLoading = true;
        start();
        user_->drops(picture("blue.png", kBlue));
        user_->sends("Hi");
        QVERIFY(user_->sees("Stop"));
        script_->release();
        QVERIFY(user_->sees("~too many for a context of 256"));
        QCOMPARE(script_->encodingsBegun.load(), 1);
        QVERIFY(user_->clicks("Use less detail") && user_->sees("Hello there."));
    }
};

QTEST_MAIN(PicturesWindowTest)

}  // namespace pictures_window_test

#include "pictures_window_test.moc"
