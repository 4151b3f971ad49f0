#pragma once

#include <filesystem>
#include <fstream>
#include <span>

namespace dray::cli {

// A NumPy matrix of float32, written row by row. An older file at the path is replaced only by a whole one.
class NpyFile {
public:
    explicit NpyFile(const std::filesystem::path& path);
    ~NpyFile();

    void begin(size_t rows, size_t columns);
    void addRows(std::span<const float> rows);
    void finish();

private:
    void check();

    std::filesystem::path path_;
    std::filesystem::path draft_;  // empty for a link, pipe or device, which is written directly
    std::ofstream stream_;
};

}  // namespace dray::cli
