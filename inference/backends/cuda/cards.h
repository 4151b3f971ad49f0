#pragma once

#include <string>
#include <vector>

#include "inference/backends/cuda/module.h"

namespace dray::cuda {

struct CardInfo {
    Gpu gpu;  // without its free memory
    Module* module = nullptr;
    int index = 0;
};

struct Cards {
    std::vector<CardInfo> all;
    std::string obstacle;  // why there are none
    std::string build;     // changes when the module does
};

// Loads the module at the first call: the file that DRAY_CUDA_MODULE names, or the one that came with the program.
Cards listCards();

}  // namespace dray::cuda
