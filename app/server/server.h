#pragma once

#include "app/server/access.h"
#include "app/server/request_queue.h"

namespace dray::server {

struct ServedModel {
    std::string id;    // for clients
    std::string name;  // for the slot; empty for whichever it has
};

struct ServerSettings {
    static constexpr int kUsualPort = 8080;

    std::string host = "127.0.0.1";
    int port = kUsualPort;
    Access access;
    ReplyDefaults defaults;
};

// Any thread may call these.
struct Offering {
    // It answers for any name that no other has.
    std::function<std::optional<ServedModel>()> usual;
    std::function<std::vector<ServedModel>()> others = [] { return std::vector<ServedModel>(); };
};

// OpenAI's interface to a slot's models. It needs an event loop on the slot's thread.
class Server {
public:
    // Listens at once. Throws Error, also for an address beyond loopback with no key.
    Server(
        ServerSettings settings, Offering offering, app::ModelSlot& slot,
        std::function<void(bool)> onBusy = [](bool) {});

    // Such as http://127.0.0.1:8080/v1.
    std::string url() const;

private:
    HttpResponse answer(HttpRequest& request);
    HttpResponse describeModels(std::string_view id) const;
    ServedModel modelFor(const std::string& id) const;
    HttpResponse complete(HttpRequest& request, bool chat);

    ServerSettings settings_;
    Offering offering_;
    RequestQueue queue_;
    std::atomic<int> requests_ = 0;
    HttpServer http_;  // last, so that its threads end first
};

}  // namespace dray::server
