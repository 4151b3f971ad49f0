#include "inference/backends/cpu/cpu_operations.h"

#include <array>
#include <cmath>

#include "inference/backends/cpu/attention.h"
#include "inference/backends/cpu/experts.h"
#include "inference/backends/cpu/latent_attention.h"
#include "inference/backends/cpu/matmul.h"
#include "inference/backends/cpu/recurrence.h"
#include "inference/backends/host/route.h"

namespace dray::cpu {
namespace {

struct Runner {
    const Workers& workers;
    const Step& step;
    // Products of one input wait here until the last of them is known.
    std::vector<Target>& pending;
    bool sharesInputWithNext;

    const Kernels& kernels() const { return workers.kernels; }

    template <typename Work>
    void forEachRow(int width, const Work& work) const {
        workers.forEachRow(step.rows(), width, work);
    }

    void combine(void (*kernel)(const float*, const float*, int, float*)) const {
        const Rows a = step.input(0);
        const Rows b = step.input(1);
        const Rows out = step.output();
        forEachRow(out.width, [&](int64_t row) { kernel(a[row], b[row], out.width, out[row]); });
    }

    TiledMatrix matrixOf(WeightId id) const { return {step.weight(id), kernels(), step.matrix(id)}; }

    void operator()(const op::GatherRows& gather) const {
        const TiledMatrix table = matrixOf(gather.table);
        forEachRow(table.columns(), [&](int64_t row) { table.readRow(step.token(row), step.output().span(row)); });
    }

    void operator()(const op::Matmul& matmul) const {
        pending.push_back(
            {matrixOf(matmul.matrix.weight), step.scaleOf(matmul.matrix, 0), step.vector(matmul.bias), step.output()});
        if (sharesInputWithNext) return;
        multiplyAll(workers, step.input(), step.rows(), pending);
        pending.clear();
    }

    void operator()(const op::Norm& norm) const {
        const Rows x = step.input();
        const Rows out = step.output();
        const int width = x.width / norm.heads;
        forEachRow(x.width, [&](int64_t row) {
            for (int at = 0; at < x.width; at += width) {
                kernels().normalise(x[row] + at, step.vector(norm.weight), width, norm.epsilon, norm.centres,
                                    out[row] + at);
                if (norm.bias) kernels().add(out[row] + at, step.vector(norm.bias), width, out[row] + at);
            }
        });
    }

    void operator()(const op::Adjust& adjust) const {
        static constexpr std::array kNeutral{1.0F, 0.0F, -HUGE_VALF, HUGE_VALF};
        const auto spread = [&](std::optional<WeightId> id, int neutral) {
            return id ? Spread{step.vector(id), step.weight(*id).columns() > 1 ? 1 : 0} : Spread{&kNeutral[neutral], 0};
        };
        const Rows x = step.input();
        forEachRow(x.width, [&](int64_t row) {
            kernels().adjust(x[row], spread(adjust.factor, 0), spread(adjust.bias, 1), spread(adjust.least, 2),
                             spread(adjust.most, 3), x.width, step.output()[row]);
        });
    }

    void operator()(const op::Add& /*add*/) const { combine(kernels().add); }

    void operator()(const op::Glu& glu) const {
        const auto kernel = gluKernel(kernels(), glu.activation);
        const Rows out = step.output();
        if (step.input(0).width == out.width) return combine(kernel);
        forEachRow(out.width, [&](int64_t row) {
            std::ranges::fill(out.span(row), *step.input(0)[row]);
            kernel(out[row], step.input(1)[row], out.width, out[row]);
        });
    }

    void operator()(const op::Activate& function) const {
        const Rows x = step.input();
        const Rows out = step.output();
        const auto kernel = gluKernel(kernels(), function.activation);
        forEachRow(x.width, [&](int64_t row) { kernel(x[row], nullptr, x.width, out[row]); });
    }

    void operator()(const op::Scale& scale) const {
        const Rows x = step.input();
        forEachRow(x.width,
                   [&](int64_t row) { kernels().scale(x[row], scale.factor, scale.cap, x.width, step.output()[row]); });
    }

    void operator()(const op::Concat& /*concat*/) const {
        forEachRow(step.output().width, [&](int64_t row) {
            std::ranges::copy(step.input(1).span(row),
                              std::ranges::copy(step.input(0).span(row), step.output()[row]).out);
        });
    }

