#include "inference/backends/cpu/experts.h"

#include "inference/backends/cpu/operand.h"

namespace dray::cpu {
namespace {

// Choices are worked off in waves of this many, which bounds the workspace.
constexpr int kWaveChoices = 256;
constexpr int kMostRowsPerItem = 256;

struct Choice {
    int token;
    float weight;
};

// Consecutive choices of one expert, few enough to be one operand.
struct Run {
    int expert;
    int first;
    int count;
};

struct Space {
    Space(Carver& carver, const TiledMatrix& gate, const TiledMatrix& up, const TiledMatrix& down, int threads)
        : inputs(carver, kWaveChoices, up.columns(), OperandSpace::Forms().add(gate).add(up)),
          hidden(carver, kWaveChoices, up.rows(), OperandSpace::Forms().add(down)),
          results(carver.takeRows(int64_t{threads} * 2 * kMaxProductTokens, kMostRowsPerItem)) {}

    // Each thread has two.
    Rows resultsOf(int thread, int index, int width) const {
        return results.part((2 * thread + index) * kMaxProductTokens, 0, width);
    }

    OperandSpace inputs;
    OperandSpace hidden;
    Rows results;
};

// Tokens are grouped by expert, so each expert is read once. A wave is three jobs, whatever the number of
// experts: gather the inputs; gate, up and activation together; down and the weighted sum together.
class ExpertsJob {
public:
    ExpertsJob(const Workers& workers, const op::Experts& experts, const Step& step)
        : workers_(workers),
          experts_(experts),
          step_(step),
          matrices_(step.experts(experts)),
          gate_(matrixOf(experts.gate)),
          up_(matrixOf(experts.up)),
          down_(matrixOf(experts.down)),
          carver_(workers.workspace),
          space_(carver_, gate_, up_, down_, workers.threads()) {
        groupByExpert();
    }

    void run() const {
        const Rows out = step_.output();
        if (!step_.addsToOutput()) {
            workers_.forEachRow(step_.rows(), out.width, [&](int64_t row) { std::ranges::fill(out.span(row), 0.0F); });
        }
        for (std::span<const Run> left = runs_; !left.empty();) {
            const int end = left[0].first + kWaveChoices;
            const auto beyond = std::ranges::find_if(left, [&](const Run& run) { return run.first + run.count > end; });
            const std::span<const Run> wave(left.begin(), beyond);
            gather(wave);
            expand(wave);
            contract(wave);
            left = left.subspan(wave.size());
        }
    }

private:
    TiledMatrix matrixOf(const ScaledMatrix& matrix, const std::byte* tiles = nullptr) const {
        return {step_.weight(matrix.weight), workers_.kernels, tiles};
    }

    void groupByExpert() {
        const Rows route = step_.input(1);
        const int used = route.width / 2;
        const auto forEachChoice = [&](const auto& visit) {
            for (int token = 0; token < step_.rows(); ++token) {
                for (int i = 0; i < used; ++i) {
                    const int expert = chosenExpert(route[token][i], static_cast<int>(matrices_.size()));
                    if (matrices_[expert].up != nullptr) visit(expert, Choice{token, route[token][used + i]});
                }
            }
        };
        std::vector<int> next(matrices_.size());
        forEachChoice([&](int expert, Choice /*choice*/) { ++next[expert]; });
        int total = 0;
        for (int expert = 0; expert < std::ssize(next); ++expert) {
            const Pieces pieces(std::exchange(next[expert], total), kMaxProductTokens);
            for (int piece = 0; piece < pieces.count; ++piece)
                runs_.push_back({expert, total + pieces.first(piece), pieces.sizeOf(piece)});
            total += pieces.total;
        }
        choices_.resize(total);
        forEachChoice([&](int expert, Choice choice) { choices_[next[expert]++] = choice; });
    }

    static Operand operandOf(const OperandSpace& space, std::span<const Run> wave, const Run& run) {
        return space.at(run.first - wave[0].first, run.count);
    }

    // A lone token is the same operand for every expert, unless a broken route names one of them twice.
    bool isLone() const { return step_.rows() == 1 && runs_.size() == choices_.size(); }

    Operand inputOf(std::span<const Run> wave, const Run& run) const {
        return operandOf(space_.inputs, wave, isLone() ? wave[0] : run);
    }

