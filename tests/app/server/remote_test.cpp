#include <QBuffer>
#include <QImage>
#include <csignal>

#include "app/chat/stored_picture.h"
#include "app/remote/endpoint.h"
#include "app/remote/event_stream.h"
#include "app/remote/remote_engine.h"
#include "app/settings/remote_name.h"
#include "tests/support/fake_endpoint.h"
#include "tests/support/fake_engine.h"
#include "tests/support/lone_home.h"
#include "tests/support/patience.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace remote_test {

using namespace dray;
using namespace dray::test;
using Ending = FakeEndpoint::Ending;

class RemoteTest : public QObject {
    Q_OBJECT

    Folder home_;
    Script script_;
    const app::Attachments attachments_{home_ / "history"};
    std::unique_ptr<FakeEndpoint> endpoint_;
    std::unique_ptr<app::ChatEngine> engine_;
    const app::ChatRequest hello_{{{app::Role::User, "Hi"}}};

private slots:
    void init() {
        std::signal(SIGPIPE, SIG_IGN);
        useLoneHome(home_.path());
        endpoint_ = std::make_unique<FakeEndpoint>();
        engine_ = remote::withRemoteModels(std::make_unique<FakeEngine>(script_), attachments_);
        engine_->load("local", {}, {});
        const app::LoadedModel model =
            engine_->load(app::RemoteName{endpoint_->address(), "maker/Giant"}.text(), {}, {});
        QVERIFY(model.summary.name == "Giant" && model.plan.context == 8192 && !script_.loaded);
    }

    void completesAddresses() {
        for (const char* typed :
             {" box:8000", "http://box:8000/", "box:8000/v1/", "http://box:8000/v1/chat/completions"}) {
            QCOMPARE(remote::addressFrom(typed), "http://box:8000/v1");
        }
        QCOMPARE(remote::addressFrom("https://[::1]/api/v2"), "https://[::1]/api/v2");
        for (const char* typed : {"", "file:///etc", "box/#x", "two words"})
            DRAY_VERIFY_ERROR(remote::addressFrom(typed), "not an engine");
        DRAY_VERIFY_ERROR(remote::addressFrom("http://me:secret@box"), "password");
    }

    void sendsItsKey() {
        endpoint_->requireKey("sesame");
        DRAY_VERIFY_ERROR(remote::listModels(endpoint_->address(), "", {}), "wants a key");
        DRAY_VERIFY_ERROR(remote::listModels(endpoint_->address(), "a\r\nb: c", {}), "character");
        DRAY_VERIFY_ERROR(remote::listModels(endpoint_->address() + "0", "sesame", {}), "404");
        QCOMPARE(remote::listModels(endpoint_->address(), "sesame", {}).size(), 1);
    }

    void readsReasoningHoweverItComes() {
        for (const Json& first :
             {Json{{"reasoning_content", "Plan"}}, Json{{"reasoning", "Plan"}}, saying("<think>Plan</think>")}) {
            endpoint_->willReply({{first, saying("Hel"), Json{{"content", nullptr}}, saying("lo")}});
            const Generation reply = engine_->reply(hello_, {}, {});
            QCOMPARE(reply.reasoning + '|' + reply.text, "Plan|Hello");
            QCOMPARE(reply.promptTokens, 7);
        }
    }

    void goesOnFromABeginningThatMayBeRepeated() {
        app::ChatRequest request = hello_;
        request.settings = {.sampling = {.temperature = 0.7F}, .begunText = "Hel"};
        for (const char* first : {"lo", "Hello"}) {
            endpoint_->willReply({{saying(first), saying(" Hel")}});
            QCOMPARE(engine_->reply(request, {}, {}).text, "Hello Hel");
        }
        QVERIFY(endpoint_->asked()["continue_final_message"] == true && endpoint_->asked()["temperature"] == 0.7);
    }

