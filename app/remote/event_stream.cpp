#include "app/remote/event_stream.h"

#include <utility>

#include "inference/core/error.h"
#include "inference/core/units.h"

namespace dray::remote {

std::vector<std::string> EventStream::add(std::string_view bytes) {
    constexpr uint64_t kLongestEvent = 4 * kMiB;
    std::vector<std::string> events;
    for (const char byte : bytes) {
        if (std::exchange(afterReturn_, byte == '\r') && byte == '\n') continue;
        byte == '\r' || byte == '\n' ? endLine(events) : line_.push_back(byte);
        if (line_.size() + data_.size() > kLongestEvent) {
            fail(Fault::Io, "The remote engine sent an event of over {}.", describeBytes(kLongestEvent));
        }
    }
    return events;
}

void EventStream::endLine(std::vector<std::string>& events) {
    constexpr std::string_view kField = "data:";
    const std::string line = std::exchange(line_, {});
    if (line.starts_with(kField)) {
        data_.append(line, kField.size() + (line.starts_with("data: ") ? 1 : 0)).push_back('\n');
    } else if (line.empty() && !data_.empty()) {
        data_.pop_back();
        events.push_back(std::exchange(data_, {}));
    }
}

}  // namespace dray::remote
