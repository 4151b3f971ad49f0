#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace dray {

// What went wrong, for callers that offer a remedy. The message is for the user.
enum class Fault {
    BadFile,      // damaged, foreign or inconsistent
    Placeholder,  // a Git LFS pointer in place of the weights
    Unsupported,  // sound, but of a kind that Dray does not run
    BadTemplate,
    BadRequest,
    OutOfMemory,
    DeviceLost,  // a GPU or its driver failed; the model must be loaded anew
    ContextFull,
    Numerical,  // the model's output is not finite
    Io,
    Stopped,  // the caller asked for it
};

class Error : public std::runtime_error {
public:
    Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
    Fault fault() const { return fault_; }

private:
    Fault fault_;
};

template <typename... Args>
[[noreturn]] void fail(Fault fault, fmt::format_string<Args...> message, Args&&... args) {
    throw Error(fault, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace dray
