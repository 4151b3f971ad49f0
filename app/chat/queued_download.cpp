#include "app/chat/queued_download.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "app/library/choice.h"
#include "app/library/hub_access.h"
#include "app/library/resolve.h"

namespace dray::app {
namespace {

using State = hub::Job::State;

// False if it is stopped.
bool rest(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, std::chrono::milliseconds(100), [] { return false; });
    return !stop.stop_requested();
}

bool isUnfinished(const hub::Queue& queue, const std::string& name) {
    return std::ranges::any_of(queue.jobs(),
                               [&](const hub::Job& job) { return job.name == name && job.state != State::Done; });
}

std::filesystem::path waitFor(const hub::Queue& queue, const std::string& name, const hub::Control& control) {
    do {
        const std::vector<hub::Job> jobs = queue.jobs();
        const auto job = std::ranges::find(jobs, name, &hub::Job::name);
        if (job == jobs.end()) break;
        if (job->state == State::Done) return job->path;
        if (job->failure) throw errorFrom(hub::Error(*job->failure, job->message));
        if (job->state == State::Paused) break;
        hub::Progress progress = job->progress;
        if (job->state == State::Waiting && std::ranges::count(jobs, State::Running, &hub::Job::state) > 0) {
            progress.delay = "Waiting for an earlier download.";
        }
        control.onProgress(progress);
    } while (rest(control.stop));
    fail(Fault::Stopped, "The download was stopped.");
}

}  // namespace

void enqueue(hub::Queue& queue, const std::string& name) {
    const std::optional<hub::ModelName> parsed = hubNameOf(name);
    queue.add(name, !parsed || isUnfinished(queue, name) ? std::filesystem::path() : downloadFolderFor(*parsed));
}

std::filesystem::path resolveThrough(hub::Queue& queue, const std::string& name, const hub::Control& control,
                                     const std::function<void(const std::string& job)>& onJob) {
    if (const auto path = findModel(name)) return *path;
    const std::optional<hub::ModelName> parsed = hubNameOf(name);
    if (!parsed) return resolveRunnableModel(name, control);  // which explains
    onJob(name);
    control.onProgress({});
    const std::string job =
        isUnfinished(queue, name) ? name : settleOffer(hubEnvironment(), *parsed, control).value_or(name);
    if (control.stop.stop_requested()) fail(Fault::Stopped, "The download was stopped.");
    onJob(job);
    enqueue(queue, job);
    return waitFor(queue, job, control);
}

}  // namespace dray::app
