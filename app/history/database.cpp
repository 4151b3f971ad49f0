#include "app/history/database.h"

#include <sqlite3.h>

#include <chrono>
#include <fstream>

#include "inference/core/error.h"

namespace dray::app {
namespace {

constexpr int kBusyMilliseconds = 5000;

}  // namespace

Database::Database(std::filesystem::path file) : file_(std::move(file)), connection_(nullptr, sqlite3_close_v2) {
    sqlite3* connection = nullptr;
    const int result = sqlite3_open_v2(file_.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, nullptr);
    connection_.reset(connection);
    check(result);
    sqlite3_busy_timeout(connection, kBusyMilliseconds);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

Database::~Database() {
    const bool wasSealed = sealed();
    idle_.clear();
    connection_.reset();  // the last to close copies the log into the file
    if (wasSealed && !sealed()) seal();
}

// The seal is an empty file that has the history's time of change.
bool Database::sealed() const {
    std::error_code absent;
    const auto changed = std::filesystem::last_write_time(file_, absent);
    return !absent && changed == std::filesystem::last_write_time(sealFile(), absent);
}

void Database::seal() const {
    std::error_code ignored;  // without a seal, the next start is slower
    if (!std::filesystem::exists(sealFile(), ignored)) std::ofstream(sealFile()).close();
    // The kernel's own clock is coarse, and could give a later write the same time.
    touch();
    std::filesystem::last_write_time(sealFile(), std::filesystem::last_write_time(file_, ignored), ignored);
}

void Database::touch() const {
    std::error_code ignored;
    std::filesystem::last_write_time(file_, std::filesystem::file_time_type::clock::now(), ignored);
}

void Database::beginWriting() {
    sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
    // SQLite does not wait here for another process that is making the same change.
    constexpr int kPause = 10;
    int result = SQLITE_BUSY;
    for (const auto giveUp = std::chrono::steady_clock::now() + std::chrono::milliseconds(kBusyMilliseconds);
         std::chrono::steady_clock::now() < giveUp; sqlite3_sleep(kPause)) {
        result = sqlite3_exec(connection_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
        if (result != SQLITE_BUSY) break;
    }
    check(result);
    execute("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON");
}

void Database::execute(const char* sql) const {
    check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

int64_t Database::integerOf(const char* sql) const {
    Statement statement = prepare(sql);
    return statement.step() ? statement.integer(0) : 0;
}

void Database::transact(Access access, const std::function<void()>& work) const {
    if (sqlite3_get_autocommit(connection_.get()) == 0) return work();
    execute(access == Access::Write ? "BEGIN IMMEDIATE" : "BEGIN");
    const bool wasSealed = access == Access::Write && sealed();
    try {
        work();
        execute("COMMIT");
    } catch (...) {
        sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
        throw;
    }
    if (access == Access::Read) return;
    wasSealed ? seal() : touch();
}

void Database::emptyLog() const {
    const bool wasSealed = sealed();
    sqlite3_wal_checkpoint_v2(connection_.get(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
    if (wasSealed) seal();
}

void Database::failAsDamaged(std::string_view detail) const {
    sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    std::error_code ignored;
    std::filesystem::remove(sealFile(), ignored);
    fail(Fault::BadFile,
         "The history in {} is damaged ({}). Dray has left it untouched: restore it from a backup, or move it away to "
         "start afresh.",
         file_.string(), detail);
}

void Database::check(int result) const {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
    const std::string detail = sqlite3_errmsg(connection_.get());
    switch (result) {
        case SQLITE_CORRUPT:
        case SQLITE_NOTADB: failAsDamaged(detail);
        case SQLITE_FULL: fail(Fault::Io, "The disk that holds {} is full. Free some space on it.", file_.string());
        case SQLITE_BUSY: fail(Fault::Io, "Another program is keeping {} locked. Close it.", file_.string());
        default:
            fail(Fault::Io, "Cannot use the history in {}: {}. Check its permissions and the disk's free space.",
                 file_.string(), detail);
    }
}

Database::Statement::Statement(const Database& database, const char* sql)
    : database_(database),
      home_(database.idle_.try_emplace(sql, nullptr, sqlite3_finalize).first->second),
      statement_(std::move(home_)) {
    if (statement_) return;
    sqlite3_stmt* statement = nullptr;
    database.check(sqlite3_prepare_v2(database.connection_.get(), sql, -1, &statement, nullptr));
    statement_.reset(statement);
}

Database::Statement::~Statement() {
    reset();
    sqlite3_clear_bindings(statement_.get());
    home_ = std::move(statement_);
}

void Database::Statement::reset() { sqlite3_reset(statement_.get()); }

bool Database::Statement::step() {
    const int result = sqlite3_step(statement_.get());
    database_.check(result);
    return result == SQLITE_ROW;
}

void Database::Statement::bindInteger(int index, int64_t value) {
    database_.check(sqlite3_bind_int64(statement_.get(), index, value));
}

void Database::Statement::bindOne(int index, double value) {
    database_.check(sqlite3_bind_double(statement_.get(), index, value));
}

void Database::Statement::bindOne(int index, std::string_view text) {
    database_.check(sqlite3_bind_text64(statement_.get(), index, text.empty() ? "" : text.data(), text.size(),
                                        SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Database::Statement::bindOne(int index, std::span<const std::byte> blob) {
    database_.check(sqlite3_bind_blob64(statement_.get(), index, blob.data(), blob.size(), SQLITE_TRANSIENT));
}

int64_t Database::Statement::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

double Database::Statement::real(int column) const { return sqlite3_column_double(statement_.get(), column); }

std::string Database::Statement::bytes(int column) const {
    const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
    return start == nullptr ? std::string() : std::string(start, sqlite3_column_bytes(statement_.get(), column));
}

}  // namespace dray::app
