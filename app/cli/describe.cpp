#include "app/cli/describe.h"

#include <fmt/ranges.h>

#include "inference/core/units.h"
#include "inference/platform/machine.h"

namespace dray::cli {
namespace {

std::string describeCount(uint64_t count) {
    const auto value = static_cast<double>(count);
    if (value >= 1e9) return fmt::format("{:.2f} billion", value / 1e9);
    return value >= 1e6 ? fmt::format("{:.1f} million", value / 1e6) : std::to_string(count);
}

}  // namespace

std::string describeRow(std::string_view name, std::string_view value) {
    return fmt::format("{:<14}{}\n", name, value);
}

std::string describeMachine() {
    const Machine machine = probeMachine();
    return describeRow("dray", DRAY_VERSION) +
           describeRow("cpu", fmt::format("{}, {} cores, {} kernels", machine.cpuName, machine.cores,
                                          nameOf(machine.instructionSet))) +
           describeRow("ram", fmt::format("{}, {} available", describeBytes(machine.totalRam),
                                          describeBytes(machine.availableRam)));
}

std::string describeModel(const ModelSummary& summary) {
    std::string text = describeRow("name", summary.name) + describeRow("architecture", summary.architecture) +
                       describeRow("parameters", describeCount(summary.parameters)) +
                       describeRow("quantisation", summary.quantisation) +
                       describeRow("size", describeBytes(summary.bytes)) +
                       describeRow("tensors", std::to_string(summary.tensors)) +
                       describeRow("shards", std::to_string(summary.shards)) +
                       describeRow("trained for", fmt::format("{} tokens", summary.context)) +
                       describeRow("vision", summary.vision ? "yes" : "no");
    if (!summary.unsupported.empty()) text += describeRow("cannot run", summary.unsupported);
    return text;
}

std::string describePlan(const Plan& plan) {
    return describeRow("fits", plan.fits ? "yes" : "no. " + plan.obstacle) +
           describeRow("devices", fmt::to_string(fmt::join(plan.devices, ", "))) +
           describeRow("threads", std::to_string(plan.threads)) +
           describeRow("context", fmt::format("{} tokens, read {} at a time", plan.context, plan.span)) +
           describeRow("weights", describeBytes(plan.weightBytes)) +
           describeRow("kv cache", fmt::format("{} ({})", describeBytes(plan.cacheBytes),
                                               plan.cacheType == CacheType::F16 ? "f16" : "q8_0")) +
           describeRow("scratch", describeBytes(plan.scratchBytes)) +
           describeRow("ram in all", fmt::format("{} of a budget of {}", describeBytes(plan.ramBytes),
                                                 describeBytes(plan.ramBudget))) +
           describeRow("estimate", fmt::format("{:.1f} tokens/s", plan.generatedPerSecond));
}

std::string describeLoaded(const Model& model) {
    return describeModel(model.summary()) + describePlan(model.plan()) +
           describeRow("loaded in", fmt::format("{:.2f} s", model.loadSeconds()));
}

std::string describeGeneration(const Generation& generation) {
    return describeRow("prompt", fmt::format("{} tokens, {} reused, {:.1f} tokens/s", generation.promptTokens,
                                             generation.reusedTokens, generation.promptPerSecond())) +
           describeRow("reply", fmt::format("{} tokens, {:.1f} tokens/s", generation.tokens.size(),
                                            generation.generatedPerSecond())) +
           describeRow("peak ram", describeBytes(peakResidentBytes()));
}

}  // namespace dray::cli
