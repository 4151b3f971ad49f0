#pragma once

#include <QFileSystemWatcher>
#include <QTimer>
#include <deque>

#include "app/chat/worker.h"
#include "app/history/history.h"

namespace dray::app {

// The history's file, on a thread of its own. Jobs run in order, and their handlers run on the owner's thread. The file
// is opened by the first job, and by each one after that until it can be.
class HistoryThread : public QObject {
    Q_OBJECT

public:
    using Job = std::function<void(History&)>;

    explicit HistoryThread(std::filesystem::path file);

    const std::filesystem::path& file() const { return file_; }
    // Why the last job failed; empty once all that failed has been written.
    const std::string& problem() const { return problem_; }

    // Hands `onResult` what `job` returns.
    template <typename Read, typename OnResult>
    void read(Read job, OnResult onResult, std::function<void()> onFailure = {}) {
        run(
            [this, job = std::move(job), onResult = std::move(onResult)](History& history) {
                auto result = std::make_shared<decltype(job(history))>(job(history));
                worker_.deliver([onResult, result] { onResult(std::move(*result)); });
            },
            std::move(onFailure));
    }
    // Does it after every job that `insist` was given.
    void write(Job job, std::function<void()> onFailure = {});
    // A small write, which is kept until it succeeds.
    void insist(Job job);
    // Calls `then` once the jobs so far have succeeded or failed.
    void afterwards(const std::function<void()>& then);
    // Rids the search index of what was purged, a step at a time between other jobs.
    void tidy();

signals:
    void problemChanged();
    void retryDue();
    // Another process has written, or the file has at last been opened.
    void changedElsewhere();

private:
    void run(Job job, std::function<void()> onFailure);
    History& opened();
    void onTouched();
    void setProblem(const std::string& problem);

    std::filesystem::path file_;
    std::string problem_;
    QFileSystemWatcher watcher_;
    QTimer lookTimer_;
    QTimer retryTimer_;

    // The worker's own.
    std::unique_ptr<History> history_;
    std::deque<Job> backlog_;
    bool failedToOpen_ = false;
    Worker worker_;
};

}  // namespace dray::app
