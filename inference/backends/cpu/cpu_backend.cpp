#include "inference/backends/cpu/cpu_backend.h"

#include "inference/backends/cpu/cpu_operations.h"
#include "inference/backends/cpu/tiled_matrix.h"
#include "inference/formats/weight_views.h"

namespace dray {
namespace cpu {
namespace {

const Kernels& kernelsFor([[maybe_unused]] InstructionSet instructionSet) {
#ifdef __x86_64__
    if (instructionSet == InstructionSet::Avx2) return avx2::kKernels;
#endif
    return portable::kKernels;
}

class CpuBackend final : public HostBackend {
public:
    CpuBackend(InstructionSet instructionSet, int threads)
        : HostBackend(threads), kernels_(kernelsFor(instructionSet)) {}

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

    // Rows pass through a small buffer on their way into tiles, so there is never a second copy.
    void uploadTiles(const Weight& weight, std::byte* target, const UploadProgress& progress) {
        const TiledMatrix matrix(weight, kernels_);
        const int64_t rowsPerRead = divideUp(128 << 10, matrix.tileBytes()) * kTileRows;
        // A thread that faults in a huge page of its own waits for no other.
        const int64_t rowsPerItem = roundUp(divideUp(2 * kMiB, matrix.rowBytes()), rowsPerRead);
        const int64_t itemsPerMatrix = divideUp(matrix.rows(), rowsPerItem);
        std::atomic<int64_t> unreported = 0;
        pool().forEach(weight.rows() / matrix.rows() * itemsPerMatrix, {}, [&](int64_t item, int thread) {
            std::vector<std::byte> rows(std::min(rowsPerRead, roundUp(matrix.rows(), kTileRows)) * matrix.rowBytes());
            const int64_t index = item / itemsPerMatrix;
            const int64_t start = item % itemsPerMatrix * rowsPerItem;
            const int64_t end = std::min<int64_t>(matrix.rows(), start + rowsPerItem);
            for (int64_t first = start; first < end; first += rowsPerRead) {
                const int64_t bytes = std::min(rowsPerRead, end - first) * matrix.rowBytes();
                weight.read(index * matrix.rows() + first, std::span(rows).first(bytes));
                std::fill(rows.begin() + bytes, rows.end(), std::byte{});
                std::byte* tiles = target + index * matrix.bytes() + first * matrix.rowBytes();
                for (int64_t at = 0; at < bytes; at += matrix.tileBytes()) matrix.pack(&rows[at], tiles + at);
                unreported += bytes;
            }
            if (thread == 0) progress(unreported.exchange(0));
        });
        progress(unreported);
    }

    void run(const Segment& segment, const Bindings& bindings, const Batch& batch) override {
        runSegment({kernels_, pool(), workspace(), batch.stop}, segment, bindings, batch);
    }

    const Kernels& kernels_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Backend> makeCpuBackend(InstructionSet instructionSet, int threads) {
    return std::make_unique<cpu::CpuBackend>(instructionSet, threads);
}

}  // namespace dray
