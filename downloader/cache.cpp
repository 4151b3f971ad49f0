#include "downloader/cache.h"

#include <fmt/core.h>

#include <fstream>
#include <random>
#include <set>

#include "downloader/disk.h"
#include "downloader/part_files.h"
#include "downloader/text.h"

namespace dray::hub {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kModelPrefix = "models--";

// Empty if the folder is missing or cannot be read.
std::vector<std::string> namesIn(const fs::path& folder) {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        names.push_back(entry->path().filename().string());
    }
    std::ranges::sort(names);
    return names;
}

std::optional<uint64_t> sizeOf(const fs::path& path) {
    std::error_code error;
    const uint64_t size = fs::file_size(path, error);
    return error ? std::nullopt : std::optional(size);
}

// The Hub ignores the case of names, so a second spelling must not mean a second download.
std::string folderNameFor(const fs::path& cache, const std::string& repository) {
    std::string name =
        fmt::format("{}{}--{}", kModelPrefix, repository.substr(0, repository.find('/')), after(repository, "/"));
    std::error_code ignored;
    if (fs::exists(cache / name, ignored)) return name;
    for (const std::string& other : namesIn(cache)) {
        if (upperCase(other) == upperCase(name)) return other;
    }
    return name;
}

}  // namespace

RepositoryCache::RepositoryCache(const fs::path& cache, const std::string& repository)
    : repository_(repository),
      folder_(cache / folderNameFor(cache, repository)),
      locks_(cache / ".locks" / folder_.filename()) {}

std::vector<std::string> RepositoryCache::commitsFor(const std::string& revision) const {
    std::string named = revision;
    if (!isHex(revision, 40)) std::ifstream(folder_ / "refs" / revision) >> named;
    if (revision != "main") return isHex(named, 40) ? std::vector{named} : std::vector<std::string>();

    std::vector<std::string> commits = namesIn(folder_ / "snapshots");
    std::ranges::sort(commits, std::greater(), [&](const std::string& commit) {
        std::error_code ignored;
        return std::pair(commit == named, fs::last_write_time(snapshot(commit), ignored));
    });
    return commits;
}

std::optional<fs::path> RepositoryCache::find(const ModelName& name, uint64_t budget) const {
    for (const std::string& commit : commitsFor(name.revision)) {
        const std::vector<Variant> variants = variantsOf(filesUnder(snapshot(commit), kSnapshotDepth));
        if (const Variant* variant = chooseVariant(variants, name, budget)) return pathOf(commit, *variant);
    }
    return std::nullopt;
}

std::vector<CachedModel> RepositoryCache::models() const {
    std::vector<CachedModel> models;
    std::vector<Variant> variants;
    std::set<std::string> entries;
    for (const std::string& commit : commitsFor("main")) {
        for (const Variant& variant : variantsOf(filesUnder(snapshot(commit), kSnapshotDepth))) {
            if (!entries.insert(variant.entry).second) continue;
            models.push_back({.path = pathOf(commit, variant)});
            variants.push_back(variant);
        }
    }
    for (size_t index = 0; index < models.size(); ++index) {
        const Variant& variant = variants[index];
        const bool labelled =
            !variant.label.empty() && std::ranges::count(variants, variant.label, &Variant::label) == 1;
        models[index].name = repository_;
        if (variant.isCheckpoint() && variants.size() == 1) continue;
        models[index].name += labelled ? ':' + variant.label : '/' + variant.entry;
    }
    return models;
}

std::vector<fs::path> RepositoryCache::snapshots() const {
    std::vector<fs::path> folders;
    for (const std::string& commit : commitsFor("main")) folders.push_back(snapshot(commit));
    return folders;
}

fs::path RepositoryCache::pathOf(const std::string& commit, const Variant& variant) const {
    return variant.isCheckpoint() ? snapshot(commit) : snapshot(commit) / variant.entry;
}

fs::path RepositoryCache::blobPath(const RepositoryFile& file) const { return folder_ / "blobs" / file.hash; }

fs::path RepositoryCache::lockPath(const RepositoryFile& file) const { return locks_ / (file.hash + ".lock"); }

bool RepositoryCache::hasBlob(const RepositoryFile& file) const { return sizeOf(blobPath(file)) == file.size; }

bool RepositoryCache::isInSnapshot(const std::string& commit, const RepositoryFile& file) const {
    return sizeOf(snapshot(commit) / file.path) == file.size;
}

uint64_t RepositoryCache::bytesHeld(const std::string& commit, const RepositoryFile& file) const {
    if (isInSnapshot(commit, file) || hasBlob(file)) return file.size;
    return PartFiles(blobPath(file)).read(file.size).written.bytes();
}

// huggingface_hub calls a repository without snapshots/ corrupt, so that comes first.
void RepositoryCache::makeFolders() const {
    for (const fs::path& path : {folder_ / "snapshots", folder_ / "blobs", locks_}) fs::create_directories(path);
}

void RepositoryCache::addToSnapshot(const std::string& commit, const RepositoryFile& file) const {
    const fs::path link = snapshot(commit) / file.path;
    fs::create_directories(link.parent_path());
    fs::remove(link);
    std::error_code error;
    fs::create_symlink(blobPath(file).lexically_relative(link.parent_path()), link, error);
    // On a drive without links, such as exFAT, the snapshot holds the file itself.
    if (error == std::errc::operation_not_permitted || error == std::errc::operation_not_supported) {
        fs::rename(blobPath(file), link);
    } else if (error && error != std::errc::file_exists) {
        throw fs::filesystem_error("link", link, error);
    }
}

void RepositoryCache::setRevision(const std::string& revision, const std::string& commit) const {
    const fs::path ref = folder_ / "refs" / revision;
    std::string current;
    std::ifstream(ref) >> current;
    if (revision == commit || current == commit) return;
    fs::create_directories(ref.parent_path());
    const fs::path draft = folder_ / "blobs" / fmt::format("ref-{:08x}.dray-partial", std::random_device()());
    DiskFile(draft).write(0, commit);
    fs::rename(draft, ref);
}

std::vector<RepositoryCache> repositoriesIn(const fs::path& cache) {
    std::vector<RepositoryCache> repositories;
    for (const std::string& folder : namesIn(cache)) {
        if (!folder.starts_with(kModelPrefix)) continue;
        std::string repository = folder.substr(kModelPrefix.size());
        const size_t dashes = repository.find("--");
        if (dashes != std::string::npos) repositories.emplace_back(cache, repository.replace(dashes, 2, "/"));
    }
    return repositories;
}

std::vector<RepositoryFile> filesUnder(const fs::path& folder, int depth) {
    std::vector<RepositoryFile> files;
    for (const std::string& name : namesIn(folder)) {
        if (name.starts_with('.')) continue;
        if (const auto size = sizeOf(folder / name)) {
            files.push_back({name, *size});
        } else if (depth > 0) {
            for (const RepositoryFile& file : filesUnder(folder / name, depth - 1)) {
                files.push_back({name + '/' + file.path, file.size});
            }
        }
    }
    return files;
}

}  // namespace dray::hub
