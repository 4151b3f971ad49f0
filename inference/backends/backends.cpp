#include "inference/backends/backends.h"

#include <algorithm>

#include "inference/backends/cpu/cpu_backend.h"
#include "inference/backends/cuda/cuda_backend.h"
#include "inference/backends/reference/reference_backend.h"
#include "inference/backends/vulkan/device_info.h"
#include "inference/backends/vulkan/shaders.h"
#include "inference/backends/vulkan/vulkan_backend.h"
#include "inference/core/error.h"

namespace dray {
namespace {

constexpr double kSubmitSeconds = 0.1;  // drivers reset a GPU after 2

std::unique_ptr<Backend> makeVulkan(vulkan::DeviceInfo info, const std::string& kernels, int threads) {
    if (const auto variant = vulkan::variantNamed(kernels)) {
        info.features = vulkan::Features::of(std::min(*variant, info.features.variant()));
    }
    return vulkan::makeVulkanBackend(info, threads);
}

size_t hashOfShaders() {
    size_t hash = 0;
    for (const vulkan::Shader& shader : vulkan::shaders()) {
        const std::string_view bytes(reinterpret_cast<const char*>(shader.code.data()), shader.code.size_bytes());
        hash = hash * 31 + std::hash<std::string_view>()(bytes);
    }
    return hash;
}

// Its driver's description, with what the survey has learnt.
vulkan::DeviceInfo infoFor(const Gpu& gpu) {
    vulkan::DeviceInfo info;
    if (!gpu.uuid.empty()) {
        for (const vulkan::DeviceInfo& listed : vulkan::listDevices()) {
            if (listed.gpu.uuid == gpu.uuid) info = listed;
        }
    }
    info.gpu = gpu;
    if (gpu.rates.macsPerSecond > 0 && gpu.kind != Gpu::Kind::Software && info.switches.macsPerSubmit == 0) {
        info.macsPerSubmit = kSubmitSeconds * gpu.rates.macsPerSecond;
    }
    return info;
}

void addCudaCards(std::vector<FoundGpu>& found) {
    const cuda::Cards cards = cuda::listCards();
    for (const cuda::CardInfo& card : cards.all) {
        Gpu gpu = card.gpu;
        try {
            if (gpu.problem.empty()) gpu.freeBytes = card.module->open(card.index)->freeBytes();
        } catch (const Error& error) {
            gpu.problem = error.what();
        }
        const auto make = [card](const std::string& variant, int threads) {
            return cuda::makeCudaBackend(card, variant, threads);
        };
        found.push_back({gpu, {cuda::kVariants.begin(), cuda::kVariants.end()}, gpu.driver + "; " + cards.build, make});
    }
}

}  // namespace

std::unique_ptr<Backend> makeBackend(const std::string& device, const Machine& machine, int threads) {
    if (device == "cpu") return makeCpuBackend(cpu::kernelsFor(machine.instructionSet), threads);
    if (device == "reference") return makeReferenceBackend(threads);
    const auto isNamed = [&](const Gpu& gpu) { return !device.empty() && (gpu.id == device || gpu.uuid == device); };
    const auto gpu = std::ranges::find_if(machine.gpus, isNamed);
    const bool listed = gpu != machine.gpus.end();
    if (listed && !gpu->usesCuda()) return makeVulkan(infoFor(*gpu), gpu->kernels, threads);
    std::string known = "cpu, reference";
    for (const cuda::CardInfo& card : cuda::listCards().all) {
        if (isNamed(card.gpu)) return cuda::makeCudaBackend(card, listed ? gpu->kernels : "", threads);
        known += ", " + card.gpu.id;
    }
    for (const vulkan::DeviceInfo& info : vulkan::listDevices()) {
        if (isNamed(info.gpu)) return makeVulkan(info, {}, threads);
        known += ", " + info.gpu.id;
    }
    fail(Fault::BadRequest, "There is no device \"{}\". This machine has: {}.", device, known);
}

std::vector<FoundGpu> findGpus() {
    static const size_t shaders = hashOfShaders();
    std::vector<FoundGpu> found;
    for (vulkan::DeviceInfo& info : vulkan::listDevices()) {
        info.switches.faults = nullptr;  // they are meant for a model, and not for the check
        const auto& names = vulkan::kVariantNames;
        const std::vector<std::string> variants(names.rend() - 1 - static_cast<int>(info.features.variant()),
                                                names.rend());
        std::string version = fmt::format("{}; {} kernels {:x}; subgroups of {}", info.gpu.driver, variants.front(),
                                          shaders, info.subgroupSize);
        if (const auto wrong = info.switches.wrong) version += fmt::format("; wrong {}", static_cast<int>(*wrong));
        const auto make = [info](const std::string& variant, int threads) {
            return makeVulkan(info, variant, threads);
        };
        found.push_back({info.gpu, variants, version, make, info.switches.unchecked});
    }
    addCudaCards(found);
    return found;
}

std::string cudaObstacle() { return cuda::listCards().obstacle; }

}  // namespace dray
