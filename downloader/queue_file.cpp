#include "downloader/queue_file.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "downloader/disk.h"
#include "downloader/model_name.h"
#include "downloader/text.h"

namespace dray::hub {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::chrono::seconds kLockPatience{5};

fs::path withSuffix(fs::path file, const char* suffix) { return file += suffix; }

// Names and paths need not be UTF-8, which JSON must be.
std::string escaped(const std::string& text) { return encodeForUrl(text, "/: "); }

json entryOf(const Job& job) {
    return {{"name", escaped(job.name)},
            {"cache", escaped(job.cache.string())},
            {"paused", job.state == Job::State::Paused && !job.failure},
            {"done", job.progress.done},
            {"total", job.progress.total},
            {"repository", job.repository},
            {"commit", job.choice.commit},
            {"hashes", job.choice.hashes}};
}

Job jobOf(const json& entry) {
    Job job{.name = decodeFromUrl(entry.at("name").get<std::string>()),
            .cache = decodeFromUrl(entry.at("cache").get<std::string>()),
            .state = entry.value("paused", false) ? Job::State::Paused : Job::State::Waiting};
    job.progress.total = entry.value("total", uint64_t{0});
    job.progress.done = std::min(entry.value("done", uint64_t{0}), job.progress.total);
    // These become paths.
    const auto name = parseModelName(entry.value("repository", ""), {});
    const std::string commit = entry.value("commit", "");
    if (!name || !isHex(commit, 40)) return job;
    job.repository = name->repository;
    job.choice = {commit, entry.value("hashes", std::vector<std::string>())};
    std::erase_if(job.choice.hashes, [](const std::string& hash) { return !isHex(hash, 40) && !isHex(hash, 64); });
    return job;
}

void put(std::vector<Job>& jobs, const Job& job) {
    const auto same = std::ranges::find(jobs, job.name, &Job::name);
    (same == jobs.end() ? jobs.emplace_back() : *same) = job;
}

}  // namespace

std::vector<Job> readQueue(const fs::path& file) {
    std::vector<Job> jobs;
    if (!fs::is_regular_file(file)) return jobs;
    std::ifstream stream(file);
    if (!stream) fail(Failure::Disk, "Cannot read the list of downloads, {}. Check its permissions.", file.string());
    try {
        const json document = json::parse(stream);
        for (const json& entry : document.at("jobs")) put(jobs, jobOf(entry));
    } catch (const json::exception&) {
        const fs::path aside = withSuffix(file, ".damaged");
        fs::rename(file, aside);
        fail(Failure::Disk,
             "The list of downloads was damaged, and is now {}. Start them again: they go on from where they were.",
             aside.string());
    }
    return jobs;
}

void updateQueue(const fs::path& file, const std::vector<Job>& jobs, const std::set<std::string>& names) {
    fs::create_directories(fs::absolute(file).parent_path());
    Monitor monitor({});
    DiskFile lock(withSuffix(file, ".lock"));
    for (const auto end = Clock::now() + kLockPatience; !lock.tryLock(); monitor.wait(kTick)) {
        if (Clock::now() > end) fail(Failure::Disk, "Another Dray holds {}. Close it.", file.string());
    }

    std::vector<Job> kept = readQueue(file);
    std::set<std::string> gone = names;
    for (const Job& job : jobs) {
        if (job.state != Job::State::Done && gone.erase(job.name) > 0) put(kept, job);
    }
    json entries = json::array();
    for (const Job& job : kept) {
        if (!gone.contains(job.name)) entries.push_back(entryOf(job));
    }

    const fs::path draftPath = withSuffix(file, ".new");
    DiskFile draft(draftPath);
    draft.resize(0);
    draft.write(0, json{{"jobs", entries}}.dump(2) + '\n');
    monitor.await(draft.startFlush());
    fs::rename(draftPath, file);
}

}  // namespace dray::hub
