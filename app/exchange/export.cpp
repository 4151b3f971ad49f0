#include "app/exchange/export.h"

#include <QFile>

#include "app/exchange/dray_json.h"
#include "app/exchange/json_splitter.h"
#include "app/exchange/markdown.h"
#include "app/history/json_fields.h"
#include "app/settings/folders.h"
#include "inference/platform/draft_file.h"

namespace dray::app {
namespace {

// Base64 makes it a third longer, and it must still be an item that an import takes.
constexpr qint64 kMostEmbeddedBytes = kMostItemBytes / 4 * 3 - 1024;

class Exporter {
public:
    Exporter(const ExportSource& source, const std::filesystem::path& file, const Control& control)
        : source_(source), control_(control), out_(file, 0) {}

    void writeMarkdown() {
        forEachConversation([this](const Conversation& conversation) {
            write((exported_.conversations.empty() ? "" : "\n") + toMarkdown(conversation));
        });
    }

    // A line for each conversation and attachment, so that only one of them is in memory at a time.
    void writeJson() {
        write(fmt::format(R"({{"format":"{}","version":{},"folders":{},"{}":[)", kDrayFormat, kDrayFormatVersion,
                          dumped(Json(source_.folders)), kConversationList));
        std::set<std::string> hashes;
        forEachConversation([&](const Conversation& conversation) {
            write((exported_.conversations.empty() ? "\n" : ",\n") + dumped(toJson(conversation)));
            hashes.merge(attachmentsOf(conversation));
        });
        write(fmt::format("\n],\"{}\":[", kAttachmentList));
        const char* separator = "\n";
        for (const std::string& hash : hashes) {
            control_.throwIfStopped();
            QFile original(source_.attachments.original(hash));
            if (!original.open(QIODevice::ReadOnly) || original.size() > kMostEmbeddedBytes) {
                ++exported_.missingAttachments;
                continue;
            }
            write(fmt::format(R"({}{{"sha256":"{}","base64":"{}"}})", std::exchange(separator, ",\n"), hash,
                              original.readAll().toBase64().constData()));
        }
        write("\n]}\n");
    }

    Exported finish() {
        out_.publish();
        return std::move(exported_);
    }

private:
    void forEachConversation(const std::function<void(const Conversation&)>& visit) {
        for (const Id& id : source_.conversations) {
            control_.throwIfStopped();
            control_.report(
                {Progress::Phase::Converting, std::ssize(exported_.conversations), std::ssize(source_.conversations)});
            const std::optional<Conversation> conversation = source_.load(id);
            if (!conversation) continue;  // another process has purged it
            visit(*conversation);
            exported_.conversations.push_back(summaryOf(*conversation));
        }
    }

    void write(std::string_view bytes) {
        out_.write(written_, std::as_bytes(std::span(bytes)));
        written_ += bytes.size();
    }

    const ExportSource& source_;
    const Control& control_;
    DraftFile out_;
    uint64_t written_ = 0;
    Exported exported_;
};

// The export takes the place of whatever has its name.
void refuseToReplace(const std::filesystem::path& file) {
    std::error_code absent;
    if (!std::filesystem::exists(file, absent)) return;
    if (!std::filesystem::is_regular_file(file, absent)) {
        fail(Fault::BadRequest, "{} is not a regular file. Give the name of a .json or .md file.", file.string());
    }
    if (isHistoryFile(file)) {
        fail(Fault::BadRequest, "{} belongs to the history itself. Give the name of a .json or .md file.",
             file.string());
    }
}

}  // namespace

Exported exportChats(const ExportSource& source, const std::filesystem::path& file, const Control& control) {
    refuseToReplace(file);
    std::error_code absent;
    const bool link = std::filesystem::is_symlink(file, absent);
    Exporter exporter(source, link ? std::filesystem::weakly_canonical(file) : file, control);
    const QString suffix = QString::fromStdString(file.extension().string()).toLower();
    suffix == ".md" || suffix == ".markdown" ? exporter.writeMarkdown() : exporter.writeJson();
    return exporter.finish();
}

}  // namespace dray::app
