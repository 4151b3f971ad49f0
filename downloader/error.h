#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace dray::hub {

// Why a download failed, for callers that offer a remedy. The message is for the user.
enum class Failure {
    NotFound,
    NoAccess,
    NeedsToken,    // there is none, or the Hub refused it
    NeedsConsent,  // the model's terms have not been accepted
    Unreachable,   // no connection could be made
    Passing,       // a fault that may go by itself
    BadReply,
    Disk,
    DiskFull,
    Stopped,  // the caller asked for it
};

inline bool isPassing(Failure failure) { return failure == Failure::Passing || failure == Failure::Unreachable; }

class Error : public std::runtime_error {
public:
    Error(Failure failure, const std::string& message, std::string link = {})
        : std::runtime_error(message), failure_(failure), link_(std::move(link)) {}
    Failure failure() const { return failure_; }
    // A page that helps, such as a gated model's; may be empty.
    const std::string& link() const { return link_; }

private:
    Failure failure_;
    std::string link_;
};

template <typename... Args>
[[noreturn]] void fail(Failure failure, fmt::format_string<Args...> message, Args&&... args) {
    throw Error(failure, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace dray::hub
