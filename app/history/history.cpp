#include "app/history/history.h"

#include <QLockFile>
#include <QUrl>
#include <algorithm>
#include <array>
#include <cstring>

#include "app/history/schema.h"
#include "app/settings/folders.h"
#include "app/settings/picture_detail.h"

namespace dray::app {
namespace {

// In the order of their enumerations.
constexpr auto kRoles = std::to_array<std::string_view>({"system", "user", "assistant"});
constexpr auto kKinds = std::to_array<std::string_view>({"text", "reasoning", "picture"});
constexpr auto kRemedies =
    std::to_array<std::string_view>({"retry", "choose_model", "download", "new_chat", "use_cpu", "change_settings",
                                     "load_anyway", "less_detail", "more_context"});
constexpr auto kStatuses = std::to_array<std::string_view>(
    {"complete", "streaming", "stopped", "interrupted", "max_tokens", "context_full", "failed"});

template <typename Enum>
std::string_view encode(std::span<const std::string_view> names, Enum value) {
    return names[static_cast<size_t>(value)];
}

template <typename Enum>
Enum decode(std::span<const std::string_view> names, const std::string& name) {
    const auto found = std::find(names.begin(), names.end(), name);
    return static_cast<Enum>(found == names.end() ? 0 : found - names.begin());
}

std::vector<Token> decodeTokens(const std::string& bytes) {
    std::vector<Token> tokens(bytes.size() / sizeof(Token));
    if (!tokens.empty()) std::memcpy(tokens.data(), bytes.data(), tokens.size() * sizeof(Token));
    return tokens;
}

Message readMessage(const Database::Statement& row) {
    return {.id = row.bytes(0),
            .parent = row.bytes(1),
            .role = decode<Role>(kRoles, row.bytes(2)),
            .createdAt = row.integer(3),
            .status = decode<Status>(kStatuses, row.bytes(4)),
            .model = row.bytes(5),
            .tokens = decodeTokens(row.bytes(6)),
            .statistics = {static_cast<int>(row.integer(7)), row.real(8), row.real(9), row.real(10),
                           static_cast<int>(row.integer(13))},
            .failure = {row.bytes(11), decode<Remedy>(kRemedies, row.bytes(12))}};
}

Part readPart(const Database::Statement& row) {
    const Size size{static_cast<int>(row.integer(4)), static_cast<int>(row.integer(5))};
    return {decode<Part::Kind>(kKinds, row.bytes(0)),
            row.bytes(1),
            {row.bytes(2), row.bytes(3), size, detailNamed(row.bytes(6))}};
}

std::filesystem::path withFolderMade(const std::filesystem::path& file) {
    makeFolderFor(file);
    return std::filesystem::absolute(file);
}

}  // namespace

History::History(const std::filesystem::path& file) : database_(withFolderMade(file)), attachments_(file) {
    prepareSchema(database_);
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
    std::vector<Id> streaming;
    for (auto rows = database_.prepare("SELECT id FROM messages WHERE status = 'streaming'"); rows.step();) {
        streaming.push_back(rows.bytes(0));
    }
    auto mark = database_.prepare("UPDATE messages SET status = 'interrupted' WHERE id = ? AND status = 'streaming'");
    for (const Id& reply : streaming) {
        if (const auto lock = tryToLock(reply)) mark.bind(reply).step();
    }
}

std::vector<ConversationSummary> History::list() const {
    auto rows = database_.prepare(R"(
        SELECT id, title, updated_at, (SELECT count(*) FROM messages WHERE conversation = conversations.id)
        FROM conversations ORDER BY updated_at DESC, rowid DESC)");
    std::vector<ConversationSummary> summaries;
    while (rows.step()) summaries.push_back({rows.bytes(0), rows.bytes(1), rows.integer(2), rows.integer(3)});
    return summaries;
}

std::optional<Conversation> History::load(const Id& conversation) const {
    std::optional<Conversation> loaded;
    database_.transact(Database::Access::Read, [&] {
        auto head = database_.prepare("SELECT title, updated_at, leaf FROM conversations WHERE id = ?");
        if (!head.bind(conversation).step()) return;
        loaded = Conversation{conversation, head.bytes(0), head.integer(1), head.bytes(2)};

        auto messages = database_.prepare(R"(
            SELECT id, parent, role, created_at, status, model, tokens, prompt_tokens, first_token_seconds,
                   reasoning_seconds, generated_per_second, failure, remedy, unseen_pictures
            FROM messages WHERE conversation = ? ORDER BY number)");
        auto parts = database_.prepare(
            "SELECT kind, text, attachment, name, width, height, detail FROM parts WHERE message = ? ORDER BY "
            "position");
        for (messages.bind(conversation); messages.step();) {
            Message& message = loaded->messages.emplace_back(readMessage(messages));
            for (parts.bind(message.id); parts.step();) message.parts.push_back(readPart(parts));
        }
    });
    return loaded;
}

void History::save(const Conversation& changes) {
    // A reply is locked before any process can see it streaming, and until none can.
    for (const Message& message : changes.messages) {
        if (message.status == Status::Streaming && !locks_[message.id]) locks_[message.id] = tryToLock(message.id);
    }
    database_.transact(Database::Access::Write, [&] {
        auto head = database_.prepare(R"(
            INSERT INTO conversations (id, title, updated_at, leaf) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT (id) DO UPDATE SET title = ?2, updated_at = ?3, leaf = ?4)");
        head.bind(changes.id, changes.title, changes.updatedAt, changes.leaf).step();
        for (const Message& message : changes.messages) saveMessage(changes.id, message);
    });
    for (const Message& message : changes.messages) {
        if (message.status != Status::Streaming) locks_.erase(message.id);
    }
}

void History::saveMessage(const Id& conversation, const Message& message) {
    auto row = database_.prepare(R"(
        INSERT INTO messages (id, conversation, parent, role, created_at, status, model, tokens, prompt_tokens,
                              first_token_seconds, reasoning_seconds, generated_per_second, failure, remedy,
                              unseen_pictures)
        VALUES (?1, ?2, nullif(?3, ''), ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)
        ON CONFLICT (id) DO UPDATE SET status = ?6, model = ?7, tokens = ?8, prompt_tokens = ?9,
            first_token_seconds = ?10, reasoning_seconds = ?11, generated_per_second = ?12, failure = ?13,
            remedy = ?14, unseen_pictures = ?15)");
    const Statistics& statistics = message.statistics;
    row.bind(message.id, conversation, message.parent, encode(kRoles, message.role), message.createdAt,
             encode(kStatuses, message.status), message.model, std::as_bytes(std::span(message.tokens)),
             statistics.promptTokens, statistics.firstTokenSeconds, statistics.reasoningSeconds,
             statistics.generatedPerSecond, message.failure.message, encode(kRemedies, message.failure.remedy),
             statistics.unseenPictures);
    row.step();

    database_.prepare("DELETE FROM parts WHERE message = ?").bind(message.id).step();
    auto part = database_.prepare("INSERT INTO parts (message, position, kind, text) VALUES (?, ?, ?, ?)");
    auto attach = database_.prepare(R"(
        UPDATE parts SET attachment = ?, name = ?, width = ?, height = ?, detail = ?
        WHERE message = ? AND position = ?)");
    for (size_t i = 0; i < message.parts.size(); ++i) {
        part.bind(message.id, i, encode(kKinds, message.parts[i].kind), message.parts[i].text).step();
        if (const auto& [hash, name, size, detail] = message.parts[i].attachment; !hash.empty()) {
            attach.bind(hash, name, size.width, size.height, nameOf(detail), message.id, i).step();
        }
    }
}

void History::remove(const Id& conversation) {
    std::vector<std::string> hashes;
    auto attached = database_.prepare(R"(
        SELECT DISTINCT attachment FROM messages JOIN parts ON parts.message = messages.id
        WHERE conversation = ? AND attachment IS NOT NULL)");
    for (attached.bind(conversation); attached.step();) hashes.push_back(attached.bytes(0));
    database_.prepare("DELETE FROM conversations WHERE id = ?").bind(conversation).step();
    for (const std::string& hash : hashes) discardIfUnused(hash);
}

void History::discardIfUnused(const std::string& hash) {
    attachments_.discard(
        hash, [&] { return database_.prepare("SELECT 1 FROM parts WHERE attachment = ?").bind(hash).step(); });
}

}  // namespace dray::app
