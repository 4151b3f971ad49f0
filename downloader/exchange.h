#pragma once

#include <array>
#include <exception>

#include "downloader/http.h"

namespace dray::hub {

// One request, through its redirects, and its response. To destroy it is to hang up.
class Exchange {
public:
    // `connections` is libcurl's multi handle.
    Exchange(const Environment& environment, std::shared_ptr<void> connections, Request request);
    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;

    bool isFinished() const { return !handle_; }
    // Once finished. Throws the network's fault, or the sink's.
    const Response& response() const;

    // For Http, which drives it.
    void complete(int curlCode);
    // Adds to the time that it has been listened to in vain, and gives up if that is too long.
    void listenedFor(Clock::duration duration);
    Clock::duration silence() const { return silence_; }
    std::string describeSilence() const;

private:
    void open(const std::string& url);
    void configure();
    void takeHeader(std::string_view line);
    void takeBody(std::string_view bytes);
    template <void (Exchange::*Take)(std::string_view)>
    static size_t receive(char* bytes, size_t unit, size_t count, void* self);

    const Environment& environment_;
    const std::shared_ptr<void> connections_;
    const Request request_;
    int redirects_ = 0;
    std::string host_;
    Response response_;
    std::array<char, 256> errorText_{};
    std::exception_ptr error_;
    Clock::duration silence_{};
    bool connected_ = false;        // through any proxy, and past the TLS handshake
    std::shared_ptr<void> handle_;  // libcurl's
};

}  // namespace dray::hub
