#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "downloader/control.h"
#include "downloader/error.h"

namespace dray::hub {

// One model in the queue, however many files it has.
struct Job {
    enum class State { Waiting, Running, Paused, Failed, Done };

    std::string name;             // a Hub name; it identifies the job
    std::filesystem::path cache;  // where it goes
    State state = State::Waiting;
    Progress progress;
    std::optional<Failure> failure;
    std::string message;         // if Failed, or paused by a full disk: why, and what to do
    std::string link;            // a page that helps with the failure
    std::filesystem::path path;  // if Done
    std::string repository;      // these two are known once the Hub has listed its files
    Choice choice;
};

}  // namespace dray::hub
