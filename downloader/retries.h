#pragma once

#include "downloader/environment.h"
#include "downloader/error.h"
#include "downloader/monitor.h"

namespace dray::hub {

// Decides whether a fault is worth another attempt, and when.
class Retries {
public:
    Retries(const Environment& environment, Monitor& monitor) : environment_(environment), monitor_(monitor) {}

    // Until this is called, the user should hear at once that there is no network. One that drops out may come back.
    void expectNetwork() { networkExpected_ = true; }
    void noteSuccess();
    void noteAskedWait(std::chrono::seconds wait) { askedWait_ = wait; }

    // When to try again, which the user is told. Throws if there should be no other attempt.
    Clock::time_point schedule(const Error& error);

private:
    const Environment& environment_;
    Monitor& monitor_;
    bool networkExpected_ = false;
    int failures_ = 0;  // since the last success
    std::chrono::seconds askedWait_{0};
    const Clock::time_point start_ = Clock::now();
    Clock::time_point lastSuccess_ = start_;
    Clock::time_point firstFailure_;
};

}  // namespace dray::hub
