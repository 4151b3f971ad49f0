#include "ui/models/dial_scale.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "inference/core/units.h"
#include "ui/models/wording.h"

namespace dray::ui {
namespace {

using app::kAutomatic;
using app::Knob;

constexpr int64_t kSmallestContext = 512;
constexpr int64_t kUsualContext = 32768;
constexpr int64_t kLargestDefaultContext = 262144;
constexpr int64_t kTokensPerPage = 550;

// From `first` to `last`, both included.
template <typename Next>
std::vector<int64_t> ladder(int64_t first, int64_t last, Next next) {
    std::vector<int64_t> steps;
    for (int64_t step = first; step < last; step = next(step)) steps.push_back(step);
    steps.push_back(last);
    return steps;
}

int64_t nextWhole(int64_t step) { return step + 1; }

}  // namespace

DialScales::DialScales(const app::Forecast& forecast, app::ModelSettings settings, bool forModel)
    : forecast_(forecast),
      settings_(std::move(settings)),
      forModel_(forModel),
      machine_(forecast.machine.value_or(Machine())),
      plan_(forecast.plan.value_or(Plan())),
      planned_(forModel && forecast.plan && forecast.refusal.empty()) {}

DialScale DialScales::of(Knob knob) const {
    const int64_t value = settings_[knob];
    switch (knob) {
        case Knob::GpuLayers: return gpuLayers(value);
        case Knob::CpuExperts: return cpuExperts(value);
        case Knob::Context: return context(value);
        case Knob::CacheType: return cacheType(value);
        case Knob::Threads: return threads(value);
        case Knob::MemoryLimit: return memoryLimit(value);
    }
    return {};
}

bool DialScales::usesGpus() const {
    if (settings_.devices) return !settings_.cpuOnly();
    return std::ranges::any_of(machine_.gpus, [](const Gpu& gpu) { return gpu.kind != Gpu::Kind::Software; });
}

DialScale DialScales::gpuLayers(int64_t value) const {
    DialScale scale{.title = tr("GPU offload"), .shown = usesGpus()};
    scale.value = value == 1 ? tr("1 layer") : tr("%1 layers").arg(value);
    if (value == kAllLayers) scale.value = tr("All layers");
    if (!forModel_) {
        scale.steps = {kAutomatic, kAllLayers};
        scale.labels = QStringList{tr("Automatic"), tr("All layers")};
        scale.hint = value == kAutomatic ? tr("As much as fits, with room left for the desktop.")
                                         : tr("A model that is too large for the GPUs will not load.");
        return scale;
    }
    scale.steps = ladder(0, plan_.layers, nextWhole);
    scale.steps.back() = kAllLayers;
    scale.automatic = plan_.gpuLayers == plan_.layers ? kAllLayers : plan_.gpuLayers;
    if (!planned_) return scale;
    const QString layers = plan_.gpuLayers == plan_.layers
                               ? tr("All %1 layers").arg(plan_.layers)
                               : tr("%1 of %2 layers").arg(plan_.gpuLayers).arg(plan_.layers);
    const long experts = std::lround(100 * plan_.expertsOnGpus);
    if (plan_.gpuLayers == 0) {
        scale.hint = tr("The CPU runs all %1 layers.").arg(plan_.layers);
    } else if (plan_.expertLayers == 0) {
        scale.hint = tr("%1 on the GPU.").arg(layers);
    } else {
        scale.hint =
            (plan_.cachesExperts ? tr("%1, and the %2% of experts used most.") : tr("%1, and %2% of the experts."))
                .arg(layers)
                .arg(experts);
    }
    return scale;
}

DialScale DialScales::cpuExperts(int64_t value) const {
    DialScale scale{.title = tr("Experts"),
                    .steps = {kAutomatic, 0, kAllLayers},
                    .labels = {tr("Automatic"), tr("On GPU"), tr("In memory")},
                    .value = tr("%1 layers' in memory").arg(value),
                    .hint = tr("They fill what room the GPU has left."),
                    .shown = usesGpus() && (!forModel_ || plan_.expertLayers > 0)};
    if (value == 0) scale.hint = tr("Fastest, if they fit beside their layers.");
    if (value > 0) scale.hint = tr("Leaves the GPU to what every token reads.");
    return scale;
}

DialScale DialScales::context(int64_t value) const {
    const int64_t trained =
        forModel_ && forecast_.summary.context > 0 ? forecast_.summary.context : kLargestDefaultContext;
    const auto next = [](int64_t step) { return step + static_cast<int64_t>(std::bit_floor<uint64_t>(step)) / 2; };
    DialScale scale{.title = tr("Context size"),
                    .steps = ladder(kSmallestContext, trained, next),
                    .automatic = planned_ ? plan_.context : kUsualContext,
                    .value = tr("%L1 tokens").arg(forModel_ ? std::min(value, trained) : value)};
    const int64_t pages = divideUp(planned_ ? plan_.context : value, kTokensPerPage);
    const QString length = pages == 1 ? tr("about 1 page") : tr("about %L1 pages").arg(pages);
    if (planned_) {
        scale.hint = tr("%1 tokens, %2. Takes %3.")
                         .arg(Wording::tokens(plan_.context), length, Wording::bytes(plan_.cacheBytes));
    } else if (!forModel_) {
        scale.hint = value == kAutomatic ? tr("Up to 32k tokens, where that costs little.")
                                         : tr("Holds %1, or less if a model was trained for less.").arg(length);
    }
    return scale;
}

DialScale DialScales::cacheType(int64_t value) const {
    return {.title = tr("Cache type"),
            .steps = {kAutomatic, static_cast<int64_t>(CacheType::Q8)},
            .labels = {tr("16-bit"), tr("8-bit")},
            .hint = value == kAutomatic ? tr("The context is stored at its best precision.")
                                        : tr("The context takes half the memory, a little less exactly.")};
}

DialScale DialScales::threads(int64_t value) const {
    return {.title = tr("Threads"),
            .steps = ladder(1, machine_.cores, nextWhole),
            .automatic = planned_ ? plan_.threads : machine_.cores,
            .value = QString::number(value),
            .hint = machine_.cores == 1 ? tr("The CPU has 1 core.") : tr("The CPU has %1 cores.").arg(machine_.cores)};
}

DialScale DialScales::memoryLimit(int64_t value) const {
    const auto total = static_cast<int64_t>(machine_.totalRam);
    const auto unit = static_cast<int64_t>(std::max(256 * kMiB, std::bit_floor(machine_.totalRam) / 32));
    const bool known = forecast_.plan && (forModel_ || value == kAutomatic);
    return {.title = tr("Memory limit"),
            .steps = ladder(unit, std::max(unit, total / unit * unit), [unit](int64_t step) { return step + unit; }),
            .automatic = known ? static_cast<int64_t>(plan_.ramBudget) : total,
            .value = Wording::bytes(value),
            .hint = value == kAutomatic ? tr("What is free, with room left for the desktop.")
                                        : tr("The computer has %1.").arg(Wording::bytes(total))};
}

}  // namespace dray::ui
