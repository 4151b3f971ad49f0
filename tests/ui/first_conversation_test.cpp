#include <curl/curl.h>

#include <QPainter>

#include "app/settings/folders.h"
#include "tests/support/real_model.h"
#include "tests/ui/user.h"

namespace first_conversation_test {

using namespace dray;
using namespace dray::test;

namespace {

// Asked without Dray's own client, so that a fault there fails the test and does not skip it.
bool hubIsReachable() {
    const std::string url = "https://huggingface.co/" + app::trialModel().name + "/resolve/main/config.json";
    const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
    curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_NOBODY, 1L);
    curl_easy_setopt(curl.get(), CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT, 15L);
    return curl_easy_perform(curl.get()) == CURLE_OK;
}

class CountingEngine : public GreedyEngine {
public:
    EncodedPicture encode(const Picture& picture, Detail detail, const Control& control) override {
        ++encodings;
        return GreedyEngine::encode(picture, detail, control);
    }

    static inline std::atomic<int> encodings = 0;
};

void drawRedCircle(const std::filesystem::path& file) {
    QImage image(512, 512, QImage::Format_RGB32);
    image.fill(Qt::white);
    QPainter painter(&image);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(Qt::red);
    painter.drawEllipse(QPoint(256, 256), 180, 180);
    painter.end();
    image.save(QString::fromStdString(file.string()));
}

QString lastReply() {
    const app::History history(app::historyFile());
    const auto chats = history.list();
    const auto chat = chats.empty() ? std::nullopt : history.load(chats.front().id);
    if (!chat || chat->messages.back().status == app::Status::Streaming) return {};
    return QString::fromStdString(chat->messages.back().text()).toLower();
}

}  // namespace

// A new user's first minutes, with nothing stood in for: the real window, Hub, model and engine.
class FirstConversationTest : public QObject {
    Q_OBJECT

private slots:
    void init() {
        failOnQmlWarnings();
        for (const char* name : {"HF_HUB_CACHE", "HF_ENDPOINT", "DRAY_CPU"}) qunsetenv(name);
    }

    void aDroppedPictureIsSeenAndRemembered() {
        const auto model = realSeeingModelPath();
        if (!model) QSKIP("SmolVLM-256M-Instruct is not on this machine.");
        const Folder home;
        qputenv("DRAY_HOME", (home / "dray").c_str());
        app::saveSettings(app::settingsFile(), {.lastModel = model->string(), .pictureDetail = Detail::Low});
        const QString question = "What shape is this?";
        {
            User user(std::make_unique<CountingEngine>());
            drawRedCircle(home / "drawing.png");
            user.drops(home / "drawing.png");
            QVERIFY(user.clicks("View drawing.png") && user.clicks("Close"));
            std::filesystem::remove(home / "drawing.png");
            user.sends(question);
            QVERIFY(user.sees("Regenerate", 480'000));
        }
        QVERIFY2(lastReply().contains("circle"), qPrintable(lastReply()));
        {
            User user(std::make_unique<CountingEngine>());
            QVERIFY(user.clicks(question) && user.sees("View drawing.png"));
            user.sends("What colour is it?");
            QVERIFY(user.sees("Stop") && user.stopsSeeing("Stop", 100'000));
        }
        QVERIFY2(lastReply().contains(QRegularExpression(R"(\bred\b)")), qPrintable(lastReply()));
        QCOMPARE(CountingEngine::encodings.load(), 1);
    }

    void fromAFirstRunToAnAnswerThatLasts() {
        if (qEnvironmentVariableIsSet("HF_HUB_OFFLINE") || !hubIsReachable()) QSKIP("huggingface.co is out of reach.");
        const Folder home;
        qputenv("DRAY_HOME", (home / "dray").c_str());
        qputenv("HF_HOME", (home / "hub").c_str());
        const QString question = "What is the capital of France?";
        {
            auto owned = std::make_unique<GreedyEngine>();
            app::LocalEngine& engine = *owned;
            User user(std::move(owned));
            QVERIFY(user.clicks("Download " + QString::fromStdString(app::trialModel().title)));
            user.sends(question);
            QVERIFY(user.sees("Regenerate", 480'000));
            QVERIFY(user.sees("~Paris") && user.sees("~tokens/s"));

            QVERIFY(engine.sequence().model().plan().devices == std::vector<std::string>{"cpu"});
#ifdef __x86_64__
            QCOMPARE(probeMachine().instructionSet != InstructionSet::Portable, __builtin_cpu_supports("avx2") != 0);
#endif
        }

        User user(std::make_unique<GreedyEngine>());
        QVERIFY(user.clicks(question));
        QVERIFY(user.sees("~Paris"));
    }
};

QTEST_MAIN(FirstConversationTest)

}  // namespace first_conversation_test

#include "first_conversation_test.moc"
