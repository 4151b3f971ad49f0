#include "app/history/schema.h"

#include <algorithm>

#include "app/history/conversation.h"
#include "inference/core/error.h"

namespace dray::app {
namespace {

constexpr int64_t kApplicationId = 0x44726179;  // "Dray"

// A prefix that has no index of its own is looked up by reading all of its matches, which is slow for "the".
constexpr const char* kTables = R"(
CREATE TABLE conversations (
    number INTEGER PRIMARY KEY,
    id TEXT UNIQUE NOT NULL,
    title TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    messages INTEGER NOT NULL DEFAULT 0,
    pinned INTEGER NOT NULL,
    folder TEXT NOT NULL,
    removed_at INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    titled INTEGER NOT NULL,
    leaf TEXT NOT NULL,
    settings TEXT NOT NULL
);
CREATE TABLE messages (
    number INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL REFERENCES conversations (number) ON DELETE CASCADE,
    id TEXT NOT NULL,
    parent TEXT,
    role TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    deleted INTEGER NOT NULL,
    edited INTEGER NOT NULL,
    status TEXT NOT NULL,
    model TEXT NOT NULL,
    first_seen TEXT NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    first_token_seconds REAL,
    reasoning_seconds REAL,
    generated_per_second REAL,
    unseen_pictures INTEGER NOT NULL,
    failure TEXT NOT NULL,
    remedy TEXT NOT NULL,
    tokens BLOB,
    UNIQUE (conversation, id),
    FOREIGN KEY (conversation, parent) REFERENCES messages (conversation, id)
);
CREATE INDEX messages_by_parent ON messages (conversation, parent);
CREATE INDEX messages_streaming ON messages (id) WHERE status = 'streaming';
CREATE TABLE parts (
    number INTEGER PRIMARY KEY,
    message INTEGER NOT NULL REFERENCES messages (number) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL,
    attachment TEXT,
    name TEXT NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    detail TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (message, position)
);
CREATE INDEX parts_by_attachment ON parts (attachment) WHERE attachment IS NOT NULL;
CREATE TABLE folders (name TEXT PRIMARY KEY NOT NULL);
CREATE TABLE drafts (conversation TEXT PRIMARY KEY NOT NULL, text TEXT NOT NULL, attachments TEXT NOT NULL);
CREATE VIRTUAL TABLE title_words USING fts5 (words, tokenize = ascii, detail = none, columnsize = 0);
CREATE VIRTUAL TABLE message_words USING fts5 (words, tokenize = ascii, detail = none, columnsize = 0, prefix = '1 2 3');
)";

// Zero for a file with nothing in it.
int64_t versionOf(const Database& database) {
    if (database.integerOf("SELECT count(*) FROM sqlite_schema") == 0) return 0;
    const int64_t version = database.integerOf("PRAGMA user_version");
    if (version > 0 && database.integerOf("PRAGMA application_id") == kApplicationId) return version;
    fail(Fault::BadFile, "{} is another program's database. Dray has left it untouched: move it away.",
         database.file().string());
}

void checkWhole(const Database& database) {
    Database::Statement check = database.prepare("PRAGMA quick_check(1)");
    if (!check.step() || check.bytes(0) != "ok") database.failAsDamaged("it fails SQLite's consistency check");
}

// The copy has its name only once it is whole.
void backUp(const Database& database, int64_t version) {
    const std::string backup = fmt::format("{}.version-{}", database.file().string(), version);
    const std::string partial = fmt::format("{}.{}", backup, newId());
    try {
        database.prepare("VACUUM INTO ?").bind(partial).step();
        std::filesystem::rename(partial, backup);
    } catch (const std::exception&) {
        std::error_code ignored;
        std::filesystem::remove(partial, ignored);
        throw;
    }
}

void migrate(const Database& database, std::span<const Migration> migrations) {
    database.transact(Database::Access::Write, [&] {
        int64_t version = versionOf(database);  // another process may have come first
        if (version == 0) database.execute(kTables);
        for (version = std::max<int64_t>(version, 1); version <= std::ssize(migrations); ++version) {
            database.execute(migrations[version - 1]);
        }
        database.execute(
            fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, version).c_str());
    });
}

}  // namespace

void prepareSchema(Database& database, std::span<const Migration> migrations) {
    const std::string file = database.file().string();
    const int64_t newest = 1 + std::ssize(migrations);
    const int64_t version = versionOf(database);
    if (version > newest) {
        fail(Fault::Unsupported,
             "The history in {} is from a newer Dray (version {}; this one reads {}). Dray has left it untouched: "
             "update Dray to use it.",
             file, version, newest);
    }
    if (version < newest || !database.sealed()) checkWhole(database);
    database.beginWriting();
    if (version == 0) {
        migrate(database, migrations);
    } else if (version < newest) {
        try {
            backUp(database, version);
            migrate(database, migrations);
        } catch (const std::exception& cause) {
            fail(Fault::Io, "The history could not be brought from version {} to {}, and is as it was. {}", version,
                 newest, cause.what());
        }
    }
    if (!database.sealed()) database.seal();
}

}  // namespace dray::app
