#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "app/server/refusal.h"

struct MHD_Daemon;

namespace dray::server {

struct HttpRequest {
    std::string method;
    std::string path;
    std::map<std::string, std::string> headers;  // names in lower case
    std::string body;
    std::function<bool()> isAbandoned;  // by its client, or because the server is closing

    const std::string* header(const char* name) const {
        const auto found = headers.find(name);
        return found == headers.end() ? nullptr : &found->second;
    }
};

struct HttpResponse {
    int status = 200;
    std::string body;
    // In place of a JSON body: it waits for further server-sent events, and gives nothing after the last.
    std::function<std::string()> events;
    std::map<std::string, std::string> headers;
};

// HTTP on libmicrohttpd, with a thread for each connection.
class HttpServer {
public:
    // They run on those threads, and may block. What they throw is told to the client.
    struct Handlers {
        std::function<void(const HttpRequest&)> admit;  // before the body is read
        std::function<HttpResponse(HttpRequest&)> answer;
        std::function<void(const HttpRequest&, HttpResponse&)> finish;  // also for refusals
    };

    // Reserves the port, of which 0 is any free one. Throws Error.
    HttpServer(const std::string& host, int port);
    // Waits for the handlers.
    ~HttpServer();
    HttpServer(const HttpServer&) = delete;
    HttpServer& operator=(const HttpServer&) = delete;

    int port() const { return port_; }
    bool isOnLoopback() const { return onLoopback_; }
    void start(Handlers handlers);

private:
    class Exchange;

    int socket_ = -1;  // until the daemon has it
    int port_ = 0;
    bool onLoopback_ = false;
    Handlers handlers_;
    std::atomic<bool> closing_ = false;
    std::atomic<uint64_t> bodyBytes_ = 0;
    MHD_Daemon* daemon_ = nullptr;
};

}  // namespace dray::server
