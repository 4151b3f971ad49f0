#pragma once

#include <vector>

#include "app/server/http_server.h"

namespace dray::server {

// Who may use the server. A web page must not, even by pointing a name of its own at this machine.
struct Access {
    std::string key;                   // empty if none is needed
    std::vector<std::string> hosts;    // further names that the server goes by
    std::vector<std::string> origins;  // of pages that may use it

    // Both throw Refusal. Beyond loopback, the server also goes by this machine's name and by any address.
    void checkSource(const HttpRequest& request, bool onLoopback, int port) const;
    void checkKey(const HttpRequest& request) const;
    // Lets a browser hand the response to a page of one of `origins`.
    void addPermissions(const HttpRequest& request, HttpResponse& response) const;
};

}  // namespace dray::server
