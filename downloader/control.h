#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace dray::hub {

struct Progress {
    uint64_t done = 0;   // bytes of all the model's files, those fetched earlier included
    uint64_t total = 0;  // 0 until the Hub has listed them
    double bytesPerSecond = 0;
    std::optional<uint64_t> secondsLeft;  // unset while nothing is arriving
    std::string delay;  // why nothing is arriving, as a sentence for the user; empty while all is well
};

// What a download has settled on.
struct Choice {
    std::string commit;
    std::vector<std::string> hashes;  // of its files
};

// How a caller watches and stops a download. `onProgress` runs on the calling thread, about ten times a second.
struct Control {
    std::stop_token stop;
    std::function<void(const Progress&)> onProgress;
    std::function<uint64_t()> speedLimit;  // if set, asked all along in place of the environment's
    std::function<void(const Choice&)> onChoice;
    std::string commit;  // an earlier attempt's, to go on with while the Hub still has it
};

}  // namespace dray::hub
