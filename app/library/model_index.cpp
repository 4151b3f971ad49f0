#include "app/library/model_index.h"

#include <QCryptographicHash>
#include <QDataStream>
#include <QFile>
#include <QHash>
#include <QSaveFile>
#include <array>
#include <atomic>
#include <future>

#include "inference/core/error.h"
#include "inference/platform/system_files.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;
using Entries = QHash<QByteArray, QByteArray>;

constexpr size_t kReaders = 4;
constexpr auto kHash = QCryptographicHash::Sha1;
constexpr qint64 kMostIndexBytes = 64 << 20;

QByteArray keyOf(const FoundModel& found) {
    std::string text = found.model.repository.string();
    for (const fs::path& file : found.files) text += '\n' + file.string() + '\n' + stampOf(file);
    return QCryptographicHash::hash(QByteArray::fromStdString(text), kHash);
}

// What can run differs between builds, so the program's own stamp is part of the checksum.
QByteArray checksumOf(const QByteArray& body) {
    return QCryptographicHash::hash(QByteArray::fromStdString(stampOf(programPath())) + body, kHash);
}

template <typename Facts, typename Visit>
void forEachField(Facts& facts, Visit visit) {
    auto& summary = facts.summary;
    visit(facts.kind, facts.width, facts.hasTemplate, summary.name, summary.architecture, summary.quantisation,
          summary.parameters, summary.bytes, summary.tensors, summary.shards, summary.context, summary.vision,
          summary.unsupported);
}

void put(QDataStream& stream, const std::string& text) { stream << QByteArray::fromStdString(text); }
void put(QDataStream& stream, auto number) { stream << static_cast<qint64>(number); }

void take(QDataStream& stream, std::string& text) {
    QByteArray bytes;
    stream >> bytes;
    text = bytes.toStdString();
}

template <typename Number>
void take(QDataStream& stream, Number& number) {
    qint64 wide = 0;
    stream >> wide;
    number = static_cast<Number>(wide);
}

QByteArray packed(const ModelFacts& facts) {
    QByteArray bytes;
    QDataStream stream(&bytes, QIODevice::WriteOnly);
    forEachField(facts, [&](const auto&... field) { (put(stream, field), ...); });
    return bytes;
}

ModelFacts unpacked(const QByteArray& bytes) {
    ModelFacts facts;
    QDataStream stream(bytes);
    forEachField(facts, [&](auto&... field) { (take(stream, field), ...); });
    return facts;
}

Entries load(const fs::path& index) {
    QFile file(index);
    if (!file.open(QIODevice::ReadOnly)) return {};
    const QByteArray checksum = file.read(QCryptographicHash::hashLength(kHash));
    const QByteArray body = file.read(std::min(file.size(), kMostIndexBytes));
    Entries entries;
    QDataStream stream(body);
    if (checksum == checksumOf(body)) stream >> entries;
    return entries;
}

// A failure costs only time.
void save(const fs::path& index, const Entries& entries) {
    QByteArray body;
    QDataStream stream(&body, QIODevice::WriteOnly);
    stream << entries;
    QSaveFile file(QString::fromStdString(index.string()));
    if (file.open(QIODevice::WriteOnly) && file.write(checksumOf(body) + body) > 0) file.commit();
}

}  // namespace

std::string stampOf(const fs::path& file) {
    std::error_code error;
    const auto time = fs::last_write_time(file, error);
    return error ? std::string() : fmt::format("{} {}", fs::file_size(file, error), time.time_since_epoch().count());
}

std::vector<ModelFacts> factsOf(std::span<const FoundModel> models, const fs::path& index,
                                const std::stop_token& stop) {
    const Entries known = load(index);
    std::vector<ModelFacts> facts(models.size(), {.kind = ModelFacts::Kind::Other});
    std::vector<QByteArray> keys(models.size());
    std::atomic<size_t> next = 0;
    const auto read = [&] {
        for (size_t at = 0; !stop.stop_requested() && (at = next++) < models.size();) {
            keys[at] = keyOf(models[at]);
            facts[at] = known.contains(keys[at]) ? unpacked(known[keys[at]]) : readFacts(models[at]);
        }
    };
    std::array<std::future<void>, kReaders> readers;
    for (auto& reader : readers) reader = std::async(std::launch::async, read);
    for (auto& reader : readers) reader.get();

    Entries current = stop.stop_requested() ? known : Entries();
    for (size_t at = 0; at < models.size(); ++at) {
        // A problem may pass with no change to a file, as when permissions are mended.
        if (!keys[at].isEmpty() && facts[at].problem.empty()) current[keys[at]] = packed(facts[at]);
    }
    if (current != known) save(index, current);
    return facts;
}

}  // namespace dray::app
