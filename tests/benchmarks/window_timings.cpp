// Times the window from inside, on a scripted engine, and prints JSON. time_window.py runs it on a large history.

#include <QApplication>
#include <QElapsedTimer>
#include <QJsonDocument>
#include <QJsonObject>
#include <cstdio>

#include "tests/support/fake_engine.h"
#include "ui/main_window.h"

namespace {

using namespace dray;
using namespace std::chrono_literals;

double millisecondsOf(const QElapsedTimer& clock) { return static_cast<double>(clock.nsecsElapsed()) / 1e6; }

void waitUntil(const std::function<bool()>& holds) {
    while (!holds()) QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

void rest(std::chrono::milliseconds time) {
    QEventLoop loop;
    QTimer::singleShot(time, &loop, &QEventLoop::quit);
    loop.exec();
}

// From an action to the first frame that is drawn once its result is there.
double timeToShow(QQuickWindow& window, const std::function<void()>& act, const std::function<bool()>& arrived) {
    rest(500ms);
    bool shown = false;
    const QObject watching;
    QObject::connect(&window, &QQuickWindow::frameSwapped, &watching, [&] { shown = shown || arrived(); });
    QElapsedTimer clock;
    clock.start();
    act();
    waitUntil([&] {
        if (arrived()) window.update();
        return shown;
    });
    return millisecondsOf(clock);
}

std::vector<std::string> longListing(int lines) {
    std::vector<std::string> tokens{"```python\n"};
    for (int line = 0; line < lines; ++line) {
        const std::string number = std::to_string(line);
        for (const std::string& token : {"value_" + number, std::string(" = max("), number,
                                         std::string(", len(\"text\"))"), std::string("  # a remark\n")}) {
            tokens.push_back(token);
        }
    }
    tokens.emplace_back("```");
    return tokens;
}

// The gaps between the ticks of a timer of 1 ms, while a reply streams and its reader types.
QJsonObject timeStream(ui::MainWindow& main, test::Script& script) {
    constexpr auto kTokenTime = 5ms;
    ui::Session& session = main.session();
    script.say(longListing(2000));
    script.piecesAllowed = 0;
    session.composer()->setText("Write it out.");
    session.composer()->send();
    rest(2s);
    const std::jthread pace([&script, kTokenTime](const std::stop_token& stop) {
        for (auto next = std::chrono::steady_clock::now(); !stop.stop_requested(); next += kTokenTime) {
            std::this_thread::sleep_until(next);
            ++script.piecesAllowed;
        }
    });
    std::vector<double> gaps;
    QElapsedTimer clock;
    QTimer tick;
    tick.setTimerType(Qt::PreciseTimer);
    QObject::connect(&tick, &QTimer::timeout, [&] {
        gaps.push_back(millisecondsOf(clock));
        clock.start();
    });
    QTimer typing;
    QObject::connect(&typing, &QTimer::timeout, [&] {
        QKeyEvent key(QEvent::KeyPress, Qt::Key_unknown, {}, gaps.size() % 6 == 0 ? " " : "e");
        QCoreApplication::sendEvent(&main.window(), &key);
    });
    clock.start();
    tick.start(1ms);
    typing.start(150ms);
    waitUntil([&] { return !session.busy(); });
    rest(500ms);
    std::ranges::sort(gaps, std::greater());
    return {{"longest_ms", gaps[0]},
            {"tenth_longest_ms", gaps[9]},
            {"over_16_ms", static_cast<int>(std::ranges::count_if(gaps, [](double gap) { return gap > 16; }))},
            {"rows", session.transcript()->rowCount()},
            {"typed", session.composer()->text().size()}};
}

}  // namespace

// The arguments are the words to search for.
int main(int count, char** words) try {
    const QApplication application(count, words);
    test::Script script;
    script.plan = [](const PlanSettings&) { return Plan{.context = 1 << 24}; };
    ui::MainWindow main(std::make_unique<test::FakeEngine>(script));
    main.comeForward();
    ui::Session& session = main.session();
    waitUntil([&] { return session.store().listed(); });

    QJsonObject searches;
    ui::ChatSearch& search = *session.conversations()->search();
    for (const QString& query : QApplication::arguments().sliced(1)) {
        searches[query] = timeToShow(
            main.window(), [&] { search.setQuery(query); }, [&] { return search.property("answered").toBool(); });
        search.setQuery({});
    }
    const app::ConversationSummary longest =
        std::ranges::max(session.store().list(), {}, &app::ConversationSummary::messages);
    const double opening = timeToShow(
        main.window(), [&] { session.open(QString::fromStdString(longest.id)); },
        [&] { return session.transcript()->rowCount() > 0; });
    waitUntil([&] { return session.transcript()->complete(); });
    const QJsonObject result{{"search_ms", searches},
                             {"messages", static_cast<int>(longest.messages)},
                             {"open_ms", opening},
                             {"stream", timeStream(main, script)}};
    std::puts(QJsonDocument(result).toJson().constData());
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
