#include "app/history/rows.h"

#include <QRandomGenerator>
#include <cstring>

#include "app/history/json_fields.h"
#include "app/history/spellings.h"
#include "app/settings/picture_detail.h"

namespace dray::app {
namespace {

std::vector<Token> decodeTokens(const std::string& bytes) {
    std::vector<Token> tokens(bytes.size() / sizeof(Token));
    if (!tokens.empty()) std::memcpy(tokens.data(), bytes.data(), tokens.size() * sizeof(Token));
    return tokens;
}

// Runs a statement that ends in RETURNING number.
int64_t numberFrom(Database::Statement& statement) {
    statement.step();
    const int64_t number = statement.integer(0);
    statement.step();  // its foreign keys are checked at its end
    return number;
}

// A message's number is about the second in which it was written, so that search, which goes by numbers, finds the
// newest first even after old ones are imported. The strides grow and vary, or many of one time would queue.
int64_t freeNumber(const Database& database, Time createdAt, int64_t above) {
    int64_t number = std::max(std::min(createdAt, now()) / 1000, above + 1);
    auto taken = database.prepare("SELECT 1 FROM messages WHERE number = ?");
    for (qint64 stride = 1; taken.bind(number).step(); stride *= 2) {
        number += 1 + QRandomGenerator::global()->bounded(stride);
    }
    return number;
}

int64_t writeMessage(const Database& database, int64_t conversation, int64_t numberIfNew, const Message& message) {
    auto row = database.prepare(R"(
        INSERT INTO messages (conversation, id, parent, role, created_at, status, model, tokens, prompt_tokens,
                              first_token_seconds, reasoning_seconds, generated_per_second, unseen_pictures, failure,
                              remedy, edited, first_seen, deleted, number)
        VALUES (?1, ?2, nullif(?3, ''), ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19)
        ON CONFLICT (conversation, id) DO UPDATE SET status = ?6, model = ?7, tokens = ?8, prompt_tokens = ?9,
            first_token_seconds = ?10, reasoning_seconds = ?11, generated_per_second = ?12, unseen_pictures = ?13,
            failure = ?14, remedy = ?15, edited = ?16, first_seen = ?17, deleted = ?18
        RETURNING number)");
    const Statistics& statistics = message.statistics;
    const int64_t number = numberFrom(row.bind(
        conversation, message.id, message.parent, spell(kRoles, message.role), message.createdAt,
        spell(kStatuses, message.status), message.model, std::as_bytes(std::span(message.tokens)),
        statistics.promptTokens, statistics.firstTokenSeconds, statistics.reasoningSeconds,
        statistics.generatedPerSecond, statistics.unseenPictures, message.failure.message,
        spell(kRemedies, message.failure.remedy), message.edited, message.firstSeen, message.deleted, numberIfNew));

    database.prepare("DELETE FROM parts WHERE message = ?").bind(number).step();
    auto part = database.prepare(R"(
        INSERT INTO parts (message, position, kind, text, attachment, name, width, height, detail)
        VALUES (?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?))");
    for (size_t i = 0; i < message.parts.size(); ++i) {
        const auto& [hash, name, size, detail] = message.parts[i].attachment;
        part.bind(number, i, spell(kKinds, message.parts[i].kind), message.parts[i].text, hash, name, size.width,
                  size.height, nameOf(detail));
        part.step();
    }
    return number;
}

}  // namespace

std::optional<Head> readHead(const Database& database, const Id& conversation) {
    auto row = database.prepare(R"(
        SELECT number, title, updated_at, leaf, created_at, pinned, folder, titled, settings, removed_at
        FROM conversations WHERE id = ?)");
    if (!row.bind(conversation).step()) return std::nullopt;
    return Head{row.integer(0),
                {.id = conversation,
                 .title = row.bytes(1),
                 .updatedAt = row.integer(2),
                 .leaf = row.bytes(3),
                 .createdAt = row.integer(4),
                 .pinned = row.integer(5) != 0,
                 .folder = row.bytes(6),
                 .titled = row.integer(7) != 0,
                 .settings = fromJson(Json::parse(row.bytes(8), nullptr, false)),
                 .removedAt = row.integer(9)}};
}

std::vector<Message> readMessages(const Database& database, int64_t conversation) {
    auto row = database.prepare(R"(
        SELECT number, id, parent, role, created_at, status, model, tokens, prompt_tokens, first_token_seconds,
               reasoning_seconds, generated_per_second, unseen_pictures, failure, remedy, edited, first_seen, deleted
        FROM messages WHERE number IN (SELECT number FROM messages WHERE conversation = ?) ORDER BY number)");
    std::vector<Message> messages;
    for (row.bind(conversation); row.step();) {
        messages.push_back({.id = row.bytes(1),
                            .parent = row.bytes(2),
                            .role = spelled<Role>(kRoles, row.bytes(3)),
                            .createdAt = row.integer(4),
                            .parts = readParts(database, row.integer(0)),
                            .status = spelled<Status>(kStatuses, row.bytes(5)),
                            .model = row.bytes(6),
                            .tokens = decodeTokens(row.bytes(7)),
                            .statistics = {static_cast<int>(row.integer(8)), row.real(9), row.real(10), row.real(11),
                                           static_cast<int>(row.integer(12))},
                            .failure = {row.bytes(13), spelled<Remedy>(kRemedies, row.bytes(14))},
                            .edited = row.integer(15) != 0,
                            .firstSeen = row.bytes(16),
                            .deleted = row.integer(17) != 0});
    }
    return messages;
}

std::vector<Part> readParts(const Database& database, int64_t message) {
    auto row = database.prepare(
        "SELECT kind, text, attachment, name, width, height, detail FROM parts WHERE message = ? ORDER BY position");
    std::vector<Part> parts;
    for (row.bind(message); row.step();) {
        const Size size{static_cast<int>(row.integer(4)), static_cast<int>(row.integer(5))};
        parts.push_back({spelled<Part::Kind>(kKinds, row.bytes(0)),
                         row.bytes(1),
                         {row.bytes(2), row.bytes(3), size, detailNamed(row.bytes(6))}});
    }
    return parts;
}

int64_t writeHead(const Database& database, const Conversation& conversation) {
    auto row = database.prepare(R"(
        INSERT INTO conversations (id, title, updated_at, leaf, created_at, pinned, folder, titled, settings, removed_at)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
        ON CONFLICT (id) DO UPDATE SET title = ?2, updated_at = ?3, leaf = ?4, pinned = ?6, folder = ?7, titled = ?8,
            settings = ?9, removed_at = ?10
        RETURNING number)");
    return numberFrom(row.bind(conversation.id, conversation.title, conversation.updatedAt, conversation.leaf,
                               conversation.createdAt, conversation.pinned, conversation.folder, conversation.titled,
                               dumped(toJson(conversation.settings)), conversation.removedAt));
}

std::vector<int64_t> writeMessages(const Database& database, int64_t conversation,
                                   const std::vector<Message>& messages) {
    auto highest = database.prepare("SELECT max(number) FROM messages WHERE conversation = ?");
    highest.bind(conversation).step();
    int64_t last = highest.integer(0);
    highest.step();
    std::vector<int64_t> numbers;
    for (const Message& message : messages) {
        numbers.push_back(writeMessage(database, conversation, freeNumber(database, message.createdAt, last), message));
        last = std::max(last, numbers.back());
    }
    return numbers;
}

}  // namespace dray::app
