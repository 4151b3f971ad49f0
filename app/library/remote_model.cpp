#include "app/library/remote_model.h"

#include <QCache>
#include <QTemporaryDir>
#include <fstream>

#include "app/library/remote_files.h"
#include "inference/models/architecture.h"
#include "inference/models/known_checkpoint.h"
#include "inference/platform/thread_pool.h"
#include "inference/runtime/summary.h"
#include "inference/text/tokenizer.h"

namespace dray::app {
namespace {

namespace fs = std::filesystem;

constexpr size_t kConnections = 8;
constexpr qsizetype kRememberedTensors = 200'000;
constexpr qsizetype kLeastCost = 200;

void replace(std::string& text, std::string_view part, std::string_view with) {
    if (const size_t at = text.find(part); at != std::string::npos) text.replace(at, part.size(), with);
}

size_t digestOfTokenizer(const Metadata& metadata) {
    size_t digest = 0;
    const auto mix = [&]<typename Value>(const Value& value) { digest = digest * 1000003 + std::hash<Value>()(value); };
    const auto mixAny = [&](const auto& value) {
        if constexpr (requires { std::hash<std::remove_cvref_t<decltype(value)>>(); }) {
            mix(value);
        } else {
            for (const auto& entry : value) mix(entry);
        }
    };
    for (const auto& [key, value] : metadata.entries()) {
        if (!key.starts_with("tokenizer.ggml.")) continue;
        mix(key);
        std::visit(mixAny, value);
    }
    return digest;
}

// One variant, through the same steps as a load takes before it reads weights.
class Reading {
public:
    Reading(const RepositoryFiles& files, const hub::Variant& variant, const std::stop_token& stop)
        : files_(files), variant_(variant), stop_(stop), remote_(files, browsingEnvironment(), stop) {}

    RemoteModel run() {
        RemoteModel model{.summary = {.quantisation = variant_.label, .bytes = variant_.bytes}};
        try {
            const ModelSource source = importModel(variant_.isCheckpoint() ? openCheckpoint() : openGguf());
            model.summary = summaryOf(source);
            auto planner = std::make_shared<const ModelPlanner>(source);
            Control{stop_}.throwIfStopped();
            variant_.isCheckpoint() ? tryCheckpointTokenizer(source) : tryGgufTokenizer(source);
            model.planner = std::move(planner);
        } catch (const Error& error) {
            const Fault fault = error.fault();
            if (fault != Fault::Unsupported && fault != Fault::BadFile && fault != Fault::Placeholder) throw;
            model.summary.unsupported = reworded(error.what());
        }
        if (variant_.isCheckpoint()) {
            model.summary.name = fs::path(files_.name.repository).filename();
        } else {
            model.summary.vision = !variant_.projector.empty();
        }
        return model;
    }

private:
    // The engine speaks of files on this machine.
    std::string reworded(std::string message) const {
        if (scratch_) replace(message, folder().string(), files_.name.repository);
        for (const char* remedy : {"Download it again.", "Download the set again."}) {
            replace(message, remedy, "Choose another quantisation or publisher.");
        }
        return message;
    }

    std::vector<ContainerFile> readHeaders(ContainerFile (RemoteFiles::*read)(const hub::RepositoryFile&)) {
        const std::vector<hub::RepositoryFile> shards = variant_.weightFiles();
        std::vector<ContainerFile> headers(shards.size());
        ThreadPool(static_cast<int>(std::min(shards.size(), kConnections)))
            .forEach(std::ssize(shards), stop_, [&](int64_t at, int) { headers[at] = (remote_.*read)(shards[at]); });
        return headers;
    }

    ModelSource openGguf() { return joinGgufSet(readHeaders(&RemoteFiles::readGguf)); }

    ModelSource openCheckpoint() {
        scratch_.emplace();
        copy("config.json");
        requireKnownCheckpoint(folder() / "config.json");
        return joinCheckpoint(folder(), readHeaders(&RemoteFiles::readSafetensors));
    }

    void tryGgufTokenizer(const ModelSource& source) const {
        const size_t digest = digestOfTokenizer(source.metadata);
        std::unique_lock lock(files_.vocabulary.mutex);
        if (files_.vocabulary.accepted.contains(digest)) return;
        lock.unlock();
        const Tokenizer tokenizer(source);
        lock.lock();
        files_.vocabulary.accepted.insert(digest);
    }

    void tryCheckpointTokenizer(const ModelSource& source) {
        for (const char* name : {"tokenizer_config.json", "special_tokens_map.json", "added_tokens.json",
                                 "tokenizer.tok.json", "tiktoken.model", "tokenizer.json", "tokenizer.model"}) {
            copy(name);
        }
        const Tokenizer tokenizer(source);
    }

    fs::path folder() const { return scratch_->path().toStdString(); }

    // A checkpoint's small files are read whole, from a folder as its own would be.
    void copy(const std::string& name) {
        const auto file = std::ranges::find(variant_.files, name, &hub::RepositoryFile::path);
        if (file == variant_.files.end()) return;
        if (!scratch_->isValid() ||
            !(std::ofstream(folder() / name, std::ios::binary) << remote_.readWhole(*file) << std::flush)) {
            fail(Fault::Io, "Cannot write a temporary file. Free some space, or name another folder in TMPDIR.");
        }
    }

    const RepositoryFiles& files_;
    const hub::Variant& variant_;
    const std::stop_token& stop_;
    RemoteFiles remote_;
    std::optional<QTemporaryDir> scratch_;
};

// A gated repository hides its hashes, and then the commit stands in.
QByteArray keyOf(const RepositoryFiles& files, const hub::Variant& variant) {
    std::string key = files.name.repository;
    for (const hub::RepositoryFile& file : variant.files) {
        key += fmt::format("\n{} {}", file.hash.empty() ? files.listing.commit : file.hash, file.path);
    }
    return QByteArray::fromStdString(key);
}

}  // namespace

RemoteModel readRemoteModel(const RepositoryFiles& files, const hub::Variant& variant, const std::stop_token& stop) {
    if (!variant.obstacle.empty()) return {{.bytes = variant.bytes, .unsupported = variant.obstacle}};
    static std::mutex mutex;
    static QCache<QByteArray, RemoteModel> remembered(kRememberedTensors);
    const QByteArray key = keyOf(files, variant);
    std::unique_lock lock(mutex);
    if (const RemoteModel* model = remembered.object(key)) return *model;
    lock.unlock();
    RemoteModel model = Reading(files, variant, stop).run();
    lock.lock();
    remembered.insert(key, new RemoteModel(model),
                      std::clamp<qsizetype>(model.summary.tensors, kLeastCost, kRememberedTensors));
    return model;
}

}  // namespace dray::app
