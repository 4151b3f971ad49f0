#include "downloader/download.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "downloader/cache.h"
#include "downloader/transfer.h"

namespace dray::hub {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMiB = 1 << 20;

std::string describeSpace(uint64_t bytes) {
    const uint64_t mebibytes = bytes / kMiB;
    return mebibytes < 1024 ? fmt::format("{} MiB", mebibytes)
                            : fmt::format("{:.1f} GiB", static_cast<double>(mebibytes) / 1024);
}

class Download {
public:
    Download(const Environment& environment, const ModelName& name, const Control& control)
        : environment_(environment),
          name_(name),
          control_(control),
          monitor_(control),
          limit_(control.speedLimit ? control.speedLimit : [&environment] { return environment.bytesPerSecond; }),
          client_(environment, name, monitor_),
          cache_(environment.cache, name.repository) {}

    fs::path run(uint64_t budget, const ConfigCheck& check) {
        try {
            try {
                return bring(budget, check);
            } catch (const fs::filesystem_error& error) {
                failTo("write", error.path1(), error.code());
            }
        } catch (const Error& error) {
            if (error.failure() != Failure::DiskFull) throw;
            monitor_.report();
            requireSpace();
            // A quota leaves the drive looking roomy, so there is nothing to wait for.
            throw Error(Failure::Disk, error.what());
        }
    }

private:
    fs::path bring(uint64_t budget, const ConfigCheck& check) {
        listing_ = client_.list(control_.commit);
        const std::vector<Variant> variants = variantsOf(listing_.files);
        const Variant& variant = requireVariant(listing_.files, variants, name_, budget);

        std::vector<uint64_t> held;
        Choice choice{listing_.commit};
        for (const RepositoryFile& file : variant.files) {
            requireHash(file);
            held.push_back(cache_.bytesHeld(listing_.commit, file));
            choice.hashes.push_back(file.hash);
        }
        if (control_.onChoice) control_.onChoice(choice);
        monitor_.tick();
        const uint64_t done = std::accumulate(held.begin(), held.end(), uint64_t{0});
        monitor_.begin(done, variant.bytes);
        if (check && variant.isCheckpoint()) {
            const auto config = std::ranges::find(variant.files, "config.json", &RepositoryFile::path);
            obtain(*config, std::exchange(held[config - variant.files.begin()], config->size));
            check(cache_.pathOf(listing_.commit, variant) / config->path);
        }
        requireSpace();
        for (size_t index = 0; index < held.size(); ++index) obtain(variant.files[index], held[index]);

        // Other programs look only in the snapshot that the revision names, so what has not changed moves with it.
        for (const RepositoryFile& file : listing_.files) {
            if (cache_.hasBlob(file) && !cache_.isInSnapshot(listing_.commit, file))
                cache_.addToSnapshot(listing_.commit, file);
        }
        cache_.setRevision(name_.revision, listing_.commit);
        monitor_.report();
        return cache_.pathOf(listing_.commit, variant);
    }

    // The Hub hides the hashes of a gated model. Asking for the file brings out the reason.
    void requireHash(const RepositoryFile& file) {
        if (!file.hash.empty()) return;
        client_.read(listing_.commit, file, 0, 1);
        fail(Failure::BadReply, "The Hub lists no checksum for {}, so it cannot be checked. Try without a mirror.",
             file.path);
    }

    void requireSpace() const {
        const uint64_t needed = monitor_.progress().total - monitor_.progress().done;
        const std::optional<uint64_t> free = freeSpace(cache_.folder());
        if (!free || *free >= needed) return;
        fail(Failure::DiskFull,
             "There is not enough space in {}: the download needs {} more than the {} that are free. Free some, and "
             "it goes on from where it is; or choose another drive, in Dray's settings or with HF_HUB_CACHE.",
             environment_.cache.string(), describeSpace(needed - *free + kMiB - 1), describeSpace(*free));
    }

    // `counted` is how much of it the progress includes already.
    void obtain(const RepositoryFile& file, uint64_t counted) {
        const uint64_t others = monitor_.progress().done - counted;
        if (!cache_.isInSnapshot(listing_.commit, file)) {
            cache_.makeFolders();
            DiskFile lock(cache_.lockPath(file));
            while (!lock.tryLock()) {
                monitor_.setDelay(fmt::format("Waiting for another download of {}.", file.path));
                monitor_.wait(kTick);
            }
            // Without links, the other download has moved the blob into the snapshot.
            if (!cache_.isInSnapshot(listing_.commit, file)) {
                if (!cache_.hasBlob(file)) fetchBlob(file, others);
                PartFiles(cache_.blobPath(file)).remove();  // another program may have finished it
                cache_.addToSnapshot(listing_.commit, file);
            }
        }
        monitor_.setDone(others + file.size);
        monitor_.setDelay({});
    }

    void fetchBlob(const RepositoryFile& file, uint64_t others) {
        // A wrong hash may be the fault of a part that was damaged on disk, so that case gets a second attempt.
        for (bool resumed = true; resumed;) {
            PartialBlob blob(cache_.blobPath(file), file, monitor_);
            resumed = blob.held().bytes() > 0;
            monitor_.setDone(others + blob.held().bytes());
            Transfer(environment_, client_, monitor_, limit_, blob, listing_.commit, file).run();
            if (blob.finish()) return;
        }
        fail(Failure::BadReply, "{} arrived damaged: its checksum is not the one that the Hub lists. Try again.",
             file.path);
    }

    const Environment& environment_;
    const ModelName& name_;
    const Control& control_;
    Monitor monitor_;
    SpeedLimit limit_;
    Client client_;
    RepositoryCache cache_;
    Listing listing_;
};

}  // namespace

fs::path download(const Environment& environment, const ModelName& name, uint64_t budget, const Control& control,
                  const ConfigCheck& check) {
    if (environment.offline) {
        fail(Failure::Unreachable, "Cannot download {} in offline mode. Unset HF_HUB_OFFLINE to allow it.",
             name.repository);
    }
    return Download(environment, name, control).run(budget, check);
}

void discardParts(const fs::path& cache, const std::string& repository, const Choice& choice) {
    if (choice.hashes.empty()) return;
    const RepositoryCache folder(cache, repository);
    try {
        for (const std::string& hash : choice.hashes) {
            const RepositoryFile file{.hash = hash};
            if (!fs::exists(folder.lockPath(file))) continue;  // it was never begun
            DiskFile lock(folder.lockPath(file));
            if (lock.tryLock()) PartFiles(folder.blobPath(file)).remove();
        }
    } catch (const fs::filesystem_error& error) {
        failTo("remove", error.path1(), error.code());
    }
    // Other programs would list an empty repository. A folder that holds anything is not removed.
    std::error_code kept;
    if (!fs::is_empty(folder.folder() / "snapshots", kept) || !fs::remove(folder.folder() / "blobs", kept)) return;
    fs::remove(folder.folder() / "snapshots", kept);
    fs::remove(folder.folder(), kept);
}

}  // namespace dray::hub
