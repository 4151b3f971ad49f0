#include "app/history/schema.h"

#include "inference/core/error.h"

namespace dray::app {
namespace {

constexpr int64_t kApplicationId = 0x44726179;  // "Dray"
constexpr int64_t kVersion = 1;

constexpr const char* kTables = R"(
CREATE TABLE conversations (
    id TEXT PRIMARY KEY NOT NULL,
    title TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    leaf TEXT NOT NULL
);
CREATE TABLE messages (
    number INTEGER PRIMARY KEY,
    id TEXT UNIQUE NOT NULL,
    conversation TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    parent TEXT REFERENCES messages (id),
    role TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    status TEXT NOT NULL,
    model TEXT NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    first_token_seconds REAL,
    reasoning_seconds REAL,
    generated_per_second REAL,
    unseen_pictures INTEGER NOT NULL,
    failure TEXT NOT NULL,
    remedy TEXT NOT NULL,
    tokens BLOB
);
CREATE INDEX messages_by_conversation ON messages (conversation);
CREATE INDEX messages_by_parent ON messages (parent);
CREATE INDEX messages_streaming ON messages (id) WHERE status = 'streaming';
CREATE TABLE parts (
    number INTEGER PRIMARY KEY,
    message TEXT NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    attachment TEXT,
    name TEXT,
    width INTEGER,
    height INTEGER,
    detail TEXT,
    UNIQUE (message, position)
);
CREATE INDEX parts_by_attachment ON parts (attachment) WHERE attachment IS NOT NULL;
)";

bool isEmpty(const Database& database) { return database.integerOf("SELECT count(*) FROM sqlite_schema") == 0; }

void checkExisting(const Database& database) {
    const std::string file = database.file().string();
    if (database.integerOf("PRAGMA application_id") != kApplicationId) {
        fail(Fault::BadFile, "{} is another program's database. Dray has left it untouched: move it away.", file);
    }
    if (const int64_t version = database.integerOf("PRAGMA user_version"); version > kVersion) {
        fail(Fault::Unsupported,
             "The history in {} is from a newer Dray (version {}; this one reads {}). Dray has left it untouched: "
             "update Dray to use it.",
             file, version, kVersion);
    }
    Database::Statement check = database.prepare("PRAGMA quick_check(1)");
    if (!check.step() || check.bytes(0) != "ok") database.failAsDamaged("it fails SQLite's consistency check");
}

}  // namespace

void prepareSchema(Database& database) {
    const bool empty = isEmpty(database);
    if (!empty) checkExisting(database);
    database.beginWriting();
    if (!empty) return;
    database.transact(Database::Access::Write, [&] {
        if (!isEmpty(database)) return;  // another process came first
        database.execute(kTables);
        database.execute(
            fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, kVersion).c_str());
    });
}

}  // namespace dray::app
