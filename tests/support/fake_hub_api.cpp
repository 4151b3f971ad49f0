#include "tests/support/fake_hub_api.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <algorithm>

namespace dray::test {
namespace {

constexpr size_t kTreePageLength = 4;
constexpr size_t kSearchPageLength = 1000;

QStringList valuesOf(const FakeQuery& query, const std::string& name) {
    QStringList values;
    for (const auto& [key, value] : query) {
        if (key == name || key == name + "[]") values.append(value.c_str());
    }
    return values;
}

QString valueOf(const FakeQuery& query, const std::string& name) { return valuesOf(query, name).value(0); }

FakePage pageOf(const std::vector<QJsonObject>& entries, size_t length, const FakeQuery& query) {
    const size_t first = valueOf(query, "cursor").toULongLong();
    QJsonArray page;
    for (size_t index = first; index < std::min(first + length, entries.size()); ++index) page.append(entries[index]);
    return {QJsonDocument(page).toJson().toStdString(),
            first + length < entries.size() ? std::optional(first + length) : std::nullopt};
}

QJsonObject infoOf(const std::string& name, const FakeHub::Details& details, const FakeCommit& commit, bool gated) {
    QJsonArray tags, siblings;
    for (const std::string& tag : details.tags) tags.append(tag.c_str());
    for (const auto& [path, blob] : commit.files) {
        siblings.append(QJsonObject{{"rfilename", path.c_str()}});
        for (const std::string format : {"gguf", "safetensors"}) {
            if (path.ends_with('.' + format) && !tags.contains(format.c_str())) tags.append(format.c_str());
        }
    }
    QJsonObject info{{"id", name.c_str()},
                     {"sha", commit.hash.c_str()},
                     {"private", false},
                     {"gated", gated ? QJsonValue("manual") : QJsonValue(false)},
                     {"downloads", qint64{details.downloads}},
                     {"likes", qint64{details.likes}},
                     {"trendingScore", qint64{details.trending}},
                     {"lastModified", details.updated.c_str()},
                     {"siblings", siblings}};
    if (!details.task.empty()) info["pipeline_tag"] = details.task.c_str();
    if (!details.licence.empty()) {
        info["cardData"] = QJsonObject{{"license", details.licence.c_str()}};
        tags.append(("license:" + details.licence).c_str());
    }
    if (details.parameters > 0) {
        QJsonObject count{{"total", qint64{details.parameters}}};
        if (tags.contains("gguf")) info["gguf"] = count;
        count["parameters"] = QJsonObject{{"BF16", qint64{details.parameters}}};
        if (tags.contains("safetensors")) info["safetensors"] = count;
    }
    info["tags"] = tags;
    return info;
}

// Only the fields that `expand` names, or else the usual ones.
QJsonObject expanded(const QJsonObject& info, const FakeQuery& query, const QStringList& usual) {
    const QStringList named = valuesOf(query, "expand");
    QJsonObject result{{"id", info["id"]}};
    for (const QString& field : named.isEmpty() ? usual : named) result.insert(field, info[field]);
    return result;
}

// `range` is such as "min:6B,max:128B".
bool isWithin(int64_t parameters, const QString& range) {
    return std::ranges::all_of(range.split(',', Qt::SkipEmptyParts), [&](const QString& bound) {
        const qsizetype thousands = QString("KMBT").indexOf(bound.back()) + 1;
        double value = bound.mid(4).chopped(thousands > 0 ? 1 : 0).toDouble();
        for (qsizetype step = 0; step < thousands; ++step) value *= 1000;
        const auto count = static_cast<double>(parameters);
        return parameters > 0 && (bound.startsWith("min:") ? count >= value : count <= value);
    });
}

bool matches(const QJsonObject& info, const FakeQuery& query) {
    const auto named = [&](const QString& word) { return info["id"].toString().contains(word, Qt::CaseInsensitive); };
    const auto tagged = [&](const QString& tag) {
        return info["tags"].toArray().contains(tag) || info["pipeline_tag"] == tag;
    };
    return std::ranges::all_of(valueOf(query, "search").split(' '), named) &&
           std::ranges::all_of(valuesOf(query, "filter") + valuesOf(query, "pipeline_tag"), tagged);
}

}  // namespace

FakePage searchPage(const FakeRepositories& repositories, size_t length, const FakeQuery& query) {
    std::vector<QJsonObject> hits;
    for (const auto& [name, repository] : repositories) {
        if (repository.commits.empty()) continue;
        const FakeHub::Details& details = repository.details;
        const QJsonObject info = infoOf(name, details, repository.commits.back(), details.gated);
        if (matches(info, query) && isWithin(details.parameters, valueOf(query, "num_parameters")))
            hits.push_back(info);
    }
    const QString order = valuesOf(query, "sort").value(0, "trendingScore");
    std::ranges::sort(hits, [&](const QJsonObject& one, const QJsonObject& other) {
        return std::tuple(one[order].toDouble(), one[order].toString().toStdString(),
                          other["id"].toString().toStdString()) > std::tuple(other[order].toDouble(),
                                                                             other[order].toString().toStdString(),
                                                                             one["id"].toString().toStdString());
    });
    for (QJsonObject& hit : hits) {
        hit = expanded(hit, query, {"downloads", "likes", "trendingScore", "tags", "pipeline_tag", "private"});
    }
    const size_t limit = length > 0 ? length : valueOf(query, "limit").toULongLong();
    return pageOf(hits, limit > 0 ? limit : kSearchPageLength, query);
}

FakePage modelPage(const std::string& name, const FakeHub::Details& details, const FakeCommit& commit, bool gated,
                   const FakeQuery& query) {
    const QJsonObject info = infoOf(name, details, commit, gated);
    return {QJsonDocument(expanded(info, query, info.keys())).toJson().toStdString()};
}

FakePage treePage(const FakeCommit& commit, bool masked, std::optional<uint64_t> listedSize, const FakeQuery& query) {
    std::vector<QJsonObject> entries;
    for (const auto& [path, blob] : commit.files) {
        const QString hash = blob->hash.c_str();
        const auto size = static_cast<qint64>(listedSize.value_or(blob->bytes.size()));
        QJsonObject entry{{"type", "file"}, {"path", path.c_str()}, {"size", size}, {"oid", hash.left(40)}};
        if (blob->large) {
            entry["lfs"] = QJsonObject{{"oid", masked ? QString(64, '*') : hash}, {"size", size}, {"pointerSize", 134}};
        }
        entries.push_back(entry);
    }
    return pageOf(entries, kTreePageLength, query);
}

}  // namespace dray::test
