// dray-keychain read|write|remove KEY. The secret passes through standard input or output, and a failure's reason
// goes to standard output. It is a program of its own because QtKeychain needs an event loop, which the command line
// lacks, and cannot call off a request to a service that never answers.
#include <qt6keychain/keychain.h>

#include <QCoreApplication>
#include <cstdlib>
#include <iostream>
#include <string>

namespace {

constexpr const char* kService = "Dray";
constexpr int kUsageStatus = 2;

// An entry that is not there reads as empty, and is as good as removed.
bool perform(QKeychain::Job& job, const QString& key) {
    job.setAutoDelete(false);
    job.setInsecureFallback(false);
    job.setKey(key);
    QObject::connect(&job, &QKeychain::Job::finished, &job, [] { QCoreApplication::exit(); }, Qt::QueuedConnection);
    job.start();
    QCoreApplication::exec();
    if (job.error() == QKeychain::NoError || job.error() == QKeychain::EntryNotFound) return true;
    std::cout << job.errorString().toStdString();
    return false;
}

}  // namespace

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    const QStringList words = QCoreApplication::arguments();
    const QString action = words.size() == 3 ? words[1] : QString();
    if (action == "read") {
        QKeychain::ReadPasswordJob job(kService);
        if (!perform(job, words[2])) return EXIT_FAILURE;
        std::cout << job.textData().toStdString();
        return EXIT_SUCCESS;
    }
    if (action == "write") {
        std::string secret;
        std::getline(std::cin, secret);
        QKeychain::WritePasswordJob job(kService);
        job.setTextData(QString::fromStdString(secret));
        return perform(job, words[2]) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (action == "remove") {
        QKeychain::DeletePasswordJob job(kService);
        return perform(job, words[2]) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    std::cerr << "Dray runs this program to reach the system's keychain.\n";
    return kUsageStatus;
}
