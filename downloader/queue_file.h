#pragma once

#include <set>
#include <vector>

#include "downloader/job.h"

// The queue's file, which several programs may share. Both functions throw.
namespace dray::hub {

// The unfinished jobs. Those that the user paused stay so, and all others are Waiting. A damaged file is set aside.
std::vector<Job> readQueue(const std::filesystem::path& file);

// Brings the file's entries for `names` into line with `jobs`, and leaves the others as they are.
void updateQueue(const std::filesystem::path& file, const std::vector<Job>& jobs, const std::set<std::string>& names);

}  // namespace dray::hub
