#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "downloader/download.h"
#include "downloader/job.h"

namespace dray::hub {

// Downloads, one model at a time, on a thread of its own. No call waits for the disk or the network. It is kept in
// `file`, and what was running when the program ended goes on. It waits out a day without network, and a job that
// a full disk paused goes on once there is room.
class Queue {
public:
    // Both functions are called on the queue's thread; `changed` about ten times a second at most.
    Queue(std::filesystem::path file, std::function<Environment()> environment, uint64_t budget,
          std::function<void()> changed, ConfigCheck check = {});

    // Those from the file are there by the first call of `changed`.
    std::vector<Job> jobs() const;
    // Why the queue could not be read or kept; empty while all is well.
    std::string problem() const;

    // Or takes an existing job up again. An empty `cache` is that job's, or else the environment's.
    void add(const std::string& name, const std::filesystem::path& cache);
    void pause(const std::string& name);
    void resume(const std::string& name);
    void cancel(const std::string& name);  // removes the job, and its partial files
    void limitSpeed(uint64_t bytesPerSecond);

private:
    // The queue's thread.
    void work(const std::stop_token& stop);
    void load();
    void run(const Job& job, const std::stop_token& stop);
    void finish(const std::filesystem::path& path, const std::optional<Error>& error);
    void resumeWhereThereIsRoom();
    void discardCancelled();
    void publish();

    // With the mutex held.
    Job* find(const std::string& name);
    Job* findRunning();
    void setState(Job& job, Job::State state);
    void noteChange(const std::string& name);

    const std::filesystem::path file_;
    const std::function<Environment()> environment_;
    const uint64_t budget_;
    const std::function<void()> changed_;
    const ConfigCheck check_;

    mutable std::mutex mutex_;
    std::condition_variable_any wake_;
    std::vector<Job> jobs_;
    std::vector<Job> cancelled_;     // whose files are still there
    std::set<std::string> unsaved_;  // names
    bool untold_ = true;             // a change that `changed` has not announced
    std::string problem_;
    std::optional<uint64_t> speedLimit_;
    std::stop_source interruption_;  // of the running job
    std::jthread thread_;
};

}  // namespace dray::hub
