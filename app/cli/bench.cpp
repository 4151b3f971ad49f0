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

struct Measurement {
    int tokens = 0;
    double perSecond = 0;
    DiskUse disk;

    std::string rows(std::string_view test) const {
        if (tokens == 0) return {};
        return app::describeRow(test, fmt::format("{:.2f} tokens/s over {} tokens", perSecond, tokens)) +
               app::describeDiskUse(disk);
    }
};

Json jsonOf(const DiskUse& use) {
    return {{"bytes_read", use.bytesRead},
            {"bytes_missed", use.bytesMissed},
            {"bytes_per_second", use.bytesPerSecond()},
            {"seconds_waited", use.secondsWaited},
            {"hit_rate", use.hitRate()}};
}

class Bench {
public:
    Bench(const std::shared_ptr<const Model>& model, const Arguments& arguments)
        : sequence_(model), arguments_(arguments), anyToken_(0, model->vocabularySize() - 1) {
        if (arguments.bench.depth > 0) feed(arguments.bench.depth, arguments.bench.depth);
        sequence_.keepCheckpoint();
    }

    // Over the repeats, of `count` tokens fed `step` at a time, after one step to warm up. A prompt from disk needs
    // none, and would read much of the model.
    Measurement measure(std::string_view test, int count, int step) {
        if (count == 0) return {};
        const auto& [prompt, generate, depth, repeats] = arguments_.bench;
        const Model& model = sequence_.model();
        if (step == 1 || model.plan().diskBytes == 0) {
            showStatus(fmt::format("{}: warming up", test));
            feed(step, step);
            sequence_.rewind(depth);
        }
        const DiskUse before = model.diskUse();
        double sum = 0;
        for (int run = 1; run <= repeats; ++run) {
            showStatus(fmt::format("{}: run {} of {}", test, run, repeats));
            const int64_t earlier = ThreadPool::barriers();
            const double speed = feed(count, step);
            const int64_t barriers = (ThreadPool::barriers() - earlier) * step / count;
            sequence_.rewind(depth);
            sum += speed;
            if (arguments_.verbose)
                printMessage(fmt::format("{} run {}: {:.2f} tokens/s, {} barriers a step", test, run, speed, barriers));
        }
        return {count, sum / repeats, model.diskUse().since(before)};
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
    const Measurement reading = bench.measure("prompt", prompt, prompt);
    const Measurement writing = bench.measure("generation", generate, 1);

    if (arguments.json) {
        return printJson({{"prompt_per_second", reading.perSecond},
                          {"generated_per_second", writing.perSecond},
                          {"load_seconds", model->loadSeconds()},
                          {"peak_ram_bytes", peakResidentBytes()},
                          {"prompt_disk", jsonOf(reading.disk)},
                          {"generation_disk", jsonOf(writing.disk)}});
    }
    printResult(reading.rows("prompt") + writing.rows("generation") +
                app::describeRow("loaded in", fmt::format("{:.2f} s", model->loadSeconds())) +
                app::describeRow("peak ram", describeBytes(peakResidentBytes())));
}

}  // namespace dray::cli
