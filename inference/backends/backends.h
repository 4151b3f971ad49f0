#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "inference/graph/backend.h"
#include "inference/platform/machine.h"

namespace dray {

// `device` is "cpu", "reference", or a GPU's id or UUID. Where `machine` has that GPU, it runs the kernels named there,
// and if it is an imagined one no driver is loaded. A new backend holds no memory and runs no thread.
std::unique_ptr<Backend> makeBackend(const std::string& device, const Machine& machine, int threads);

// A GPU as its driver lists it, before any check.
struct FoundGpu {
    Gpu gpu;
    std::vector<std::string> variants;  // of the kernels that it claims to run, the plainest last
    std::string version;                // changes when its driver or its kernels do
    std::function<std::unique_ptr<Backend>(const std::string& variant, int threads)> makeBackend;
    bool trusted = false;  // the user wants no check at its first use
};

// Loads the drivers, if there are any.
std::vector<FoundGpu> findGpus();
// Why none of those is under CUDA; empty if some are.
std::string cudaObstacle();

}  // namespace dray
