#include "app/exchange/import.h"

#include <QByteArray>

#include "app/exchange/chatgpt.h"
#include "app/exchange/dray_json.h"
#include "app/exchange/export_reader.h"
#include "app/exchange/json_splitter.h"
#include "app/exchange/merge.h"
#include "app/history/json_fields.h"
#include "app/pictures/decode.h"
#include "app/settings/folders.h"

namespace dray::app {
namespace {

// One transaction takes about this much JSON. Fewer are quicker, and shorter ones keep no other process waiting.
constexpr uint64_t kBatchBytes = kMiB;

class Importer {
public:
    Importer(History& history, const std::filesystem::path& file, Imported& imported, const Control& control)
        : history_(history), bundle_(file), imported_(imported), control_(control) {
        for (const Bundle::Member& document : bundle_.documents()) {
            progress_.total += static_cast<int64_t>(document.bytes) * (kCheckingCost + kSavingCost);
        }
    }

    void run() {
        for (const Bundle::Member& document : bundle_.documents()) check(document);
        try {
            for (const Bundle::Member& document : bundle_.documents()) save(document);
        } catch (const Error& error) {
            if (error.fault() == Fault::Stopped) discardUnused();
            throw;
        }
        discardUnused();
    }

private:
    static constexpr int64_t kCheckingCost = 1;
    static constexpr int64_t kSavingCost = 7;

    void advance(uint64_t bytes, int64_t cost) {
        control_.throwIfStopped();
        progress_.done += static_cast<int64_t>(bytes) * cost;
        control_.report(progress_);
    }

    void check(const Bundle::Member& document) {
        std::optional<Error> fault;  // which counts only if the file turns out to be Dray's
        bool foreign = false;
        bool chatGpt = false;
        const nlohmann::json frame =
            ExportReader{.onConversation =
                             [&](const nlohmann::json& value, const std::string& origin) {
                                 (isFromChatGpt(value) ? chatGpt : foreign) = true;
                                 if (isFromChatGpt(value) || fault) return;
                                 try {
                                     conversationFrom(value, origin);
                                 } catch (const Error& error) {
                                     fault = error;
                                 }
                             },
                         .onAttachment = [this](const nlohmann::json&, const std::string&) { embeds_ = true; },
                         .onFolder = [](const nlohmann::json&, const std::string&) {},
                         .onRead = [this](uint64_t bytes) { advance(bytes, kCheckingCost); }}
                .read(bundle_, document);

        const std::string name = bundle_.describe(document);
        if (textAt(frame, "format") == kDrayFormat) {
            if (numberAt<int>(frame, "version") > kDrayFormatVersion) {
                fail(Fault::Unsupported, "{} is from a newer Dray. Update Dray to import it.", name);
            }
            if (fault) throw Error(*fault);
            ownFormat_.insert(document.index);
        } else if (!chatGpt && !isFromChatGpt(frame) && (foreign || frame.is_object())) {
            fail(Fault::BadFile, "{} is JSON, but neither Dray's export nor ChatGPT's.", name);
        }
    }

    void save(const Bundle::Member& document) {
        const bool own = ownFormat_.contains(document.index);
        // An attachment is on the disk before its message is.
        if (own && embeds_) {
            ExportReader{.onAttachment = [this](const nlohmann::json& value, const std::string&) { store(value); },
                         .onRead = [this](uint64_t) { control_.throwIfStopped(); }}
                .read(bundle_, document);
        }
        uint64_t waitingBytes = 0;
        const nlohmann::json frame = ExportReader{
            .onConversation =
                [&](const nlohmann::json& value, const std::string& origin) {
                    own && !isFromChatGpt(value) ? takeOwn(conversationFrom(value, origin)) : takeChatGpts(value);
                },
            .onFolder =
                [&](const nlohmann::json& name, const std::string&) {
                    if (own && name.is_string() && !name.get<std::string>().empty())
                        history_.addFolder(name.get<std::string>());
                },
            .onRead =
                [&](uint64_t bytes) {
                    advance(bytes, kSavingCost);
                    waitingBytes += bytes;
                    if (waitingBytes < kBatchBytes) return;
                    saveWaiting();
                    waitingBytes = 0;
                }}.read(bundle_, document);
        if (isFromChatGpt(frame)) takeChatGpts(frame);  // one conversation, as browser extensions save it
        saveWaiting();
    }

