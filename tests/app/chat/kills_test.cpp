#include <QProcess>
#include <QThread>
#include <random>

#include "tests/app/chat/services.h"

namespace kills_test {

using namespace dray;
using namespace dray::app;
using namespace dray::test;

constexpr int kHistories = 20;  // at once, as their processes mostly sleep
constexpr int kKillsEach = 5;
constexpr int kLongestLife = 1600;  // milliseconds
// Loss is counted in pieces, so that a busy machine, which slows them, does not fail the test.
constexpr int kPiecesASecond = 50;

std::vector<std::string> piecesOfReply(int count) {
    std::vector<std::string> pieces(count);
    for (int piece = 0; piece < count; ++piece) pieces[piece] = fmt::format("{:03} ", piece);
    return pieces;
}

// The process that is killed. It prints "ID LENGTH" for each question that is saved, and as each reply grows.
int streamUntilKilled(const std::filesystem::path& file) {
    qputenv("DRAY_HOME", (file.parent_path() / newId()).c_str());
    Services services(file);
    const auto tell = [](const Id& message, size_t length) {
        std::printf("%s %zu\n", message.c_str(), length);
        std::fflush(stdout);
    };
    QObject::connect(&services.store, &ConversationStore::messageChanged, [&](const Id& chat, const Id& id) {
        const Message& reply = *services.store.find(chat)->find(id);
        tell(id, reply.text().size());
    });
    // A short reply, so that kills meet the end of a turn too, and then long ones.
    int length = 5;
    const auto ask = [&] {
        services.script.say(piecesOfReply(std::exchange(length, 2 * kPiecesASecond)));
        services.script.piecesAllowed = 0;
        services.send("Go on");
        services.store.whenSaved([tell, question = services.last().parent] { tell("saved:" + question, 0); });
    };
    QObject::connect(&services.chat, &ChatService::replyEnded, &services.chat, ask, Qt::QueuedConnection);
    QTimer pace;
    pace.callOnTimeout([&] { ++services.script.piecesAllowed; });
    pace.start(1000 / kPiecesASecond);
    QTimer::singleShot(kPatience, QCoreApplication::quit);
    ask();
    return QCoreApplication::exec();
}

// What the processes of one history have said.
struct Testimony {
    std::set<Id> savedQuestions;
    std::map<Id, size_t> shownLengths;

    void hear(const QByteArray& output) {
        std::istringstream lines(output.toStdString());
        size_t length = 0;
        for (Id id; lines >> id >> length;) {
            if (id.starts_with("saved:")) {
                savedQuestions.insert(id.substr(6));
            } else {
                shownLengths[id] = length;
            }
        }
    }
};

// Returns the most pieces that a reply lost. Throws for anything else that is amiss.
size_t examine(const std::filesystem::path& file, const Testimony& testimony) {
    const History history(file);
    const Database database(file);
    auto integrity = database.prepare("PRAGMA integrity_check");
    if (!integrity.step() || integrity.bytes(0) != "ok" || database.prepare("PRAGMA foreign_key_check").step()) {
        throw std::runtime_error("The database is not sound.");
    }
    std::string script;
    for (const std::string& piece : piecesOfReply(2 * kPiecesASecond)) script += piece;
    std::set<Id> missing = testimony.savedQuestions;
    std::map<Id, size_t> lost = testimony.shownLengths;
    for (const ConversationSummary& summary : history.list()) {
        const Conversation chat = *history.load(summary.id);
        if (std::ssize(chat.branchTo(chat.leaf)) != summary.messages) throw std::runtime_error("A chat is torn.");
        for (const Message& message : chat.messages) {
            missing.erase(message.id);
            if (message.role == Role::User) continue;
            const bool ended = message.status == Status::Complete || message.status == Status::Interrupted;
            if (!ended || !script.starts_with(message.text()))
                throw std::runtime_error("A reply is not what was said.");
            lost[message.id] -= std::min(lost[message.id], message.text().size());
        }
    }
    if (!missing.empty()) throw std::runtime_error("A question is missing.");
    size_t most = 0;
    for (const auto& [reply, bytes] : lost) most = std::max(most, bytes / piecesOfReply(1)[0].size());
    return most;
}

size_t killAgainAndAgain(const std::filesystem::path& file, unsigned seed) {
    std::mt19937 random(seed);
    Testimony testimony;
    size_t mostLost = 0;
    for (int kill = 0; kill < kKillsEach; ++kill) {
        QProcess child;
        child.start(QCoreApplication::applicationFilePath(), {"kills", "--stream", QString::fromStdString(file)});
        if (!child.waitForReadyRead(kPatience)) throw std::runtime_error("The process said nothing.");
        if (child.waitForFinished(static_cast<int>(random() % kLongestLife))) throw std::runtime_error("It ended.");
        child.kill();
        child.waitForFinished(kPatience);
        testimony.hear(child.readAllStandardOutput());
        mostLost = std::max(mostLost, examine(file, testimony));
    }
    if (testimony.savedQuestions.empty()) throw std::runtime_error("Nothing was ever saved.");
    return mostLost;
}

class KillsTest : public QObject {
    Q_OBJECT

private slots:
    void aHundredKillsLoseAtMostASecondEach() {
        // Twenty writers would queue for one disk, and a kill does not depend on the disk.
        const QTemporaryDir folder(QFileInfo("/dev/shm").isWritable() ? "/dev/shm/dray-kills"
                                                                      : QDir::tempPath() + "/dray-kills");
        std::vector<std::string> errors(kHistories);
        std::vector<size_t> lost(kHistories);
        std::vector<std::unique_ptr<QThread>> killers;
        for (unsigned index = 0; index < kHistories; ++index) {
            killers
                .emplace_back(QThread::create([&, index] {
                    const std::filesystem::path file = folder.filePath(QString("%1/h").arg(index)).toStdString();
                    errors[index] = errorOf([&] { lost[index] = killAgainAndAgain(file, index); });
                }))
                ->start();
        }
        for (const auto& killer : killers) killer->wait();
        for (const std::string& error : errors) DRAY_VERIFY_CONTAINS(error, "(no error)");
        qInfo("The most that was lost: %zu pieces, of %d a second.", std::ranges::max(lost), kPiecesASecond);
        QVERIFY(std::ranges::max(lost) <= kPiecesASecond);
    }
};

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    if (argc == 3 && std::string_view(argv[1]) == "--stream") return streamUntilKilled(argv[2]);
    KillsTest test;
    return QTest::qExec(&test, argc, argv);
}

}  // namespace kills_test

#include "kills_test.moc"
