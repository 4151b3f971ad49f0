#include "inference/platform/system_files.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <vector>

namespace dray {
namespace {

namespace fs = std::filesystem;

// The folders of this process's group and of all above it. Version 2 has one tree, whose controller is "".
std::vector<fs::path> groupsOf(const fs::path& root, const std::string& controller) {
    std::vector<fs::path> folders;
    std::ifstream list(root / "proc/self/cgroup");
    for (std::string number, names, path;
         std::getline(list, number, ':') && std::getline(list, names, ':') && std::getline(list, path);) {
        if (("," + names + ",").find("," + controller + ",") == std::string::npos) continue;
        for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
            folders.push_back(root / "sys/fs/cgroup" / controller / group);
            if (group.empty()) break;
        }
    }
    return folders;
}

// Cached files count against a limit too, but make way.
void limitMemory(Machine& machine, uint64_t limit, uint64_t anonymous) {
    if (limit == 0) return;
    machine.totalRam = std::min(machine.totalRam, limit);
    machine.availableRam = std::min(machine.availableRam, limit - std::min(limit, anonymous));
}

// "QUOTA PERIOD", where no quota is "max" or -1.
void limitCores(Machine& machine, const std::string& share) {
    int64_t quota = 0;
    int64_t period = 0;
    std::istringstream words(share);
    if (words >> quota >> period && quota > 0 && period > 0) {
        machine.cores = static_cast<int>(std::clamp<int64_t>(quota / period, 1, machine.cores));
    }
}

}  // namespace

std::string fieldOf(const fs::path& path, std::string_view label) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        if (!line.starts_with(label)) continue;
        return line.substr(std::min(line.size(), line.find_first_not_of(" \t:", label.size())));
    }
    return {};
}

uint64_t numberOf(const fs::path& path, std::string_view label) {
    return std::strtoull(fieldOf(path, label).c_str(), nullptr, 10);
}

std::filesystem::path programPath() {
    std::error_code unknown;
    return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

Machine withinControlGroups(Machine machine, const fs::path& root) {
    for (const fs::path& group : groupsOf(root, "")) {
        limitMemory(machine, numberOf(group / "memory.max"), numberOf(group / "memory.stat", "anon "));
        limitCores(machine, fieldOf(group / "cpu.max"));
    }
    for (const fs::path& group : groupsOf(root, "memory")) {
        limitMemory(machine, numberOf(group / "memory.limit_in_bytes"), numberOf(group / "memory.stat", "total_rss "));
    }
    for (const fs::path& group : groupsOf(root, "cpu")) {
        limitCores(machine, fieldOf(group / "cpu.cfs_quota_us") + " " + fieldOf(group / "cpu.cfs_period_us"));
    }
    return machine;
}

}  // namespace dray
