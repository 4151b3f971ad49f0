#pragma once

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <cstring>
#include <string>
#include <vector>

#include "tests/support/support.h"

namespace dray::test {

struct Outcome {
    int status = -1;  // -1 if a signal ended it
    std::string out;
    std::string err;

    QJsonObject object() const { return QJsonDocument::fromJson(out.c_str()).object(); }
    QJsonArray array() const { return QJsonDocument::fromJson(out.c_str()).array(); }
    // For output with one value a line.
    QJsonObject line(int index) const {
        return QJsonDocument::fromJson(QByteArray(out.c_str()).split('\n').value(index)).object();
    }
};

// The real executable, with no display, and with no GPU unless DRAY_VULKAN is set.
class DrayProcess : public QProcess {
public:
    static constexpr int kPatience = 120'000;

    void launch(const std::vector<std::string>& words, const QString& qtPlatform = {}) {
        QProcessEnvironment variables = QProcessEnvironment::systemEnvironment();
        for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY"}) variables.remove(name);
        variables.insert("QT_QPA_PLATFORM", qtPlatform);
        for (const char* name : {"VK_DRIVER_FILES", "VK_ICD_FILENAMES"}) {
            if (!variables.contains("DRAY_VULKAN")) variables.insert(name, "/none");
        }
        setProcessEnvironment(variables);
        QStringList list;
        for (const std::string& word : words) list.append(QString::fromStdString(word));
        start(DRAY_EXECUTABLE, list);
        waitForStarted(kPatience);
    }

    Outcome finish(const std::string& input = {}) {
        if (!input.empty()) write(input.data(), static_cast<qint64>(input.size()));
        closeWriteChannel();
        waitForFinished(kPatience);
        const bool exited = state() == NotRunning && exitStatus() == NormalExit;
        return {exited ? exitCode() : -1, readAllStandardOutput().toStdString(), readAllStandardError().toStdString()};
    }
};

inline Outcome runDray(const std::vector<std::string>& words, const std::string& input = {}) {
    DrayProcess process;
    process.launch(words);
    return process.finish(input);
}

constexpr size_t kNpyHeaderBytes = 128;

inline std::vector<float> floatsIn(const std::filesystem::path& npy) {
    const std::string bytes = readFile(npy).substr(kNpyHeaderBytes);
    std::vector<float> values(bytes.size() / sizeof(float));
    std::memcpy(values.data(), bytes.data(), values.size() * sizeof(float));
    return values;
}

}  // namespace dray::test

#define VERIFY_FAILS(outcome, cause)             \
    do {                                         \
        const Outcome& failed = (outcome);       \
        DRAY_VERIFY_CONTAINS(failed.err, cause); \
        QCOMPARE(failed.status, 1);              \
        QCOMPARE(failed.out, "");                \
    } while (false)
