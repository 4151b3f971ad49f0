#include "downloader/cache_removal.h"

#include <chrono>
#include <fstream>
#include <map>
#include <memory>
#include <vector>

#include "downloader/disk.h"
#include "downloader/error.h"
#include "downloader/text.h"

namespace dray::hub {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::days kPartialsStayFor{7};

// Files and links at any depth. A link to a folder is not entered.
std::vector<fs::path> leavesOf(const fs::path& folder) {
    std::vector<fs::path> leaves;
    if (!fs::is_directory(fs::symlink_status(folder))) return leaves;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        if (!fs::is_directory(entry.symlink_status())) leaves.push_back(entry.path());
    }
    return leaves;
}

void removeEmptyFolders(const fs::path& folder) {
    if (!fs::is_directory(fs::symlink_status(folder))) return;
    for (const fs::path& inner : std::vector<fs::path>(fs::directory_iterator(folder), {})) removeEmptyFolders(inner);
    if (fs::is_empty(folder)) fs::remove(folder);
}

uint64_t bytesOwnedBy(const fs::path& path) {
    return fs::is_regular_file(fs::symlink_status(path)) && fs::hard_link_count(path) == 1 ? fs::file_size(path) : 0;
}

// huggingface_hub keeps what came by Xet in one store for the whole cache. A repository's blob is then a link to it.
bool isInSharedStore(const fs::path& file, const fs::path& cache) {
    if (file.parent_path().parent_path() != cache / "blobs" || !isHex(file.filename().string(), 64)) return false;
    std::string layout;
    std::ifstream(cache / "blobs" / ".huggingface-shared-blobs") >> layout;
    return layout == "1";
}

class Sweep {
public:
    explicit Sweep(const CacheRemoval& removal) : removal_(removal) {
        for (const fs::path& path :
             {removal.repository, removal.repository / "snapshots", removal.repository / "blobs"}) {
            if (fs::is_symlink(path)) refuseLink(path);
        }
        folder_ = fs::canonical(removal.repository);
        findPartials();
        // The second look is made under the locks that the first one took.
        findEntries();
        for (const fs::path& blob : blobs_) {
            if (!lock(blob.filename().string())) refuseBusy(blob);
        }
        findEntries();
        std::erase_if(blobs_, [&](const fs::path& blob) { return !locks_.contains(blob.filename().string()); });
        findSharedFiles();
    }

    uint64_t bytes() const {
        uint64_t sum = 0;
        for (const auto* paths : {&entries_, &blobs_, &partials_, &shared_}) {
            for (const fs::path& path : *paths) sum += bytesOwnedBy(path);
        }
        return sum;
    }

    // Links go before their blobs, so that an interruption leaves none dangling.
    void run() const {
        for (const auto* paths : {&entries_, &blobs_, &partials_}) {
            for (const fs::path& path : *paths) fs::remove(path);
        }
        for (const std::string& commit : commits_) removeEmptyFolders(folder_ / "snapshots" / commit);
        // huggingface_hub calls a repository corrupt if a ref names no snapshot.
        for (const fs::path& ref : leavesOf(folder_ / "refs")) {
            std::string commit;
            std::ifstream(ref) >> commit;
            if (commits_.contains(commit) && !fs::exists(folder_ / "snapshots" / commit)) fs::remove(ref);
        }
        if (leavesOf(folder_ / "snapshots").empty() && leavesOf(folder_ / "blobs").empty()) fs::remove_all(folder_);
        for (const fs::path& file : shared_) {
            fs::remove(file);
            fs::remove(file.string() + ".refs");
        }
    }

private:
    [[noreturn]] static void refuseLink(const fs::path& link) {
        fail(Failure::Disk,
             "{} is a link to {}, and Dray deletes nothing through a link. Delete the files there yourself.",
             link.string(), fs::read_symlink(link).string());
    }

    [[noreturn]] static void refuseBusy(const fs::path& file) {
        fail(Failure::Disk, "A download is using {}. Let it finish, or pause it, and try again.", file.string());
    }

    bool lock(const std::string& hash) {
        if (locks_.contains(hash)) return true;
        const fs::path locks = folder_.parent_path() / ".locks" / folder_.filename();
        fs::create_directories(locks);
        auto file = std::make_unique<DiskFile>(locks / (hash + ".lock"));
        return file->tryLock() && locks_.emplace(hash, std::move(file)).second;
    }

