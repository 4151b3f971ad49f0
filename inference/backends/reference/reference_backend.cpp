#include "inference/backends/reference/reference_backend.h"

#include <algorithm>

#include "inference/backends/host/host_backend.h"
#include "inference/backends/reference/reference_operations.h"

namespace dray {
namespace {

class ReferenceBackend final : public HostBackend {
public:
    using HostBackend::HostBackend;

    uint64_t workspaceFor(const Segment& /*segment*/) const override { return 0; }
    // Nothing is rounded here unless a quantised cache is asked for.
    Format cacheFormat(Format wanted) const override { return wanted == Format::F16 ? Format::F32 : wanted; }

private:
    uint64_t matrixBytes(const GraphWeight& matrix) const override { return matrix.weight.bytes(); }

    void uploadMatrix(const GraphWeight& matrix, std::byte* target, const UploadProgress& progress) override {
        const Weight& weight = matrix.weight;
        const int64_t rowBytes = weight.rowBytes();
        const int64_t rowsAtOnce = divideUp(4 * kMiB, rowBytes);
        for (int64_t row = 0; row < weight.rows(); row += rowsAtOnce) {
            const int64_t bytes = std::min(rowsAtOnce, weight.rows() - row) * rowBytes;
            weight.read(row, std::span(target + row * rowBytes, bytes));
            progress(bytes);
        }
    }

    void run(const Segment& segment, const Bindings& bindings, const Batch& batch) override {
        for (const Node& node : segment.nodes) {
            const Step step(segment, bindings, batch, node);
            if (step.rows() > 0) computePlainly(node.operation, step, pool());
        }
    }
};

}  // namespace

std::unique_ptr<Backend> makeReferenceBackend(int threads) { return std::make_unique<ReferenceBackend>(threads); }

}  // namespace dray
