#include <chrono>
#include <nlohmann/json.hpp>
#include <random>

#include "app/cli/commands.h"
#include "app/cli/loading.h"
#include "app/cli/terminal.h"
#include "app/reports/describe.h"
#include "inference/core/units.h"
#include "inference/platform/machine.h"
#include "inference/platform/thread_pool.h"
#include "inference/runtime/sequence.h"

namespace dray::cli {
namespace {

class Bench {
public:
    Bench(const std::shared_ptr<const Model>& model, const Arguments& arguments)
        : sequence_(model), arguments_(arguments), anyToken_(0, model->vocabularySize() - 1) {
        if (arguments.bench.depth > 0) feed(arguments.bench.depth, arguments.bench.depth);
        sequence_.keepCheckpoint();
    }

    // The mean speed over the repeats, of `count` tokens fed `step` at a time, after one step to warm up.
    double tokensPerSecond(std::string_view test, int count, int step) {
        if (count == 0) return 0;
        const auto& [prompt, generate, depth, repeats] = arguments_.bench;
        double sum = 0;
        for (int run = 0; run <= repeats; ++run) {
            showStatus(run == 0 ? fmt::format("{}: warming up", test)
                                : fmt::format("{}: run {} of {}", test, run, repeats));
            const int64_t earlier = ThreadPool::barriers();
            const double speed = feed(run == 0 ? step : count, step);
            const int64_t barriers = (ThreadPool::barriers() - earlier) * step / count;
            sequence_.rewind(depth);
            if (run == 0) continue;
            sum += speed;
            if (arguments_.verbose)
                printMessage(fmt::format("{} run {}: {:.2f} tokens/s, {} barriers a step", test, run, speed, barriers));
        }
        return sum / repeats;
    }

private:
    double feed(int count, int step) {
        std::vector<Token> tokens(count);
        for (Token& token : tokens) token = anyToken_(random_);
        const auto start = std::chrono::steady_clock::now();
        for (int at = 0; at < count; at += step) sequence_.append(std::span(tokens).subspan(at, step));
        return count / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }

    Sequence sequence_;
    const Arguments& arguments_;
    std::mt19937 random_{std::random_device()()};
    std::uniform_int_distribution<Token> anyToken_;
};

}  // namespace

void benchCommand(const Arguments& arguments) {
    const auto& [prompt, generate, depth, repeats] = arguments.bench;
    const std::shared_ptr<const Model> model = loadModel(arguments, depth + std::max({prompt, generate, 1}));
    Bench bench(model, arguments);
    const double promptSpeed = bench.tokensPerSecond("prompt", prompt, prompt);
    const double generationSpeed = bench.tokensPerSecond("generation", generate, 1);

    if (arguments.json) {
        return printJson({{"prompt_per_second", promptSpeed},
                          {"generated_per_second", generationSpeed},
                          {"load_seconds", model->loadSeconds()},
                          {"peak_ram_bytes", peakResidentBytes()}});
    }
    const auto row = [](std::string_view test, double speed, int count) {
        return count == 0 ? "" : app::describeRow(test, fmt::format("{:.2f} tokens/s over {} tokens", speed, count));
    };
    printResult(row("prompt", promptSpeed, prompt) + row("generation", generationSpeed, generate) +
                app::describeRow("loaded in", fmt::format("{:.2f} s", model->loadSeconds())) +
                app::describeRow("peak ram", describeBytes(peakResidentBytes())));
}

}  // namespace dray::cli
