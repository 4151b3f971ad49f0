#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "inference/core/control.h"
#include "inference/platform/machine.h"

namespace dray {

// The machine with its GPUs and rates. `devices` are the ids or UUIDs that the user named; if all are on the CPU, no
// driver is loaded. Those of them, or with none named the CPU and every GPU but software ones, that `store` does not
// know with their present driver are checked and timed first, as Progress::Phase::Checking, and the results stored.
// With no `store`, nothing is checked or timed.
Machine surveyMachine(const std::filesystem::path& store, const std::vector<std::string>& devices,
                      const Control& control = {});

struct KernelCheck {
    std::string kernels;  // the variant
    std::string subject;  // such as "Q4_K, one token"
    double error = 0;     // as a share of what is allowed
    std::string failure;  // empty if it passed
};

struct DeviceCheck {
    Gpu gpu;  // with the outcome: its kernels and rates, or its problem
    std::vector<KernelCheck> checks;
};

// For bug reports: checks these GPUs, or all but software ones, afresh and with every weight type, times them and
// the CPU, and stores the outcome.
std::vector<DeviceCheck> checkDevices(const std::filesystem::path& store, const std::vector<std::string>& devices,
                                      const Control& control = {});

}  // namespace dray
