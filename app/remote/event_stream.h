#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dray::remote {

// Reads server-sent events from bytes that arrive in parts.
class EventStream {
public:
    // The data of each event that these bytes complete. Throws Fault::Io for one that is far too long.
    std::vector<std::string> add(std::string_view bytes);

private:
    void endLine(std::vector<std::string>& events);

    std::string line_;
    std::string data_;
    bool afterReturn_ = false;
};

}  // namespace dray::remote
