#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "inference/platform/machine.h"

namespace dray {

// What follows `label` on the first line that starts with it. Empty, or 0, if there is none.
std::string fieldOf(const std::filesystem::path& path, std::string_view label = "");
uint64_t numberOf(const std::filesystem::path& path, std::string_view label = "");

// The file of the running program. Empty if it cannot be told.
std::filesystem::path programPath();

// A container or a systemd unit may allow less memory and fewer cores than the machine has.
// `root` is where /proc and /sys lie.
Machine withinControlGroups(Machine machine, const std::filesystem::path& root = "/");

}  // namespace dray
