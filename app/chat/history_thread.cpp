#include "app/chat/history_thread.h"

#include "inference/core/error.h"

namespace dray::app {
namespace {

constexpr int kLookMilliseconds = 200;
constexpr int kRetryMilliseconds = 3000;

}  // namespace

HistoryThread::HistoryThread(std::filesystem::path file) : file_(std::move(file)) {
    connect(&watcher_, &QFileSystemWatcher::fileChanged, this, &HistoryThread::onTouched);
    lookTimer_.setSingleShot(true);
    connect(&lookTimer_, &QTimer::timeout, this, [this] {
        read([](History& history) { return history.changedElsewhere(); },
             [this](bool changed) {
                 if (changed) emit changedElsewhere();
             });
    });
    retryTimer_.setSingleShot(true);
    connect(&retryTimer_, &QTimer::timeout, this, [this] {
        emit retryDue();
        write([](History&) {});
    });
}

void HistoryThread::onTouched() {
    if (!lookTimer_.isActive()) lookTimer_.start(kLookMilliseconds);
}

History& HistoryThread::opened() {
    if (history_) return *history_;
    const bool late = std::exchange(failedToOpen_, true);
    history_ = std::make_unique<History>(file_);
    failedToOpen_ = false;
    worker_.deliver([this, late] {
        const QString path = QString::fromStdString(file_.string());
        if (!watcher_.files().isEmpty()) watcher_.removePath(path);  // it may be another file now
        watcher_.addPath(path);
        onTouched();
        if (late) emit changedElsewhere();
    });
    return *history_;
}

void HistoryThread::run(Job job, std::function<void()> onFailure) {
    worker_.run(
        [this, job = std::move(job)] {
            try {
                job(opened());
            } catch (const Error& error) {
                // Nothing more is written to a damaged file, unless it is opened anew and found sound.
                if (error.fault() == Fault::BadFile) history_.reset();
                throw;
            }
        },
        [this, onFailure = std::move(onFailure)](const Failure& failure) {
            setProblem(failure.message);
            if (!retryTimer_.isActive()) retryTimer_.start(kRetryMilliseconds);
            if (onFailure) onFailure();
        });
}

void HistoryThread::write(Job job, std::function<void()> onFailure) {
    run(
        [this, job = std::move(job)](History& history) {
            for (; !backlog_.empty(); backlog_.pop_front()) backlog_.front()(history);
            job(history);
            worker_.deliver([this] {
                if (!retryTimer_.isActive()) setProblem("");  // else something that failed is yet to be saved
            });
        },
        std::move(onFailure));
}

void HistoryThread::insist(Job job) {
    worker_.run([this, job = std::move(job)] { backlog_.push_back(job); }, [](const Failure&) {});
    write([](History&) {});
}

void HistoryThread::afterwards(const std::function<void()>& then) {
    worker_.run([this, then] { worker_.deliver(then); }, [](const Failure&) {});
}

void HistoryThread::tidy() {
    read([](History& history) { return history.tidy(); },
         [this](bool more) {
             if (more) tidy();
         });
}

void HistoryThread::setProblem(const std::string& problem) {
    if (std::exchange(problem_, problem) != problem) emit problemChanged();
}

}  // namespace dray::app