    void operator()(const op::Rope& rope) const {
        const Rows x = step.input(0);
        const Rows angles = step.input(1);
        const Rows out = step.output();
        const int headWidth = x.width / rope.heads;
        const auto rotate = rope.pairing == Pairing::Adjacent ? kernels().rotateAdjacent : kernels().rotateHalves;
        forEachRow(x.width, [&](int64_t row) {
            if (angles.width < headWidth) std::ranges::copy(x.span(row), out[row]);
            for (int at = rope.offset; at < x.width; at += headWidth) {
                rotate(x[row] + at, angles[row], angles.width / 2, out[row] + at);
            }
        });
    }

    void operator()(const op::CacheWrite& write) const {
        const HostCache cache = step.cache(write.cache);
        const Rows x = step.input();
        const int width = cache.layout.width;
        forEachRow(x.width, [&](int64_t row) {
            for (int head = 0; head < cache.layout.heads; ++head) {
                std::byte* target = cache.at(step.slot(row), head);
                if (cache.layout.format == Format::F16) {
                    kernels().toHalves(x[row] + head * width, width, target);
                } else {
                    encode(cache.layout.format, x.span(row).subspan(head * width, width), target);
                }
            }
        });
    }

    void operator()(const op::Attention& attention) const {
        const HostCache keys = step.cache(attention.keys);
        const HostCache values = step.cache(attention.values);
        Carver carver(workers.workspace);
        attend(workers, AttentionSpace(carver, keys.layout.width, values.layout.width, workers.threads()),
               {step, 0, step.rows(), attention.heads, attention.scoring, step.input(), step.output(), keys, values,
                step.vector(attention.sinks)});
    }

    void operator()(const op::LatentAttention& attention) const { attendLatently(workers, attention, step); }

    void operator()(const op::Route& route) const {
        constexpr int kCostPerExpert = 16;  // in values of a simple operation
        forEachRow(kCostPerExpert * step.input().width, [&](int64_t row) {
            routeToken(route, step.input().span(row), step.vector(route.bias), step.output()[row]);
        });
    }

    void operator()(const op::Experts& experts) const { runExperts(workers, experts, step); }
    void operator()(const op::Convolve& convolve) const { runConvolution(workers, convolve, step); }
    void operator()(const op::DeltaRule& rule) const { runDeltaRule(workers, rule, step); }
};

struct WorkspaceSizer {
    const Kernels& kernels;
    const Segment& segment;
    const Node& node;
    int threads;

    uint64_t operator()(const op::Matmul& /*matmul*/) const {
        return matmulWorkspace(segment.maxRows, node.inputs[0].width);
    }
    uint64_t operator()(const op::Attention& attention) const {
        Carver carver;
        const AttentionSpace space(carver, node.inputs[0].width / attention.heads, node.output.width / attention.heads,
                                   threads);
        return carver.used();
    }
    uint64_t operator()(const op::LatentAttention& attention) const {
        return latentAttentionWorkspace(kernels, segment, attention, threads);
    }
    uint64_t operator()(const op::Experts& experts) const {
        return expertsWorkspace(kernels, *segment.graph, experts, threads);
    }
    uint64_t operator()(const auto& /*other*/) const { return 0; }
};

bool areTwinProducts(const Node& a, const Node& b) {
    return std::holds_alternative<op::Matmul>(a.operation) && std::holds_alternative<op::Matmul>(b.operation) &&
           a.inputs == b.inputs && a.everyRow == b.everyRow;
}

}  // namespace

void runSegment(const Workers& workers, const Segment& segment, const Bindings& bindings, const Batch& batch) {
    std::vector<Target> pending;
    for (size_t index = 0; index < segment.nodes.size(); ++index) {
        const Node& node = segment.nodes[index];
        const Step step(segment, bindings, batch, node);
        const bool twin = index + 1 < segment.nodes.size() && areTwinProducts(node, segment.nodes[index + 1]);
        if (step.rows() > 0) std::visit(Runner{workers, step, pending, twin}, node.operation);
    }
}

uint64_t workspaceOf(const Kernels& kernels, const Segment& segment, int threads) {
    uint64_t bytes = 0;
    for (const Node& node : segment.nodes)
        bytes = std::max(bytes, std::visit(WorkspaceSizer{kernels, segment, node, threads}, node.operation));
    return bytes;
}

}  // namespace dray::cpu
