#include "inference/backends/cpu/cpu_backend.h"

#include "inference/backends/cpu/cpu_operations.h"
#include "inference/backends/cpu/tiled_matrix.h"
#include "inference/formats/weight_views.h"

namespace dray {
namespace cpu {
namespace {

class CpuBackend final : public HostBackend {
public:
    CpuBackend(const Kernels& kernels, int threads) : HostBackend(threads), kernels_(kernels) {}

    uint64_t workspaceFor(const Segment& segment) const override { return workspaceOf(kernels_, segment, threads()); }
    bool keepsTiles() const override { return true; }

private:
    uint64_t matrixBytes(const GraphWeight& matrix) const override {
        const bool twice = matrix.role == GraphWeight::Role::TwoWayMatrix;
        return TiledMatrix(matrix.weight, kernels_).bytesOfAll() +
               (twice ? TiledMatrix(transposedShape(matrix.weight), kernels_).bytesOfAll() : 0);
    }

    void uploadMatrix(const GraphWeight& matrix, std::byte* target, const UploadProgress& progress) override {
        uploadTiles(matrix.weight, target, progress);
        if (matrix.role != GraphWeight::Role::TwoWayMatrix) return;
        uploadTiles(transposed(matrix.weight), target + TiledMatrix(matrix.weight, kernels_).bytesOfAll(),
                    [&](int64_t /*bytes*/) { progress(0); });
    }

    void uploadTiles(const Weight& weight, std::byte* target, const UploadProgress& progress) {
        const auto store = [&](int64_t offset, int64_t /*bytes*/, const auto& write) { write(target + offset); };
        Tiles(weight).load(weight, pool(), store, progress);
    }

    void run(const Segment& segment, const Bindings& bindings, const Batch& batch) override {
        runSegment({kernels_, pool(), workspace(), batch.stop}, segment, bindings, batch);
    }

    const Kernels kernels_;
};

}  // namespace

Kernels kernelsFor([[maybe_unused]] InstructionSet instructionSet) {
#ifdef __x86_64__
    const auto with = [](Kernels kernels, decltype(Kernels::integerKernelFor) integers) {
        kernels.integerKernelFor = integers;
        return kernels;
    };
    switch (instructionSet) {
        case InstructionSet::Avx2: return avx2::kKernels;
        case InstructionSet::AvxVnni: return with(avx2::kKernels, avx_vnni::integerKernelFor);
        case InstructionSet::Avx512: return avx512::kKernels;
        case InstructionSet::Avx512Vnni: return with(avx512::kKernels, avx512_vnni::integerKernelFor);
        case InstructionSet::Portable: break;
    }
#endif
    return portable::kKernels;
}

}  // namespace cpu

std::unique_ptr<Backend> makeCpuBackend(const cpu::Kernels& kernels, int threads) {
    return std::make_unique<cpu::CpuBackend>(kernels, threads);
}

}  // namespace dray
