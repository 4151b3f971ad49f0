// The server's guards and its queue, on a scripted engine. openai_test.py has its answers, from real models.

#include "app/server/server.h"

#include <httplib.h>

#include <QCoreApplication>
#include <future>
#include <nlohmann/json.hpp>
#include <random>

#include "app/server/limits.h"
#include "tests/support/fake_engine.h"
#include "tests/support/lone_home.h"
#include "tests/support/patience.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace server_test {

using namespace dray;
using namespace dray::test;

namespace {

const std::string kHello = R"({"messages": [{"role": "user", "content": "Hi"}])";

struct Answer {
    int status = 0;
    std::string body;
    httplib::Headers headers;
};

// The server needs this thread's event loop, so clients have threads of their own.
template <typename Result>
Result awaited(std::future<Result> future) {
    while (future.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready)
        QCoreApplication::processEvents();
    return future.get();
}

}  // namespace

class ServerTest : public QObject {
    Q_OBJECT

    void start(server::ServerSettings settings = {}) {
        server_.reset();
        settings.port = 0;
        const server::Offering offering{[] { return std::optional(server::ServedModel{"usual", "/models/usual"}); },
                                        [] { return std::vector<server::ServedModel>{{"other", "/models/other"}}; }};
        server_ = std::make_unique<server::Server>(settings, offering, *slot_, [this](bool busy) { busy_ = busy; });
    }

    int port() const { return QUrl(QString::fromStdString(server_->url())).port(); }

    // It hangs up once it has received `enough`.
    std::future<Answer> send(const std::string& body, const httplib::Headers& headers = {},
                             const std::string& route = "POST /v1/chat/completions",
                             const std::string& enough = "never") {
        return std::async(std::launch::async, [=, port = port()] {
            httplib::Request request;
            request.method = route.substr(0, route.find(' '));
            request.path = route.substr(route.find(' ') + 1);
            request.headers = headers;
            request.body = body;
            Answer answer;
            request.response_handler = [&](const httplib::Response& response) {
                answer = {response.status, "", response.headers};
                return true;
            };
            request.content_receiver = [&](const char* bytes, size_t count, uint64_t, uint64_t) {
                return answer.body.append(bytes, count).find(enough) == std::string::npos;
            };
            httplib::Client client("127.0.0.1", port);
            client.set_read_timeout(60);
            if (const auto result = client.send(request)) answer = {result->status, answer.body, result->headers};
            return answer;
        });
    }

    int statusWith(const httplib::Headers& headers) { return awaited(send("", headers, "GET /v1/models")).status; }

    std::unique_ptr<Folder> home_;
    std::unique_ptr<Script> script_;
    std::unique_ptr<app::ModelSlot> slot_;
    std::unique_ptr<server::Server> server_;
    bool busy_ = false;

private slots:
    void init() {
        home_ = std::make_unique<Folder>();
        useLoneHome(home_->path());
        script_ = std::make_unique<Script>();
        slot_ = std::make_unique<app::ModelSlot>(
            std::make_unique<FakeEngine>(*script_), [](const std::string& name, const hub::Control&) { return name; },
            [](const auto&...) { return LoadSettings(); });
        start();
    }

    void cleanup() {
        script_->release();
        server_.reset();
        slot_.reset();
    }

    void aWebPageCannotUseIt() {
        const std::string own = ":" + std::to_string(port());
        for (const std::string& host : {"localhost" + own, "[::1]" + own, std::string("127.0.0.1")})
            QCOMPARE(statusWith({{"Host", host}}), 200);
        for (const char* host : {"example.org", "127.0.0.1.example.org", "localhost@example.org", "192.0.2.1"}) {
            QCOMPARE(statusWith({{"Host", host}}), 403);
        }
        QCOMPARE(statusWith({{"Origin", "http://localhost" + own}}), 200);
        for (const std::string& origin :
             {std::string("null"), std::string("http://localhost:1"), "http://example.org" + own}) {
            QCOMPARE(statusWith({{"Origin", origin}}), 403);
        }
        QCOMPARE(awaited(send(kHello + "}", {{"Origin", "http://example.org"}})).status, 403);
        QCOMPARE(script_->loads, 0);

        start({.access = {"sesame", {"box"}, {"https://page.example"}}});
        const Answer preflight =
            awaited(send("", {{"Origin", "https://page.example"}, {"Host", "box:1"}}, "OPTIONS /v1/models"));
        QCOMPARE(preflight.status, 204);
        QCOMPARE(preflight.headers.find("Access-Control-Allow-Origin")->second, "https://page.example");
    }

