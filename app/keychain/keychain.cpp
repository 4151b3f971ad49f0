#include "app/keychain/keychain.h"

#include <QCryptographicHash>
#include <QProcess>
#include <fstream>
#include <map>
#include <mutex>

#include "app/settings/folders.h"
#include "inference/core/error.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

constexpr const char* kProgram = "dray-keychain";
constexpr int kPatienceSeconds = 45;  // for a person to unlock it
constexpr const char* kRemedy = "Unlock or start a keychain, such as GNOME Keyring or KWallet.";

// A file whose presence says that the keychain has a secret, and whose time says when it was stored.
fs::path markOf(const std::string& key) {
    const QByteArray hash = QCryptographicHash::hash(QByteArray::fromStdString(key), QCryptographicHash::Sha256);
    return stateFile("in-keychain-" + hash.toHex().left(16).toStdString());
}

// Gives what the program prints.
std::string ask(const char* action, const std::string& key, const std::string& input = {}) {
    QProcess process;
    process.start(QString::fromStdString(findOwnProgram(kProgram)), {action, QString::fromStdString(key)});
    if (!process.waitForStarted()) {
        fail(Fault::Io, "The program {} is missing from beside Dray's own. Install Dray again.", kProgram);
    }
    if (!input.empty()) process.write(QByteArray::fromStdString(input));
    process.closeWriteChannel();
    if (!process.waitForFinished(kPatienceSeconds * 1000)) {
        process.kill();
        process.waitForFinished();
        fail(Fault::Io, "The system's keychain did not answer in {} seconds. {}", kPatienceSeconds, kRemedy);
    }
    std::string output = process.readAllStandardOutput().trimmed().toStdString();
    if (process.exitStatus() == QProcess::NormalExit && process.exitCode() == 0) return output;
    fail(Fault::Io, "The system's keychain cannot be used{}. {}", output.empty() ? "" : " (" + output + ")", kRemedy);
}

struct Readings {
    struct Entry {
        fs::file_time_type stored;
        Secret secret;
    };
    std::mutex mutex;  // held while asking, so that the user is asked once
    std::map<fs::path, Entry> byMark;
};

Readings& readings() {
    static Readings all;
    return all;
}

Secret recall(const std::string& key, bool mayAsk) {
    const fs::path mark = markOf(key);
    std::error_code absent;
    const fs::file_time_type stored = fs::last_write_time(mark, absent);
    if (absent) return {};
    const std::scoped_lock lock(readings().mutex);
    Readings::Entry& entry = readings().byMark[mark];
    if (entry.stored == stored) return entry.secret;
    if (!mayAsk) return {};
    entry = {stored};
    try {
        entry.secret.text = ask("read", key);
        if (entry.secret.text.empty())
            entry.secret.problem = "The keychain did not give the token or key. Unlock it, or enter that again.";
    } catch (const Error& error) {
        entry.secret.problem = error.what();
    }
    return entry.secret;
}

}  // namespace

bool hasSecret(const std::string& key) {
    std::error_code ignored;
    return fs::exists(markOf(key), ignored);
}

Secret readSecret(const std::string& key) { return recall(key, true); }

Secret lastReading(const std::string& key) { return recall(key, false); }

void writeSecret(const std::string& key, const std::string& text) {
    const fs::path mark = markOf(key);
    const std::scoped_lock lock(readings().mutex);
    ask("write", key, text);
    std::error_code error;
    if (!(std::ofstream(mark) << '\n' << std::flush)) {
        fail(Fault::Io, "Cannot write {}. Set DRAY_HOME to a folder that you can write to.", mark.string());
    }
    readings().byMark[mark] = {fs::last_write_time(mark, error), {text}};
}

// Dray stops using it even if the keychain cannot be reached.
void removeSecret(const std::string& key) {
    std::error_code ignored;
    if (!fs::remove(markOf(key), ignored)) return;
    try {
        ask("remove", key);
    } catch (const Error&) {
        fail(Fault::Io, "Dray no longer uses it, but could not reach the keychain. Delete the entry \"Dray\" there.");
    }
}

}  // namespace dray::app