    // Under the hash that it has, so one that was damaged counts as missing.
    void store(const nlohmann::json& attachment) {
        const QByteArray bytes = QByteArray::fromBase64(QByteArray::fromStdString(textAt(attachment, "base64")));
        stored_.insert(history_.attachments().add({bytes.constData(), static_cast<size_t>(bytes.size())}).hash);
    }

    std::optional<Attachment> storePicture(const std::string& fileId) {
        const std::optional<Bundle::Member> member = bundle_.startingWith(fileId);
        if (!member || member->bytes > kMostItemBytes) return std::nullopt;
        control_.throwIfStopped();
        std::string bytes;
        Size size;
        try {
            bundle_.read(*member, [&](std::string_view piece) { bytes += piece; });
            size = inspectPicture(QByteArray::fromRawData(bytes.data(), std::ssize(bytes)), member->name).size;
        } catch (const Error&) {
            return std::nullopt;  // one damaged picture should not cost the conversations
        }
        // The user's own name for it follows the id.
        const std::string rest = member->name.substr(fileId.size());
        return Attachment{*stored_.insert(history_.attachments().add(bytes).hash).first,
                          rest.starts_with('-') ? rest.substr(1) : member->name, size};
    }

    void takeOwn(Conversation conversation) {
        for (const std::string& hash : attachmentsOf(conversation)) {
            std::error_code ignored;
            if (!std::filesystem::exists(history_.attachments().original(hash), ignored)) {
                ++imported_.report.missingAttachments;
            }
        }
        waiting_.push_back(std::move(conversation));
    }

    void takeChatGpts(const nlohmann::json& value) {
        Conversation conversation =
            fromChatGpt(value, [this](const std::string& fileId) { return storePicture(fileId); }, imported_.report);
        if (conversation.messages.empty()) {
            ++imported_.report.skipped;
        } else {
            waiting_.push_back(std::move(conversation));
        }
    }

    void saveWaiting() {
        if (waiting_.empty()) return;
        Imported batch{imported_.report};
        history_.together([&] {
            for (Conversation& conversation : std::exchange(waiting_, {})) {
                batch.conversations.push_back(mergeInto(history_, std::move(conversation), batch.report));
            }
        });
        imported_.report = batch.report;
        std::ranges::move(batch.conversations, std::back_inserter(imported_.conversations));
    }

    void discardUnused() {
        for (const std::string& hash : stored_) history_.discardIfUnused(hash);
    }

    History& history_;
    const Bundle bundle_;
    Imported& imported_;
    const Control& control_;
    Progress progress_{Progress::Phase::Converting};
    std::set<uint64_t> ownFormat_;  // the documents that are Dray's
    bool embeds_ = false;
    std::vector<Conversation> waiting_;
    std::set<std::string> stored_;  // they are not held, as each hold would keep a file open
};

}  // namespace

void importChats(History& history, const std::filesystem::path& file, Imported& imported, const Control& control) {
    if (std::error_code ignored; std::filesystem::is_directory(file, ignored)) {
        fail(Fault::BadRequest, "{} is a folder. Import the ZIP file, or the conversations.json in it.", file.string());
    }
    if (isHistoryFile(file)) {
        fail(Fault::BadRequest,
             "{} is a history, not an export. With DRAY_HOME set to its folder, dray history export makes one.",
             file.string());
    }
    Importer(history, file, imported, control).run();
}

}  // namespace dray::app
