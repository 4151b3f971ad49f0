#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "downloader/variant.h"

namespace dray::hub {

constexpr int kSnapshotDepth = 8;  // of the folders within one

struct CachedModel {
    std::string name;  // the shortest Hub name that means this one
    std::filesystem::path path;
};

// One repository's folder in the Hugging Face cache, laid out as huggingface_hub lays it out.
class RepositoryCache {
public:
    RepositoryCache(const std::filesystem::path& cache, const std::string& repository);

    // The whole model that `name` asks for, from the snapshot of its revision or else the newest that has it.
    std::optional<std::filesystem::path> find(const ModelName& name, uint64_t budget) const;
    std::vector<CachedModel> models() const;
    // That of main first, then the newest.
    std::vector<std::filesystem::path> snapshots() const;

    const std::string& name() const { return repository_; }
    const std::filesystem::path& folder() const { return folder_; }
    std::filesystem::path pathOf(const std::string& commit, const Variant& variant) const;
    std::filesystem::path blobPath(const RepositoryFile& file) const;
    std::filesystem::path lockPath(const RepositoryFile& file) const;

    bool hasBlob(const RepositoryFile& file) const;
    bool isInSnapshot(const std::string& commit, const RepositoryFile& file) const;
    // How much of a file need not be fetched.
    uint64_t bytesHeld(const std::string& commit, const RepositoryFile& file) const;

    // These three throw std::filesystem::filesystem_error.
    void makeFolders() const;
    void addToSnapshot(const std::string& commit, const RepositoryFile& file) const;
    void setRevision(const std::string& revision, const std::string& commit) const;

private:
    std::vector<std::string> commitsFor(const std::string& revision) const;
    std::filesystem::path snapshot(const std::string& commit) const { return folder_ / "snapshots" / commit; }

    std::string repository_;
    std::filesystem::path folder_;
    std::filesystem::path locks_;
};

// Every model's repository in the cache, whichever program put it there.
std::vector<RepositoryCache> repositoriesIn(const std::filesystem::path& cache);

// The regular files in a folder and down to `depth` levels below it, with relative paths. Hidden ones are left out.
std::vector<RepositoryFile> filesUnder(const std::filesystem::path& folder, int depth);

}  // namespace dray::hub
