#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "app/server/api_request.h"

namespace dray::server {

// What has become of a request since its client last asked.
struct News {
    bool accepted = false;  // its prompt fits, and is being read
    std::vector<ReplyEvent> events;
    std::vector<TokenOdds> odds;
    std::optional<Generation> result;
    std::optional<Refusal> refusal;

    bool ends() const { return result || refusal; }
    bool any() const { return accepted || !events.empty() || ends(); }
};

// A request, between its connection's thread and the engine's.
class Job {
public:
    // An empty `modelName` is whichever the slot has.
    Job(ApiRequest asked, std::string modelName) : request(std::move(asked)), model(std::move(modelName)) {}

    void tell(const std::function<void(News&)>& add) {
        const std::scoped_lock lock(mutex_);
        add(news_);
        told_.notify_one();
    }

    void refuse(const Refusal& refusal) {
        tell([&](News& news) { news.refusal = refusal; });
    }

    // Empty if there is none by then.
    News await(std::chrono::milliseconds patience) {
        std::unique_lock lock(mutex_);
        return told_.wait_for(lock, patience, [this] { return news_.any(); }) ? std::exchange(news_, {}) : News();
    }

    const ApiRequest request;
    const std::string model;
    std::stop_source stop;

private:
    std::mutex mutex_;
    std::condition_variable told_;
    News news_;
};

}  // namespace dray::server
