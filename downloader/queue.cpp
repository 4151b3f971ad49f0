#include "downloader/queue.h"

#include <algorithm>
#include <utility>

#include "downloader/disk.h"
#include "downloader/queue_file.h"

namespace dray::hub {
namespace {

namespace fs = std::filesystem;
using State = Job::State;

constexpr std::chrono::hours kPatience{24};
constexpr std::chrono::seconds kRoomCheckPeriod{1};

bool hasRoom(const Job& job) { return freeSpace(job.cache) >= job.progress.total - job.progress.done; }

}  // namespace

Queue::Queue(fs::path file, std::function<Environment()> environment, uint64_t budget, std::function<void()> changed,
             ConfigCheck check)
    : file_(std::move(file)),
      environment_(std::move(environment)),
      budget_(budget),
      changed_(std::move(changed)),
      check_(std::move(check)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

std::vector<Job> Queue::jobs() const {
    const std::scoped_lock lock(mutex_);
    return jobs_;
}

std::string Queue::problem() const {
    const std::scoped_lock lock(mutex_);
    return problem_;
}

void Queue::add(const std::string& name, const fs::path& cache) {
    const std::scoped_lock lock(mutex_);
    Job* job = find(name);
    if (job == nullptr) job = &jobs_.emplace_back(Job{.name = name, .cache = cache});
    if (job->state == State::Running) return;
    const bool moved = !cache.empty() && job->cache != cache;
    if (moved) cancelled_.push_back(*job);
    if (moved || job->state == State::Done) *job = {.name = name, .cache = cache};
    setState(*job, State::Waiting);
}

void Queue::pause(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    Job* job = find(name);
    if (job != nullptr && job->state != State::Done && job->state != State::Failed) setState(*job, State::Paused);
}

void Queue::resume(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    Job* job = find(name);
    if (job != nullptr && (job->state == State::Paused || job->state == State::Failed)) setState(*job, State::Waiting);
}

void Queue::cancel(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    if (const Job* job = find(name)) {
        if (job->state == State::Running) interruption_.request_stop();
        if (job->state != State::Done) cancelled_.push_back(*job);
        jobs_.erase(jobs_.begin() + (job - jobs_.data()));
    }
    noteChange(name);
}

void Queue::limitSpeed(uint64_t bytesPerSecond) {
    const std::scoped_lock lock(mutex_);
    speedLimit_ = bytesPerSecond;
}

void Queue::work(const std::stop_token& stop) {
    load();
    while (!stop.stop_requested()) {
        discardCancelled();
        resumeWhereThereIsRoom();
        publish();
        std::unique_lock lock(mutex_);
        const auto next = std::ranges::find(jobs_, State::Waiting, &Job::state);
        if (next == jobs_.end()) {
            wake_.wait_for(lock, stop, kRoomCheckPeriod, [this] { return untold_; });
            continue;
        }
        setState(*next, State::Running);
        // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it is used after the lock is released
        const Job job = *next;
        std::stop_source interruption = interruption_ = {};
        lock.unlock();
        const std::stop_callback end(stop, [&] { interruption.request_stop(); });
        run(job, interruption.get_token());
    }
    {
        const std::scoped_lock lock(mutex_);
        untold_ = false;  // the owner is being destroyed
    }
    discardCancelled();
    publish();
}

// What was asked for before the file had been read wins over it.
void Queue::load() {
    try {
        std::vector<Job> saved = readQueue(file_);
        const std::scoped_lock lock(mutex_);
        for (const Job& job : saved) {
            Job* added = find(job.name);
            if (added == nullptr && unsaved_.contains(job.name)) cancelled_.push_back(job);
            if (added == nullptr || (!added->cache.empty() && added->cache != job.cache)) continue;
            const State state = added->state;
            *added = job;
            setState(*added, state);
        }
        std::erase_if(saved, [&](const Job& job) { return unsaved_.contains(job.name); });
        jobs_.insert(jobs_.begin(), saved.begin(), saved.end());
    } catch (const std::exception& error) {
        const std::scoped_lock lock(mutex_);
        problem_ = error.what();
    }
}

void Queue::run(const Job& job, const std::stop_token& stop) {
    try {
        publish();
        Environment environment = environment_();
        if (!job.cache.empty()) environment.cache = job.cache;
        environment.patience = kPatience;
        const std::optional<ModelName> name = parseModelName(job.name, environment.endpoint);
        if (!name) fail(Failure::NotFound, "\"{}\" is not the name of a model on the Hub. Write owner/repo.", job.name);

        Control control{.stop = stop, .commit = job.choice.commit};
        control.onProgress = [&](const Progress& progress) {
            std::unique_lock lock(mutex_);
            if (Job* running = findRunning()) {
                if (progress.total > 0) running->progress = progress;
                running->progress.delay = progress.delay;
                untold_ = true;
            }
            lock.unlock();
            publish();
        };
        control.speedLimit = [&] {
            const std::scoped_lock lock(mutex_);
            return speedLimit_.value_or(environment.bytesPerSecond);
        };
        control.onChoice = [&](const Choice& choice) {
            const std::scoped_lock lock(mutex_);
            if (Job* running = findRunning()) {
                running->cache = environment.cache;
                running->repository = name->repository;
                running->choice = choice;
                noteChange(job.name);
            }
        };
        finish(download(environment, *name, budget_, control, check_), std::nullopt);
    } catch (const Error& error) {
        finish({}, error);
    } catch (const std::exception& error) {
        finish({}, Error(Failure::BadReply, error.what()));
    }
}

void Queue::finish(const fs::path& path, const std::optional<Error>& error) {
    const std::scoped_lock lock(mutex_);
    Job* job = findRunning();
    if (job == nullptr) return;  // it was paused or cancelled
    job->path = path;
    if (!error) return setState(*job, State::Done);
    if (error->failure() == Failure::Stopped) return setState(*job, State::Waiting);
    setState(*job, error->failure() == Failure::DiskFull ? State::Paused : State::Failed);
    job->failure = error->failure();
    job->message = error->what();
    job->link = error->link();
}

void Queue::resumeWhereThereIsRoom() {
    for (const Job& job : jobs()) {
        if (job.failure == Failure::DiskFull && hasRoom(job)) resume(job.name);
    }
}

void Queue::discardCancelled() {
    std::unique_lock lock(mutex_);
    const std::vector<Job> cancelled = std::exchange(cancelled_, {});
    lock.unlock();
    try {
        for (const Job& job : cancelled) discardParts(job.cache, job.repository, job.choice);
    } catch (const std::exception& error) {
        lock.lock();
        problem_ = error.what();
    }
}

void Queue::publish() {
    std::unique_lock lock(mutex_);
    const bool untold = std::exchange(untold_, false);
    const std::set<std::string> names = std::exchange(unsaved_, {});
    const std::vector<Job> jobs = names.empty() ? std::vector<Job>() : jobs_;
    lock.unlock();
    try {
        if (!names.empty()) updateQueue(file_, jobs, names);
    } catch (const std::exception& error) {
        const std::scoped_lock relock(mutex_);
        problem_ = fmt::format("Downloads will not go on after a restart. {}", error.what());
    }
    if (untold && changed_) changed_();
}

Job* Queue::find(const std::string& name) {
    const auto job = std::ranges::find(jobs_, name, &Job::name);
    return job == jobs_.end() ? nullptr : &*job;
}

Job* Queue::findRunning() {
    const auto job = std::ranges::find(jobs_, State::Running, &Job::state);
    return job == jobs_.end() ? nullptr : &*job;
}

void Queue::setState(Job& job, State state) {
    if (job.state == State::Running) interruption_.request_stop();
    job.state = state;
    job.progress = {.done = job.progress.done, .total = job.progress.total};
    job.failure.reset();
    job.message.clear();
    job.link.clear();
    noteChange(job.name);
}

void Queue::noteChange(const std::string& name) {
    unsaved_.insert(name);
    untold_ = true;
    wake_.notify_one();
}

}  // namespace dray::hub