    void aKeyIsCheckedAndBeyondLoopbackNeeded() {
        DRAY_VERIFY_ERROR(start({.host = "0.0.0.0"}), "needs a key");
        DRAY_VERIFY_ERROR(start({.host = "example.org"}), "not an address");
        start({.access = {"sesame"}});
        QCOMPARE(statusWith({}), 401);
        QCOMPARE(statusWith({{"Authorization", "Bearer sesam"}}), 401);
        QCOMPARE(statusWith({{"Authorization", "bearer sesame"}}), 200);
        QCOMPARE(awaited(send("", {}, "GET /health")).status, 200);
        DRAY_VERIFY_ERROR(server::Server({.port = port()}, {}, *slot_), "already in use");
    }

    void refusalsAreWellFormed_data() {
        QTest::addColumn<QByteArray>("body");
        QTest::addColumn<QString>("words");
        const QByteArray hello = kHello.c_str();
        const QByteArray picture =
            R"({"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "%"}}]}]})";
        QTest::newRow("empty") << QByteArray() << "is empty";
        QTest::newRow("not UTF-8") << QByteArray("{\"\xFF\": 1}") << "not valid JSON";
        QTest::newRow("a list") << QByteArray("[]") << "must be a JSON object";
        QTest::newRow("deep") << QByteArray(100'000, '[') << "64 levels";
        QTest::newRow("wide") << "{" + QByteArray("\"a\":1,").repeated(2000) << "1024 members";
        QTest::newRow("long") << "[" + QByteArray("1,").repeated(600'000) << "500000 values";
        QTest::newRow("no messages") << QByteArray("{}") << "\"messages\" must";
        QTest::newRow("a role") << QByteArray(R"({"messages": [{"role": "<|x|>", "content": ""}]})")
                                << "messages[0].role";
        QTest::newRow("several") << hello + R"(, "n": 2})" << "\"n\" must be 1";
        QTest::newRow("no such tool") << hello + R"(, "tool_choice": "required"})" << "tool_choice";
        QTest::newRow("an address") << QByteArray(picture).replace("%", "http://127.0.0.1:1/a.png")
                                    << "fetches no address";
        QTest::newRow("a path") << QByteArray(picture).replace("%", "file:///a.png") << "opens no file";
        QTest::newRow("no picture") << QByteArray(picture).replace("%", "data:image/png;base64,AAAA")
                                    << "content[0].image_url";
    }

    void refusalsAreWellFormed() {
        QFETCH(const QByteArray, body);
        QFETCH(const QString, words);
        const Answer answer = awaited(send(body.toStdString()));
        QCOMPARE(answer.status, 400);
        DRAY_VERIFY_CONTAINS(Json::parse(answer.body)["error"]["message"], words.toStdString());
        QCOMPARE(script_->loads, 0);
    }

    void aLargeBodyIsRefusedUnread() {
        const Answer answer = awaited(send("", {{"Content-Length", std::to_string(server::kMostBodyBytes + 1)}}));
        QCOMPARE(answer.status, 413);
        DRAY_VERIFY_CONTAINS(answer.body, "64.0 MiB");
        QCOMPARE(awaited(send("", {}, "GET /v1/completions")).status, 405);
        QCOMPARE(awaited(send("", {}, "GET /")).status, 404);
    }

    void modelsLoadOnDemandAndOnlyByTheirIds() {
        const auto answeredBy = [&](const std::string& model) {
            return Json::parse(awaited(send(kHello + ", \"model\": \"" + model + "\"}")).body).value("model", "none");
        };
        QCOMPARE(answeredBy("other"), "other");
        QCOMPARE(slot_->name(), "/models/other");
        script_->failOnce(Fault::OutOfMemory, "No room.");
        QCOMPARE(answeredBy("usual"), "none");
        QCOMPARE(answeredBy("/models/other"), "usual");
        QCOMPARE(answeredBy("usual"), "usual");
        QCOMPARE(script_->loads, 3);
    }

    void keepAlivesFlowAndAClientThatLeavesStopsItsReply() {
        script_->holdReading = true;
        DRAY_VERIFY_CONTAINS(
            awaited(send(kHello + R"(, "stream": true})", {}, "POST /v1/chat/completions", ": keep-alive")).body,
            ": keep-alive");
        QTRY_VERIFY_WITH_TIMEOUT(!busy_, kPatience);
    }

    void reasoningAndALateFailureAreStreamed() {
        script_->say({"So", "far"}, {"Plan"});
        script_->losesDeviceAt = 2;
        const std::string events = awaited(send(kHello + R"(, "stream": true})")).body;
        // The failure may be there by the time that the headers would go.
        if (events.starts_with("data:")) DRAY_VERIFY_CONTAINS(events, R"("reasoning_content":"Plan")");
        DRAY_VERIFY_CONTAINS(events, "server_error");
        DRAY_VERIFY_CONTAINS(awaited(send(kHello + "}")).body, R"("content":"Sofar","reasoning_content":"Plan")");
        QCOMPARE(script_->loads, 2);
    }

    void aFullQueueRefusesAndTheWindowsTurnComesNext() {
        script_->holdReading = true;
        std::vector<std::future<Answer>> clients;
        for (int i = 0; i <= server::kMostRequests; ++i) clients.push_back(send(kHello + "}"));
        const auto isAnswered = [](const auto& client) {
            return client.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
        };
        QTRY_VERIFY_WITH_TIMEOUT(std::ranges::any_of(clients, isAnswered) && script_->lastRequest().variables,
                                 kPatience);
        int64_t answeredBefore = -1;
        slot_->engineThread().run([&] { answeredBefore = std::ranges::count_if(clients, isAnswered); }, {});
        script_->release();
        QTRY_VERIFY_WITH_TIMEOUT(std::ranges::all_of(clients, isAnswered), kPatience);
        QVERIFY(answeredBefore == 1 || answeredBefore == 2);
        QCOMPARE(std::ranges::count_if(clients, [](auto& client) { return client.get().status == 200; }),
                 server::kMostRequests);
    }

    void anyRequestIsReadOrRefused() {
        const Json whole =
            Json::parse(R"({"model": "m", "prompt": ["p"], "stream": true, "stream_options": {"include_usage": true},
            "seed": 1, "stop": ["a"], "logit_bias": [[1, 2]], "logprobs": true, "top_logprobs": 2, "max_tokens": 3,
            "chat_template_kwargs": {"a": 1}, "response_format": {"type": "json_schema", "json_schema": {"schema": {"type": "null"}}},
            "tools": [{"function": {"name": "f", "parameters": {"type": "object"}}}], "tool_choice": {"function": {"name": "f"}},
            "messages": [{"role": "user", "content": [{"type": "text", "text": "a"}]},
                {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": "{}"}}]},
                {"role": "tool", "tool_call_id": "1", "content": "b"}, {"role": "assistant", "content": "c"}]})");
        const Json others =
            Json::parse(R"([null, true, -1, 1e300, 18446744073709551615, "", "x", [], [[]], {}, {"a": {}}])");
        QCOMPARE(server::readChatRequest(whole, {}).chat.settings.begunText, "c");
        const Json places = whole.flatten();
        QVERIFY(holds([&](unsigned seed) {
            std::mt19937 random(seed);
            for (int i = 0; i < 10; ++i) {
                Json::json_pointer place(std::next(places.begin(), random() % places.size()).key());
                while (random() % 2 == 0 && !place.parent_pointer().empty()) place.pop_back();
                Json changed = whole;
                changed[place] = others[random() % others.size()];
                try {
                    (i % 3 == 0 ? server::readCompletionRequest : server::readChatRequest)(changed, {});
                } catch (const std::exception& exception) {
                    RC_ASSERT(server::refusalFor(exception).status == 400);
                }
            }
        }));
    }
};

QTEST_GUILESS_MAIN(ServerTest)

}  // namespace server_test

#include "server_test.moc"
