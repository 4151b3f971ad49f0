#include "downloader/download.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "downloader/cache.h"
#include "downloader/client.h"
#include "downloader/partial_blob.h"

namespace dray::hub {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMiB = 1 << 20;

[[noreturn]] void failToChoose(const ModelName& name, std::span<const Variant> variants) {
    if (variants.empty()) {
        fail(
            Failure::NotFound,
            "{} holds no whole model: neither GGUF files, nor safetensors with config.json and a tokenizer. Look for a "
            "GGUF version of it on the Hub.",
            name.repository);
    }
    std::set<std::string> choices;
    for (const Variant& variant : variants) choices.insert(variant.label.empty() ? variant.entry : variant.label);
    std::string list;
    for (const std::string& choice : choices) list += (list.empty() ? "" : ", ") + choice;
    fail(Failure::NotFound, "{} has no whole model called {}. It has: {}.", name.repository,
         name.path.empty() ? name.label : name.path, list);
}

class Download {
public:
    Download(const Environment& environment, const ModelName& name, const Control& control)
        : name_(name),
          monitor_(control),
          client_(environment, name, monitor_),
          cache_(environment.cache, name.repository) {}

    fs::path run(uint64_t budget, const ConfigCheck& check) {
        listing_ = client_.list();
        const std::vector<Variant> variants = variantsOf(listing_.files);
        const Variant* variant = chooseVariant(variants, name_, budget);
        if (variant == nullptr) failToChoose(name_, variants);

        std::vector<uint64_t> held;
        for (const RepositoryFile& file : variant->files) {
            requireHash(file);
            held.push_back(cache_.bytesHeld(listing_.commit, file));
        }
        if (check && variant->isCheckpoint()) {
            const RepositoryFile& config = *std::ranges::find(variant->files, "config.json", &RepositoryFile::path);
            obtain(config, 0);
            check(cache_.pathOf(listing_.commit, *variant) / config.path);
        }
        const uint64_t done = std::accumulate(held.begin(), held.end(), uint64_t{0});
        requireSpace(variant->bytes - done);
        monitor_.begin(done, variant->bytes);
        for (size_t index = 0; index < held.size(); ++index) obtain(variant->files[index], held[index]);

        // Other programs look only in the snapshot that the revision names, so what has not changed moves with it.
        for (const RepositoryFile& file : listing_.files) {
            if (cache_.hasBlob(file) && !cache_.isInSnapshot(listing_.commit, file))
                cache_.addToSnapshot(listing_.commit, file);
        }
        cache_.setRevision(name_.revision, listing_.commit);
        monitor_.report();
        return cache_.pathOf(listing_.commit, *variant);
    }

private:
    // The Hub hides the hashes of a gated model. Asking for the file brings out the reason.
    void requireHash(const RepositoryFile& file) {
        if (!file.hash.empty()) return;
        const auto refuse = [&](std::string_view = {}) {
            fail(Failure::BadReply, "The Hub lists no checksum for {}, so it cannot be checked.", file.path);
        };
        client_.fetch(listing_.commit, file, 0, refuse);
        refuse();
    }

    void requireSpace(uint64_t needed) const {
        fs::path existing = cache_.folder();
        while (!fs::exists(existing) && existing.has_relative_path()) existing = existing.parent_path();
        std::error_code unknown;
        const uint64_t free = fs::space(existing, unknown).available;
        if (unknown || free >= needed) return;
        fail(Failure::Disk,
             "There is not enough space in {}: the download needs {} MiB more than the {} MiB that are free. Free "
             "some, or choose another drive with HF_HUB_CACHE.",
             cache_.folder().parent_path().string(), (needed - free) / kMiB + 1, free / kMiB);
    }

    // `counted` is how much of it the progress includes already.
    void obtain(const RepositoryFile& file, uint64_t counted) {
        const auto countUpTo = [&](uint64_t bytes) {
            bytes = std::min(bytes, file.size);
            monitor_.advance(static_cast<int64_t>(bytes - std::exchange(counted, bytes)));
        };
        if (!cache_.isInSnapshot(listing_.commit, file)) {
            cache_.makeFolders();
            DiskFile lock(cache_.lockPath(file));
            while (!lock.tryLock()) {
                monitor_.setDelay(fmt::format("Waiting for another download of {}.", file.path));
                monitor_.wait(kTick);
            }
            if (!cache_.hasBlob(file)) fetchBlob(file, countUpTo);
            cache_.addToSnapshot(listing_.commit, file);
        }
        countUpTo(file.size);
    }

    void fetchBlob(const RepositoryFile& file, const std::function<void(uint64_t)>& countUpTo) {
        PartialBlob blob(cache_.partialPath(file), file, monitor_);
        // A wrong hash may be the fault of a part left by a power cut, so that case gets a second attempt.
        for (bool resumed = blob.size() > 0;; resumed = false) {
            client_.fetch(listing_.commit, file, blob.size(), [&](std::string_view bytes) {
                blob.append(bytes);
                countUpTo(blob.size());
            });
            if (blob.finish()) break;
            if (!resumed) {
                fail(Failure::BadReply,
                     "{} arrived damaged: its checksum is not the one that the Hub lists. Try again.", file.path);
            }
        }
        fs::rename(cache_.partialPath(file), cache_.blobPath(file));
    }

    const ModelName& name_;
    Monitor monitor_;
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
    try {
        return Download(environment, name, control).run(budget, check);
    } catch (const fs::filesystem_error& error) {
        fail(Failure::Disk, "Cannot write {}: {}. HF_HUB_CACHE chooses another folder.", error.path1().string(),
             error.code().message());
    }
}

void discardParts(const fs::path& cache, const std::string& repository, const Choice& choice) {
    std::error_code ignored;
    for (const std::string& hash : choice.hashes)
        fs::remove(RepositoryCache(cache, repository).partialPath({.hash = hash}), ignored);
}

}  // namespace dray::hub
