#include "inference/backends/cuda/module/card.h"

namespace dray::cuda {
namespace {

constexpr int kOldestCapability = 75;
constexpr int kEmulatedMajor = 9999;

std::string versionText(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

int driverVersion() {
    int version = 0;
    cudaDriverGetVersion(&version);
    return version;
}

void requireRuntime(cudaError_t status) {
    if (status == cudaSuccess) return;
    if (driverVersion() == 0) fail(Fault::Unsupported, "NVIDIA's driver is not installed.");
    if (status == cudaErrorNoDevice) fail(Fault::Unsupported, "NVIDIA's driver finds no card.");
    if (status == cudaErrorInsufficientDriver) {
        fail(Fault::Unsupported, "NVIDIA's driver is for CUDA {}, and this build needs {}. Update the driver.",
             versionText(driverVersion()), versionText(CUDART_VERSION));
    }
    fail(Fault::Unsupported, "NVIDIA's driver does not start: {}.", cudaGetErrorString(status));
}

Gpu describe(int index) {
    cudaDeviceProp properties{};
    requireRuntime(cudaGetDeviceProperties(&properties, index));
    Gpu gpu{.uuid = uuidText(std::as_bytes(std::span(properties.uuid.bytes))),
            .name = properties.name,
            .driver = "CUDA " + versionText(driverVersion()),
            .kind = properties.integrated != 0 ? Gpu::Kind::Integrated : Gpu::Kind::Discrete,
            .totalBytes = properties.totalGlobalMem};
    if (properties.major == kEmulatedMajor) gpu.kind = Gpu::Kind::Software;
    if (10 * properties.major + properties.minor < kOldestCapability) {
        gpu.problem = fmt::format("Its compute capability is {}.{}, and Dray's CUDA kernels need 7.5. Use Vulkan.",
                                  properties.major, properties.minor);
    }
    return gpu;
}

class Runtime final : public Module {
public:
    std::vector<Gpu> cards() override {
        int count = 0;
        requireRuntime(cudaGetDeviceCount(&count));
        std::vector<Gpu> gpus;
        gpus.reserve(count);
        for (int index = 0; index < count; ++index) gpus.push_back(describe(index));
        return gpus;
    }

    std::shared_ptr<Card> open(int index) override { return openCard(index, describe(index).name); }
};

}  // namespace
}  // namespace dray::cuda

dray::cuda::Module* drayCudaModule(int interface) {
    static dray::cuda::Runtime runtime;
    return interface == dray::cuda::kInterface ? &runtime : nullptr;
}