    void aStopHangsUpAndHurryingAsksAgain() {
        std::stop_source stop;
        endpoint_->willReply({{saying("So")}, Ending::Held});
        const Generation stopped =
            engine_->reply(hello_, [&](const ReplyEvent&) { stop.request_stop(); }, {stop.get_token()});
        QVERIFY(stopped.stop == StopReason::Stopped && stopped.text == "So");

        app::ChatRequest request = hello_;
        request.settings.answerNow = (stop = {}).get_token();
        endpoint_->willReply({{Json{{"reasoning", "Plan"}}}, Ending::Held});
        endpoint_->willReply({{saying("Done")}});
        const Generation hurried = engine_->reply(request, [&](const ReplyEvent&) { stop.request_stop(); }, {});
        QCOMPARE(hurried.reasoning + '|' + hurried.text, "Plan|Done");
        QVERIFY(endpoint_->asked()["chat_template_kwargs"]["thinking"] == false);
        QTRY_COMPARE_WITH_TIMEOUT(endpoint_->hangUps, 2, kPatience);
    }

    void anEngineThatCannotSeeIsSparedOnlyEarlierPictures() {
        QImage image(2000, 1000, QImage::Format_RGB32);
        image.fill(Qt::red);
        QBuffer png;
        image.save(&png, "PNG");
        const app::StoredPicture stored = app::storePicture(attachments_, png.data(), "red.png");
        app::ChatRequest request = hello_;
        request.messages[0].pictures = {stored.picture};
        request.messages[0].pictures[0].detail = Detail::Low;
        const FakeEndpoint::Reply blind{{Json{{"error", "image input is not supported"}}}, {}, 500};
        endpoint_->willReply(blind);
        DRAY_VERIFY_ERROR(engine_->reply(request, {}, {}), "image input");
        const QByteArray url =
            QByteArray::fromStdString(endpoint_->asked()["messages"][0]["content"][0]["image_url"]["url"]);
        QCOMPARE(QImage::fromData(QByteArray::fromBase64(url.split(',')[1])).size(), QSize(512, 256));

        request.messages.insert(request.messages.end(), {{app::Role::Assistant, "Red"}, {app::Role::User, "Why?"}});
        endpoint_->willReply(blind);
        endpoint_->willReply({{saying("So")}});
        QCOMPARE(engine_->reply(request, {}, {}).text, "So");
        DRAY_VERIFY_CONTAINS(endpoint_->asked()["messages"][0]["content"], "cannot see");
    }

    void tellsAFullContextFromOtherErrors() {
        endpoint_->willReply(
            {{Json{{"object", "error"}, {"message", "The maximum context length is 8192."}}}, {}, 400});
        try {
            engine_->reply(hello_, {}, {});
            QFAIL("It was answered.");
        } catch (const Error& error) {
            QVERIFY(error.fault() == Fault::ContextFull);
        }
        endpoint_->willReply({{Json{{"error", {{"message", "Overloaded"}}}}}, {}, 503});
        DRAY_VERIFY_ERROR(engine_->reply(hello_, {}, {}), "says: Overloaded");
    }

    void eventsSurviveAnyCutAndLineEnding() {
        QVERIFY(holds([] {
            const auto line = rc::gen::container<std::string>(rc::gen::elementOf(std::string("data: {}\xC3")));
            const auto lines =
                *rc::gen::container<std::vector<std::pair<std::string, std::string>>>(rc::gen::pair(line, line));
            const std::string end = *rc::gen::element<std::string>("\n", "\r", "\r\n");
            std::string bytes;
            std::vector<std::string> expected;
            for (const auto& [first, second] : lines) {
                bytes += fmt::format(": {0}{2}event: x{2}data: {0}{2}data: {1}{2}{2}", first, second, end);
                expected.push_back(fmt::format("{}\n{}", first, second));
            }
            remote::EventStream stream;
            std::vector<std::string> events;
            const size_t step = *rc::gen::inRange(1, 9);
            for (size_t at = 0; at < bytes.size(); at += step)
                std::ranges::copy(stream.add(bytes.substr(at, step)), std::back_inserter(events));
            RC_ASSERT(events == expected);
        }));
        DRAY_VERIFY_ERROR(remote::EventStream().add(std::string(5 << 20, 'x')), "over 4");
    }
};

QTEST_GUILESS_MAIN(RemoteTest)

}  // namespace remote_test

#include "remote_test.moc"
