#include "app/server/http_server.h"

#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "app/server/body.h"
#include "app/server/limits.h"
#include "inference/core/error.h"

namespace dray::server {
namespace {

constexpr unsigned kIdleSeconds = 60;

bool isLoopback(const sockaddr& address) {
    if (address.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6&>(address).sin6_addr);
    return ntohl(reinterpret_cast<const sockaddr_in&>(address).sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

Refusal tooLarge() {
    return {413, fmt::format("The body is larger than the limit of {}.", describeBytes(kMostBodyBytes)), "",
            "request_too_large"};
}

}  // namespace

// One request, from its headers to the end of its response.
class HttpServer::Exchange {
public:
    Exchange(HttpServer& server, MHD_Connection* connection, const char* method, const char* path)
        : server_(server), connection_(connection), request_{method, path} {
        const auto addHeader = [](void* self, MHD_ValueKind, const char* name, const char* value) {
            std::string key = name;
            std::ranges::transform(key, key.begin(), [](unsigned char c) { return std::tolower(c); });
            std::string& values = static_cast<Exchange*>(self)->request_.headers[key];
            values.append(values.empty() ? "" : ", ").append(value != nullptr ? value : "");
            return MHD_YES;
        };
        MHD_get_connection_values(connection, MHD_HEADER_KIND, addHeader, this);
        const int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        request_.isAbandoned = [&server, socket] {
            pollfd watched{socket, POLLRDHUP, 0};
            return server.closing_ || poll(&watched, 1, 0) > 0;
        };
    }
    ~Exchange() { server_.bodyBytes_ -= heldBytes_; }
    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;

    // A short body is read even for a refusal, as some clients lose an answer that comes while they write.
    MHD_Result begin() {
        const std::string* length = request_.header("content-length");
        const uint64_t declared = length != nullptr ? std::strtoull(length->c_str(), nullptr, 10) : 0;
        attempt([&] {
            server_.handlers_.admit(request_);
            if (declared > kMostBodyBytes) throw tooLarge();
        });
        return refusal_ && declared > kMiB ? respond() : MHD_YES;
    }

    // No answer can be sent in the middle of a body, so one that will not end loses its connection.
    MHD_Result receive(std::string_view bytes) {
        receivedBytes_ += bytes.size();
        attempt([&] {
            if (receivedBytes_ > kMostBodyBytes) throw tooLarge();
            heldBytes_ += bytes.size();
            const uint64_t ofAllBodies = server_.bodyBytes_ += bytes.size();
            if (ofAllBodies > kMostBytesOfAllBodies) {
                throw Refusal(429, "Too many large requests are waiting. Try again shortly.");
            }
            request_.body += bytes;
        });
        if (refusal_) request_.body = std::string();
        return receivedBytes_ > 4 * kMostBodyBytes ? MHD_NO : MHD_YES;
    }

    MHD_Result respond() {
        MHD_set_connection_option(connection_, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
        attempt([&] { response_ = server_.handlers_.answer(request_); });
        MHD_set_connection_option(connection_, MHD_CONNECTION_OPTION_TIMEOUT, kIdleSeconds);
        if (refusal_) response_ = {refusal_->status, textOf(refusal_->toJson())};
        server_.handlers_.finish(request_, response_);
        response_.headers["Content-Type"] = response_.events ? "text/event-stream; charset=utf-8" : "application/json";
        response_.headers["Cache-Control"] = "no-store";

        constexpr size_t kBlockBytes = 16 << 10;
        const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> response(
            response_.events
                ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, kBlockBytes, &Exchange::stream, this, nullptr)
                : MHD_create_response_from_buffer(response_.body.size(), response_.body.data(), MHD_RESPMEM_PERSISTENT),
            MHD_destroy_response);
        for (const auto& [name, value] : response_.headers)
            MHD_add_response_header(response.get(), name.c_str(), value.c_str());
        return MHD_queue_response(connection_, response_.status, response.get());
    }

private:
    void attempt(const auto& work) {
        try {
            if (!refusal_) work();
        } catch (const std::exception& exception) {
            refusal_ = refusalFor(exception);
        }
    }

    static ssize_t stream(void* self, uint64_t /*position*/, char* target, size_t room) {
        auto& exchange = *static_cast<Exchange*>(self);
        std::string& unsent = exchange.response_.body;
        if (unsent.empty()) exchange.attempt([&] { unsent = exchange.response_.events(); });
        if (unsent.empty())
            return exchange.refusal_ ? MHD_CONTENT_READER_END_WITH_ERROR : MHD_CONTENT_READER_END_OF_STREAM;
        const size_t count = unsent.copy(target, room);
        unsent.erase(0, count);
        return static_cast<ssize_t>(count);
    }

    HttpServer& server_;
    MHD_Connection* connection_;
    HttpRequest request_;
    HttpResponse response_;
    std::optional<Refusal> refusal_;
    uint64_t receivedBytes_ = 0;
    uint64_t heldBytes_ = 0;
};

HttpServer::HttpServer(const std::string& host, int port) {
    const addrinfo wanted{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(host == "localhost" ? "127.0.0.1" : host.c_str(), std::to_string(port).c_str(), &wanted, &found) !=
        0) {
        fail(Fault::BadRequest, "\"{}\" is not an address to listen on, such as 127.0.0.1, 0.0.0.0 or ::1.", host);
    }
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> address(found, freeaddrinfo);
    socket_ = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const int yes = 1;
    if (socket_ < 0 || setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
        bind(socket_, found->ai_addr, found->ai_addrlen) != 0 ||
        getsockname(socket_, found->ai_addr, &found->ai_addrlen) != 0) {
        const std::string reason = std::strerror(errno);
        if (socket_ >= 0) close(socket_);
        fail(Fault::Io, "Cannot listen on port {} of {}: {}. Choose another port.", port, host, reason);
    }
    port_ = ntohs(reinterpret_cast<const sockaddr_in*>(found->ai_addr)->sin_port);  // IPv6 has it in the same place
    onLoopback_ = isLoopback(*found->ai_addr);
}

void HttpServer::start(Handlers handlers) {
    handlers_ = std::move(handlers);
    const MHD_AccessHandlerCallback onData = [](void* self, MHD_Connection* connection, const char* path,
                                                const char* method, const char* /*version*/, const char* bytes,
                                                size_t* count, void** state) {
        try {
            auto* exchange = static_cast<Exchange*>(*state);
            if (exchange != nullptr)
                return *count > 0 ? exchange->receive({bytes, std::exchange(*count, 0)}) : exchange->respond();
            *state = exchange = new Exchange(*static_cast<HttpServer*>(self), connection, method, path);
            return exchange->begin();
        } catch (const std::exception&) {
            return MHD_NO;
        }
    };
    const MHD_RequestCompletedCallback onEnd = [](void* /*self*/, MHD_Connection*, void** state,
                                                  MHD_RequestTerminationCode) {
        delete static_cast<Exchange*>(std::exchange(*state, nullptr));
    };
    if (listen(socket_, SOMAXCONN) != 0)
        fail(Fault::Io, "Cannot listen on port {}: {}. Choose another port.", port_, std::strerror(errno));
    daemon_ = MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr,
                               nullptr, onData, this, MHD_OPTION_LISTEN_SOCKET, std::exchange(socket_, -1),
                               MHD_OPTION_NOTIFY_COMPLETED, onEnd, nullptr, MHD_OPTION_CONNECTION_LIMIT,
                               unsigned{kMostConnections}, MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds, MHD_OPTION_END);
    if (daemon_ == nullptr) fail(Fault::Io, "The server's threads cannot be started.");
}

HttpServer::~HttpServer() {
    closing_ = true;
    if (daemon_ != nullptr) MHD_stop_daemon(daemon_);
    if (socket_ >= 0) close(socket_);
}

}  // namespace dray::server