    // Every program names a partial file after its blob, with a suffix.
    void findPartials() {
        std::map<std::string, std::vector<fs::path>> byBlob;
        for (const fs::path& path : leavesOf(folder_ / "blobs")) {
            const std::string name = path.filename().string();
            const std::string hash = name.substr(0, name.find('.'));
            if (hash != name && (isHex(hash, 40) || isHex(hash, 64))) byBlob[hash].push_back(path);
        }
        const auto isRecent = [](const fs::path& path) {
            std::error_code gone;
            return fs::last_write_time(path, gone) > fs::file_time_type::clock::now() - kPartialsStayFor;
        };
        for (const auto& [hash, files] : byBlob) {
            if (!lock(hash)) {
                downloading_ = true;
            } else if (removal_.takesAllPartials || fs::exists(folder_ / "blobs" / hash) ||
                       std::ranges::none_of(files, isRecent)) {
                partials_.insert(files.begin(), files.end());
            }
        }
        if (downloading_ && removal_.takesAllPartials) {
            fail(Failure::Disk, "A download into {} is running. Stop it, and try again.", folder_.string());
        }
    }

    // The file at the end of its links, or the blob on the way if that file is in the shared store.
    fs::path targetOf(const fs::path& entry) const {
        std::error_code dangling;
        fs::path file = fs::canonical(entry, dangling);
        if (!isInSharedStore(file, folder_.parent_path())) return file;
        fs::path step = entry;
        while (step.parent_path() != folder_ / "blobs" && fs::is_symlink(step)) {
            const fs::path next = step.parent_path() / fs::read_symlink(step);
            step = fs::canonical(next.parent_path()) / next.filename();
        }
        return step;
    }

    void findEntries() {
        struct Entry {
            std::string commit;
            std::string name;
            fs::path path;
        };
        std::vector<Entry> all;
        CacheRemoval::Names names;
        for (const fs::path& path : leavesOf(folder_ / "snapshots")) {
            if (fs::is_directory(path)) refuseLink(path);
            const std::string inner = path.lexically_relative(folder_ / "snapshots").generic_string();
            all.push_back({inner.substr(0, inner.find('/')), std::string(after(inner, "/")), path});
            names.insert(all.back().name);
        }
        const CacheRemoval::Names chosen = removal_.choose(names, downloading_);
        entries_.clear();
        blobs_.clear();
        std::vector<fs::path> kept;
        for (const auto& [commit, name, path] : all) {
            const fs::path target = targetOf(path);
            if (!chosen.contains(name)) {
                kept.push_back(target);
                continue;
            }
            entries_.insert(path);
            commits_.insert(commit);
            if (target.parent_path() == folder_ / "blobs") blobs_.insert(target);
        }
        for (const fs::path& target : kept) blobs_.erase(target);
    }

    void findSharedFiles() {
        for (const fs::path& blob : blobs_) {
            const fs::path file = fs::canonical(blob);
            if (!isInSharedStore(file, folder_.parent_path())) continue;
            const auto [held, isNew] = sharedLocks_.try_emplace(file, file.string() + ".lock");
            if (!isNew) continue;
            if (!held->second.tryLock()) refuseBusy(file);
            if (losesEveryUser(file)) shared_.insert(file);
        }
    }

    // Its list of users may name links that have since gone. In any doubt, the file stays.
    bool losesEveryUser(const fs::path& file) const {
        std::ifstream users(file.string() + ".refs");
        bool listsOurs = false;
        for (std::string line; std::getline(users, line);) {
            const fs::path user = folder_.parent_path() / line;
            std::error_code error;
            if (blobs_.contains(user)) {
                listsOurs = true;
            } else if (fs::canonical(user, error) == file || (error && error != std::errc::no_such_file_or_directory)) {
                return false;
            }
        }
        return listsOurs && users.eof();
    }

    const CacheRemoval& removal_;
    fs::path folder_;
    std::map<std::string, std::unique_ptr<DiskFile>> locks_;
    std::map<fs::path, DiskFile> sharedLocks_;
    bool downloading_ = false;
    std::set<std::string> commits_;  // that lose an entry
    std::set<fs::path> entries_;
    std::set<fs::path> blobs_;
    std::set<fs::path> partials_;
    std::set<fs::path> shared_;  // in the store
};

uint64_t sweep(const CacheRemoval& removal, bool deletes) {
    try {
        if (!fs::exists(removal.repository)) return 0;
        const Sweep found(removal);
        const uint64_t bytes = found.bytes();
        if (deletes) found.run();
        return bytes;
    } catch (const fs::filesystem_error& error) {
        fail(Failure::Disk, "Cannot change {}: {}. Check its permissions and its drive.", error.path1().string(),
             error.code().message());
    }
}

}  // namespace

uint64_t measure(const CacheRemoval& removal) { return sweep(removal, false); }

uint64_t carryOut(const CacheRemoval& removal) { return sweep(removal, true); }

}  // namespace dray::hub
