#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "downloader/environment.h"
#include "downloader/monitor.h"

namespace dray::hub {

struct Response {
    long status = 0;
    std::map<std::string, std::string> headers;  // names in upper case
    std::string body;                            // unless a sink took it
    std::string url;                             // after redirects. It may be a signed one: keep it out of messages
    bool fromHub = false;                        // and not from a host that the Hub redirected to

    bool succeeded() const { return status >= 200 && status < 300; }
    std::string header(const std::string& name) const;
};

struct Request {
    std::string url;
    std::string range;  // such as "0-1023"
    std::string token;  // sent to the Hub's own origin only
    // Takes the body of a successful response, piece by piece. It may throw.
    std::function<void(const Response&, std::string_view)> sink;
};

class Exchange;

// GET over libcurl, on connections that are kept between requests.
class Http {
public:
    Http(const Environment& environment, Monitor& monitor);

    // Follows redirects. An HTTP error is a response; a network fault throws Failure::Unreachable or Passing.
    Response get(const Request& request);

    // For several at once: `advance` moves on all that their callers still hold, and waits a tick at most.
    std::shared_ptr<Exchange> start(Request request);
    void advance();

private:
    const Environment& environment_;
    Monitor& monitor_;
    std::shared_ptr<void> connections_;  // libcurl's multi handle
    std::vector<std::weak_ptr<Exchange>> exchanges_;
    Clock::time_point lastListened_ = Clock::now();
};

}  // namespace dray::hub
