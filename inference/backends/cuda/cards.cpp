#include "inference/backends/cuda/cards.h"

#include <cstdlib>
#include <filesystem>

#include "inference/core/error.h"
#include "inference/platform/shared_library.h"
#include "inference/platform/system_files.h"

namespace dray::cuda {
namespace {

constexpr const char* kCaveat = "Dray's CUDA kernels have run only under emulation, never on real hardware.";

std::filesystem::path modulePath() {
    if (const char* named = std::getenv("DRAY_CUDA_MODULE"); named != nullptr && *named != '\0') return named;
    for (const char* place : {"libdray_cuda.so", "../lib/dray/libdray_cuda.so"}) {
        const std::filesystem::path path = programPath().parent_path() / place;
        std::error_code unreadable;
        if (!std::filesystem::exists(path, unreadable)) continue;
        // The module brings cuBLAS, which is large, so the driver is looked for first.
        if (!canLoadLibrary("libcuda.so.1")) fail(Fault::Unsupported, "NVIDIA's driver is not installed.");
        return path;
    }
    fail(Fault::Unsupported, "This build of Dray was made without it.");
}

}  // namespace

Cards listCards() {
    Cards cards;
    try {
        const std::filesystem::path path = modulePath();
        Module* module = reinterpret_cast<decltype(&drayCudaModule)>(loadSymbol(path, "drayCudaModule"))(kInterface);
        if (module == nullptr) fail(Fault::Unsupported, "{} belongs to another version of Dray.", path.string());
        std::error_code gone;
        cards.build = std::to_string(std::filesystem::last_write_time(path, gone).time_since_epoch().count());
        for (Gpu& gpu : module->cards()) {
            const int index = static_cast<int>(cards.all.size());
            gpu.id = fmt::format("{}{}", Gpu::kCudaId, index);
            gpu.uuid.insert(0, Gpu::kCudaUuid);
            gpu.caveat = kCaveat;
            cards.all.push_back({std::move(gpu), module, index});
        }
    } catch (const Error& error) {
        cards.obstacle = error.what();
    }
    return cards;
}

}  // namespace dray::cuda
