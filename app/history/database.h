#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

struct sqlite3;
struct sqlite3_stmt;

namespace dray::app {

// A connection to the history's SQLite file. Every failure throws an Error that names the file and the cause.
class Database {
    using Prepared = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

public:
    class Statement {
    public:
        Statement(const Statement&) = delete;
        Statement& operator=(const Statement&) = delete;
        ~Statement();

        // Binds the parameters in order, and makes the statement ready to run from its start.
        template <typename... Values>
        Statement& bind(const Values&... values) {
            reset();
            int index = 0;
            (bindOne(++index, values), ...);
            return *this;
        }
        // Runs to the next row; false if there is none.
        bool step();

        int64_t integer(int column) const;
        double real(int column) const;
        std::string bytes(int column) const;  // of text or a blob

    private:
        friend class Database;
        Statement(const Database& database, const char* sql);
        void reset();
        void bindOne(int index, std::integral auto value) { bindInteger(index, static_cast<int64_t>(value)); }
        void bindOne(int index, double value);
        void bindOne(int index, std::string_view text);
        void bindOne(int index, std::span<const std::byte> blob);
        void bindInteger(int index, int64_t value);

        const Database& database_;
        Prepared& home_;
        Prepared statement_;
    };

    enum class Access { Read, Write };

    // Until `beginWriting`, not a byte of the file changes.
    explicit Database(std::filesystem::path file);
    ~Database();
    Database(const Database&) = delete;
    Database& operator=(const Database&) = delete;
    void beginWriting();

    // A file is sealed from when it is found sound until anything but Dray changes it, or Dray meets damage in it.
    bool sealed() const;
    void seal() const;

    const std::filesystem::path& file() const { return file_; }
    Statement prepare(const char* sql) const { return {*this, sql}; }
    void execute(const char* sql) const;
    // The first column of the first row.
    int64_t integerOf(const char* sql) const;
    // All of `work` happens or none of it does, and it sees no other process's changes meanwhile. Inside
    // another, it is part of that one. A write then touches the file, which wakes the processes that watch it.
    void transact(Access access, const std::function<void()>& work) const;
    // Copies the log into the file and empties it, unless another process goes on using it.
    void emptyLog() const;

    [[noreturn]] void failAsDamaged(std::string_view detail) const;

private:
    void check(int result) const;
    void touch() const;
    std::filesystem::path sealFile() const { return file_.string() + "-sound"; }

    std::filesystem::path file_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
    mutable std::unordered_map<std::string, Prepared> idle_;  // by their text
};

}  // namespace dray::app
