#include "app/cli/npy_file.h"

#include <cerrno>

#include "inference/core/error.h"
#include "inference/core/units.h"

namespace dray::cli {

namespace fs = std::filesystem;

NpyFile::NpyFile(const fs::path& path) : path_(path) {
    std::error_code ignored;
    const fs::file_type type = fs::symlink_status(path, ignored).type();
    if (!path.empty() && (type == fs::file_type::regular || type == fs::file_type::not_found))
        draft_ = path.string() + ".partial";
    stream_.open(draft_.empty() ? path_ : draft_, std::ios::binary);
    check();
}

NpyFile::~NpyFile() {
    std::error_code ignored;
    fs::remove(draft_, ignored);
}

void NpyFile::begin(size_t rows, size_t columns) {
    constexpr std::string_view kMagic("\x93NUMPY\x01\x00", 8);
    constexpr int64_t kPreambleBytes = kMagic.size() + 2;
    std::string header = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", rows, columns);
    header.resize(roundUp(kPreambleBytes + std::ssize(header) + 1, 64) - kPreambleBytes, ' ');
    header.back() = '\n';
    stream_ << kMagic << static_cast<char>(header.size()) << static_cast<char>(header.size() >> 8) << header;
    check();
}

void NpyFile::addRows(std::span<const float> rows) {
    stream_.write(reinterpret_cast<const char*>(rows.data()), static_cast<std::streamsize>(rows.size_bytes()));
    check();
}

void NpyFile::finish() {
    stream_.close();
    check();
    if (!draft_.empty()) fs::rename(draft_, path_);
}

void NpyFile::check() {
    if (!stream_) fail(Fault::Io, "Cannot write {}: {}.", path_.string(), std::generic_category().message(errno));
}

}  // namespace dray::cli