    void gather(std::span<const Run> wave) const {
        if (isLone()) return inputOf(wave, wave[0]).write(workers_.kernels, 0, 0, step_.input().span(0));
        workers_.forEach(std::ssize(wave), [&](int64_t item, int /*thread*/) {
            const Run& run = wave[item];
            const Operand x = inputOf(wave, run);
            for (int i = 0; i < run.count; ++i)
                x.write(workers_.kernels, i, 0, step_.input().span(choices_[run.first + i].token));
        });
    }

    void expand(std::span<const Run> wave) const {
        const Kernels& kernels = workers_.kernels;
        const int step = std::min(
            kMostRowsPerItem, rowsPerItem(up_.rowBytes(), std::ssize(wave) * up_.bytes(), workers_.threads(), false));
        const int64_t parts = divideUp(up_.rows(), step);
        workers_.forEach(std::ssize(wave) * parts, [&](int64_t item, int thread) {
            const Run& run = wave[item / parts];
            const int firstRow = static_cast<int>(item % parts) * step;
            const int rows = std::min(step, up_.rows() - firstRow);
            const Operand x = inputOf(wave, run);
            const auto project = [&](const std::byte* tiles, const ScaledMatrix& scaled, std::optional<WeightId> bias,
                                     int index) {
                const Rows out = space_.resultsOf(thread, index, rows);
                multiply(matrixOf(scaled, tiles), firstRow, x, out);
                for (int i = 0; scaled.scale && i < run.count; ++i)
                    kernels.scale(out[i], step_.scaleOf(scaled, run.expert), 0, rows, out[i]);
                for (int i = 0; bias && i < run.count; ++i)
                    kernels.add(out[i], step_.biasOf(bias, run.expert) + firstRow, rows, out[i]);
                return out;
            };
            const Rows gate = project(matrices_[run.expert].gate, experts_.gate, experts_.gateBias, 0);
            const Rows up = project(matrices_[run.expert].up, experts_.up, experts_.upBias, 1);
            const Operand hidden = operandOf(space_.hidden, wave, run);
            for (int i = 0; i < run.count; ++i) {
                gluKernel(kernels, experts_.activation)(gate[i], up[i], rows, up[i]);
                hidden.write(kernels, i, firstRow, up.span(i));
            }
        });
    }

    // An item owns some columns of the output and adds the experts in their order, so timing changes no sum. Each term
    // is rounded before it is added, so experts that are computed one by one, as they come from disk, give the same.
    void contract(std::span<const Run> wave) const {
        const Kernels& kernels = workers_.kernels;
        const int step =
            std::min(kMostRowsPerItem, rowsPerItem(down_.rowBytes(), down_.bytes(), workers_.threads(), false));
        const Rows out = step_.output();
        workers_.forEach(divideUp(down_.rows(), step), [&](int64_t item, int thread) {
            const int firstRow = static_cast<int>(item) * step;
            const Rows y = space_.resultsOf(thread, 0, std::min(step, down_.rows() - firstRow));
            for (const Run& run : wave) {
                multiply(matrixOf(experts_.down, matrices_[run.expert].down), firstRow,
                         operandOf(space_.hidden, wave, run), y);
                for (int i = 0; i < run.count; ++i) {
                    const Choice& choice = choices_[run.first + i];
                    const float factor = choice.weight * step_.scaleOf(experts_.down, run.expert);
                    kernels.scale(y[i], factor, 0, y.width, y[i]);
                    if (const float* bias = step_.biasOf(experts_.downBias, run.expert))
                        kernels.addScaled(bias + firstRow, choice.weight, y.width, y[i]);
                    kernels.add(out[choice.token] + firstRow, y[i], y.width, out[choice.token] + firstRow);
                }
            }
        });
    }

    const Workers& workers_;
    const op::Experts& experts_;
    const Step& step_;
    std::vector<HostExpert> matrices_;
    TiledMatrix gate_;  // these three give sizes alone
    TiledMatrix up_;
    TiledMatrix down_;
    Carver carver_;
    Space space_;
    std::vector<Choice> choices_;
    std::vector<Run> runs_;
};

}  // namespace

uint64_t expertsWorkspace(const Kernels& kernels, const Graph& graph, const op::Experts& experts, int threads) {
    const auto matrixOf = [&](const ScaledMatrix& matrix) {
        return TiledMatrix(graph.weights()[matrix.weight].weight, kernels);
    };
    Carver carver;
    const Space space(carver, matrixOf(experts.gate), matrixOf(experts.up), matrixOf(experts.down), threads);
    return carver.used();
}

void runExperts(const Workers& workers, const op::Experts& experts, const Step& step) {
    ExpertsJob(workers, experts, step).run();
}

}  // namespace dray::cpu
