#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>

namespace dray::hub {

// Where the Hub and its cache are, and how to talk to it.
struct Environment {
    std::filesystem::path cache;
    std::string endpoint = "https://huggingface.co";
    std::string token;
    std::string certificates;  // a bundle, in place of the system's
    bool offline = false;

    int connections = 4;
    uint64_t bytesPerSecond = 0;  // the speed limit; 0 is none
    uint64_t rangeBytes = uint64_t{64} << 20;
    std::chrono::milliseconds stallLimit{10'000};
    std::chrono::milliseconds firstRetryDelay{1000};
    std::chrono::seconds longestWait{600};  // a rate limit that asks for more is an error
    int retries = 5;                        // in a row, with nothing arriving
    std::chrono::milliseconds patience{0};  // an outage this long is outlasted, however many retries that takes
};

// From the variables that huggingface_hub and curl read.
Environment readEnvironment();

}  // namespace dray::hub
