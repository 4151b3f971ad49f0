#pragma once

#include <httplib.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>

#include "inference/core/json.h"

namespace dray::test {

// Another machine's engine, on loopback, whose replies are scripted.
class FakeEndpoint {
public:
    enum class Ending { Whole, Dropped, Held };
    struct Reply {
        std::vector<Json> deltas;
        Ending ending = Ending::Whole;
        int status = 200;  // with any other, the first delta is the body
    };

    FakeEndpoint() : port_(server_.bind_to_any_port("127.0.0.1")) {
        server_.Get("/v1/models", [this](const httplib::Request& request, httplib::Response& response) {
            const std::scoped_lock lock(mutex_);
            if (!key_.empty() && request.get_header_value("Authorization") != "Bearer " + key_) response.status = 401;
            response.set_content(R"({"data": [{"id": "maker/Giant", "max_model_len": 8192}]})", "application/json");
        });
        server_.Post("/v1/chat/completions", std::bind_front(&FakeEndpoint::answer, this));
        thread_ = std::jthread([this] { server_.listen_after_bind(); });
        while (!server_.is_running()) std::this_thread::yield();
    }
    ~FakeEndpoint() { server_.stop(); }

    std::string address() const { return "http://127.0.0.1:" + std::to_string(port_) + "/v1"; }
    void requireKey(const std::string& key) {
        const std::scoped_lock lock(mutex_);
        key_ = key;
    }
    void willReply(Reply reply) {
        const std::scoped_lock lock(mutex_);
        replies_.push_back(std::move(reply));
    }
    // The last request for which a reply was scripted.
    Json asked() const {
        const std::scoped_lock lock(mutex_);
        return asked_;
    }

    std::atomic<int> hangUps = 0;

private:
    void answer(const httplib::Request& request, httplib::Response& response) {
        const std::scoped_lock lock(mutex_);
        Reply reply;
        if (!replies_.empty() && request.body.find("Write a title") == std::string::npos) {
            asked_ = Json::parse(request.body);
            reply = replies_.front();
            replies_.pop_front();
        }
        response.status = reply.status;
        if (reply.status != 200) return response.set_content(reply.deltas[0].dump(), "application/json");
        response.set_chunked_content_provider("text/event-stream", [this, reply](size_t, httplib::DataSink& sink) {
            const auto write = [&](const std::string& text) { return sink.write(text.data(), text.size()); };
            for (const Json& delta : reply.deltas)
                write(R"(data: {"choices": [{"delta": )" + delta.dump() + "}]}\r\n\r\n");
            while (reply.ending == Ending::Held && write(":\n"))
                std::this_thread::sleep_for(std::chrono::milliseconds(5));
            hangUps += reply.ending == Ending::Held ? 1 : 0;
            if (reply.ending != Ending::Whole) return false;
            write(R"(data: {"choices": [{"finish_reason": "stop"}], "usage": {"prompt_tokens": 7}})"
                  "\n\ndata: [DONE]\n\n");
            sink.done();
            return true;
        });
    }

    httplib::Server server_;
    int port_;
    mutable std::mutex mutex_;
    std::string key_;
    std::deque<Reply> replies_;
    Json asked_;
    std::jthread thread_;
};

inline Json saying(const std::string& text) { return {{"content", text}}; }

}  // namespace dray::test
