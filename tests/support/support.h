#pragma once

#include <QTemporaryDir>
#include <QTest>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace dray::test {

// A file committed under tests/data.
inline std::filesystem::path dataPath(const std::string& name) {
    return std::filesystem::path(DRAY_SOURCE_DIR) / "tests/data" / name;
}

// Other people's files, kept beside the checkout. Tests that read them skip when they are absent.
inline std::filesystem::path publicDataPath(const std::string& name) {
    return std::filesystem::path(DRAY_SOURCE_DIR) / "../shared/data" / name;
}

inline std::string readFile(const std::filesystem::path& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

inline void writeFile(const std::filesystem::path& path, std::string_view bytes) {
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << bytes;
}

// A temporary folder whose name has every kind of character that breaks careless path handling.
class Folder {
public:
    Folder() : path_(std::filesystem::path(root_.path().toStdString()) / "Модели 模型 é #1%") {
        std::filesystem::create_directories(path_);
    }
    const std::filesystem::path& path() const { return path_; }
    std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

private:
    QTemporaryDir root_;
    std::filesystem::path path_;
};

// The message of the exception that `action` throws.
template <typename Action>
std::string errorOf(Action action) {
    try {
        action();
    } catch (const std::exception& error) {
        return error.what();
    }
    return "(no error)";
}

}  // namespace dray::test

#define DRAY_VERIFY_CONTAINS(text, part)                                        \
    do {                                                                        \
        const std::string& wholeText = std::string(text);                       \
        QVERIFY2(wholeText.find(part) != std::string::npos, wholeText.c_str()); \
    } while (false)

#define DRAY_VERIFY_ERROR(statement, part) DRAY_VERIFY_CONTAINS(dray::test::errorOf([&] { statement; }), part)
