#pragma once

#include <atomic>
#include <thread>

#include "tests/support/fake_hub.h"

// What stands between a user and the Hub on a company's network.
namespace dray::test {

// Makes a certificate authority, written to `folder`/authority.pem, and has it vouch for 127.0.0.1.
FakeHub::Identity makeIdentity(const std::filesystem::path& folder);

// An HTTP proxy on loopback, which tunnels to 127.0.0.1 and nowhere else.
class FakeProxy {
public:
    FakeProxy();
    ~FakeProxy();

    std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
    int tunnels() const { return tunnels_; }

private:
    void serve(const std::stop_token& stop);
    void tunnel(int client, const std::stop_token& stop);

    int listener_;
    int port_ = 0;
    std::atomic<int> tunnels_ = 0;
    std::jthread thread_;
};

}  // namespace dray::test
