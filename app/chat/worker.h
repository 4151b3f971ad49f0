#pragma once

#include <QObject>
#include <QThreadPool>
#include <functional>
#include <stop_token>
#include <utility>

#include "app/chat/failure.h"

namespace dray::app {

// A thread that does blocking jobs in order, and hands their results back to the thread that made it.
// Its destructor waits for the jobs, and drops the results that are still on their way.
class Worker {
public:
    using OnFailure = std::function<void(const Failure&)>;

    Worker() {
        thread_.setMaxThreadCount(1);
        thread_.setExpiryTimeout(-1);
    }

    // If `job` throws, `onFailure` runs on the owner's thread.
    void run(std::function<void()> job, OnFailure onFailure) {
        thread_.start([this, job = std::move(job), onFailure = std::move(onFailure)] {
            try {
                job();
            } catch (const std::exception& exception) {
                deliver([onFailure, failure = failureOf(exception)] { onFailure(failure); });
            }
        });
    }

    // For jobs: has the owner's thread call `result`.
    void deliver(std::function<void()> result) {
        QMetaObject::invokeMethod(&mailbox_, std::move(result), Qt::QueuedConnection);
    }

    // Nobody waits for a slow job to notice its stop: what it still reports is dropped.
    void deliverUnless(const std::stop_token& stop, std::function<void()> result) {
        deliver([stop, result = std::move(result)] {
            if (!stop.stop_requested()) result();
        });
    }

    // Hands `onResult` what `job` returns. After a stop, the job does not begin, and neither handler is called.
    template <typename Job, typename OnResult>
    void runUnless(const std::stop_token& stop, Job job, OnResult onResult, OnFailure onFailure) {
        run(
            [this, stop, job = std::move(job), onResult = std::move(onResult)]() mutable {
                if (!stop.stop_requested()) deliverUnless(stop, std::bind_front(std::move(onResult), job()));
            },
            [stop, onFailure = std::move(onFailure)](const Failure& failure) {
                if (!stop.stop_requested()) onFailure(failure);
            });
    }

private:
    QObject mailbox_;
    QThreadPool thread_;
};

}  // namespace dray::app
