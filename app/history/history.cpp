#include "app/history/history.h"

#include <QLockFile>
#include <QScopeGuard>
#include <QUrl>
#include <algorithm>

#include "app/history/json_fields.h"
#include "app/history/part_json.h"
#include "app/history/rows.h"
#include "app/history/saved_states.h"
#include "app/history/schema.h"
#include "app/settings/folders.h"

namespace dray::app {
namespace {

std::filesystem::path withFolderMade(const std::filesystem::path& file) {
    makeFolderFor(file);
    return std::filesystem::absolute(file);
}

std::vector<Part> partsIn(const std::string& column) {
    return partsFrom(nlohmann::json::parse(column, nullptr, false));
}

}  // namespace

History::History(const std::filesystem::path& file)
    : database_(withFolderMade(file)), index_(database_), attachments_(file) {
    prepareSchema(database_);
    changedElsewhere();
    markAbandonedReplies();
    // Never all that are unused: the history may be a new one, in place of one that is yet to be restored.
    for (const std::string& hash : attachments_.everHeld()) discardIfUnused(hash);
}

History::~History() = default;

std::unique_ptr<QLockFile> History::tryToLock(const Id& reply) const {
    auto lock = std::make_unique<QLockFile>(QString::fromStdString(database_.file().string()) + "-" +
                                            QUrl::toPercentEncoding(QString::fromStdString(reply)) + ".lock");
    lock->setStaleLockTime(0);  // a slow reply is not an abandoned one
    if (!lock->tryLock(0)) return nullptr;
    return lock;
}

void History::markAbandonedReplies() {
    std::map<int64_t, Id> streaming;
    for (auto rows = database_.prepare("SELECT number, id FROM messages WHERE status = 'streaming'"); rows.step();) {
        streaming[rows.integer(0)] = rows.bytes(1);
    }
    for (const auto& reply : streaming) {
        const auto lock = tryToLock(reply.second);
        if (!lock) continue;
        together([&] {
            database_.prepare("UPDATE messages SET status = 'interrupted' WHERE number = ? AND status = 'streaming'")
                .bind(reply.first)
                .step();
            index_.noteMessage(reply.first, readParts(database_, reply.first));
        });
    }
}

std::vector<ConversationSummary> History::summaries(bool removed) const {
    auto rows = database_.prepare(R"(
        SELECT id, title, updated_at, messages, pinned, folder, removed_at FROM conversations
        WHERE (removed_at != 0) = ? ORDER BY removed_at DESC, updated_at DESC, number DESC)");
    std::vector<ConversationSummary> found;
    for (rows.bind(removed); rows.step();) {
        found.push_back({rows.bytes(0), rows.bytes(1), rows.integer(2), rows.integer(3), rows.integer(4) != 0,
                         rows.bytes(5), rows.integer(6)});
    }
    return found;
}

std::optional<Conversation> History::load(const Id& conversation) const {
    std::optional<Conversation> loaded;
    database_.transact(Database::Access::Read, [&] {
        std::optional<Head> head = readHead(database_, conversation);
        if (!head) return;
        head->conversation.messages = readMessages(database_, head->number);
        loaded = std::move(head->conversation);
    });
    return loaded;
}

std::vector<ChatHit> History::search(std::string_view text, SearchLimits limits) const {
    std::vector<ChatHit> hits;
    database_.transact(Database::Access::Read, [&] { hits = index_.search(text, limits); });
    return hits;
}

bool History::changedElsewhere() {
    const int64_t version = database_.integerOf("PRAGMA data_version");
    return std::exchange(dataVersion_, version) != version;
}

void History::together(const std::function<void()>& work) {
    if (std::exchange(writing_, true)) return work();
    const auto finish = qScopeGuard([this] {
        writing_ = false;
        index_.forgetNotes();
    });
    database_.transact(Database::Access::Write, [&] {
        work();
        index_.write();
    });
}

void History::save(const Conversation& changes) {
    // A reply is locked before any process can see it streaming, and until none can.
    for (const Message& message : changes.messages) {
        if (message.status == Status::Streaming && !locks_[message.id]) locks_[message.id] = tryToLock(message.id);
    }
    together([&] {
        const std::optional<Head> before = readHead(database_, changes.id);
        const int64_t number = writeHead(database_, changes);
        if (!before || before->conversation.title != changes.title) index_.noteTitle(number, changes.title);
        if (!changes.folder.empty()) addFolder(changes.folder);
        const std::vector<int64_t> rows = writeMessages(database_, number, changes.messages);
        for (size_t at = 0; at < rows.size(); ++at) {
            const Message& message = changes.messages[at];
            if (message.status != Status::Streaming) index_.noteMessage(rows[at], message.parts);
        }
        auto count = database_.prepare(R"(
            UPDATE conversations SET messages = (SELECT count(*) FROM messages WHERE conversation = ?1)
            WHERE number = ?1)");
        count.bind(number).step();
    });
    for (const Message& message : changes.messages) {
        if (message.status != Status::Streaming) locks_.erase(message.id);
    }
}

void History::amend(const Id& conversation, const Edit& edit) {
    together([&] {
        std::optional<Head> head = readHead(database_, conversation);
        if (!head) return;
        edit(head->conversation);
        save(head->conversation);
    });
}

void History::purge(const Id& conversation) {
    std::set<std::string> hashes;
    together([&] {
        const std::optional<Head> head = readHead(database_, conversation);
        if (!head) return;
        auto attached = database_.prepare(R"(
            SELECT attachment FROM messages CROSS JOIN parts ON parts.message = messages.number
            WHERE conversation = ? AND attachment IS NOT NULL)");
        for (attached.bind(head->number); attached.step();) hashes.insert(attached.bytes(0));
        index_.erase(head->number);
        database_.prepare("DELETE FROM conversations WHERE number = ?").bind(head->number).step();
    });
    saveDraft(conversation, {});
    SavedStates(database_.file()).forget(conversation);
    for (const std::string& hash : hashes) discardIfUnused(hash);
}

bool History::tidy() {
    bool more = false;
    together([&] { more = index_.tidy(); });
    if (!more) database_.emptyLog();  // until then, the file and the log both keep pages with the purged text
    return more;
}

std::set<std::string> History::folders() const {
    std::set<std::string> names;
    for (auto rows = database_.prepare("SELECT name FROM folders"); rows.step();) names.insert(rows.bytes(0));
    return names;
}

void History::addFolder(const std::string& name) {
    together([&] { database_.prepare("INSERT OR IGNORE INTO folders VALUES (?)").bind(name).step(); });
}

void History::renameFolder(const std::string& from, const std::string& to) {
    together([&] {
        database_.prepare("DELETE FROM folders WHERE name = ?").bind(from).step();
        database_.prepare("UPDATE conversations SET folder = ? WHERE folder = ?").bind(to, from).step();
        if (!to.empty()) addFolder(to);
    });
}

std::map<Id, Draft> History::drafts() const {
    std::map<Id, Draft> found;
    for (auto rows = database_.prepare("SELECT conversation, text, attachments FROM drafts"); rows.step();) {
        found[rows.bytes(0)] = {rows.bytes(1), partsIn(rows.bytes(2))};
    }
    return found;
}

void History::saveDraft(const Id& conversation, const Draft& draft) {
    std::vector<Part> former;
    together([&] {
        auto erase = database_.prepare("DELETE FROM drafts WHERE conversation = ? RETURNING attachments");
        for (erase.bind(conversation); erase.step();) former = partsIn(erase.bytes(0));
        if (draft == Draft()) return;
        database_.prepare("INSERT INTO drafts VALUES (?, ?, ?)")
            .bind(conversation, draft.text, dumped(toJson(draft.attachments)))
            .step();
    });
    for (const Part& part : former) {
        if (std::ranges::count(draft.attachments, part) == 0) discardIfUnused(part.attachment.hash);
    }
}

void History::discardIfUnused(const std::string& hash) {
    attachments_.discard(hash, [&] {
        auto users = database_.prepare(
            "SELECT 1 FROM parts WHERE attachment = ?1 UNION ALL SELECT 1 FROM drafts WHERE instr(attachments, ?1)");
        return users.bind(hash).step();
    });
}

}  // namespace dray::app
