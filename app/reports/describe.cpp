#include "app/reports/describe.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "inference/core/units.h"

namespace dray::app {
namespace {

std::string describeCount(uint64_t count) {
    const auto value = static_cast<double>(count);
    if (value >= 1e9) return fmt::format("{:.2f} billion", value / 1e9);
    return value >= 1e6 ? fmt::format("{:.1f} million", value / 1e6) : std::to_string(count);
}

std::string describeRates(const Rates& rates) {
    if (!rates.measured) return "";
    std::string text =
        fmt::format("reads {:.1f} GB/s, multiplies {:.1f} G/s", rates.bytesPerSecond / 1e9, rates.macsPerSecond / 1e9);
    if (rates.linkBytesPerSecond > 0) text += fmt::format(", uploads {:.1f} GB/s", rates.linkBytesPerSecond / 1e9);
    return describeRow("", text);
}

std::string describeGpu(const Gpu& gpu) {
    std::string text = describeRow(gpu.id, fmt::format("{}, {}, {}, {} free", gpu.name, nameOf(gpu.kind),
                                                       describeBytes(gpu.totalBytes), describeBytes(gpu.freeBytes)));
    if (!gpu.uuid.empty()) text += describeRow("", "driver " + gpu.driver) + describeRow("", "uuid " + gpu.uuid);
    if (!gpu.kernels.empty()) text += describeRow("", gpu.kernels + " kernels");
    if (gpu.kind == Gpu::Kind::Software) text += describeRow("", "used only when it is chosen");
    if (!gpu.problem.empty()) text += describeRow("", "cannot be used: " + gpu.problem);
    if (!gpu.caveat.empty()) text += describeRow("", gpu.caveat);
    return text + describeRates(gpu.rates);
}

std::string describeExperts(const Plan& plan) {
    if (plan.expertLayers == 0 || plan.gpus.empty()) return "";
    return describeRow("experts", fmt::format("{:.0f}% on GPUs{}", 100 * plan.expertsOnGpus,
                                              plan.cachesExperts ? ", with those that are used most" : ""));
}

std::string describePlaces(const Plan& plan) {
    std::vector<std::vector<std::string>> rows{{"device", "name", "layers", "takes", "may take", "has"}};
    for (const GpuPlan& gpu : plan.gpus) {
        rows.push_back({gpu.id, gpu.name + (gpu.sharesRam ? " (in RAM)" : ""), std::to_string(gpu.layers),
                        describeBytes(gpu.bytes), describeBytes(gpu.budget), describeBytes(gpu.totalBytes)});
    }
    rows.push_back({"cpu", "RAM", std::to_string(plan.layers - plan.gpuLayers), describeBytes(plan.ramBytes),
                    describeBytes(plan.ramBudget), describeBytes(plan.totalRam)});
    if (plan.diskBytes > 0) rows.push_back({"disk", "", "", describeBytes(plan.diskBytes)});
    return describeTable(rows, 2);
}

}  // namespace

std::string describeRow(std::string_view name, std::string_view value) {
    return fmt::format("{:<14}{}\n", name, value);
}

std::string describeTable(const std::vector<std::vector<std::string>>& rows, size_t textColumns) {
    std::vector<size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    std::string text;
    for (const auto& row : rows) {
        for (size_t i = 0; i < row.size(); ++i) {
            const std::string padding(widths[i] - row[i].size(), ' ');
            text += (i == 0 ? "" : "   ") + (i < textColumns ? row[i] + padding : padding + row[i]);
        }
        text += '\n';
    }
    return text;
}

const char* nameOf(Gpu::Kind kind) {
    if (kind == Gpu::Kind::Discrete) return "discrete";
    return kind == Gpu::Kind::Integrated ? "integrated" : "software";
}

std::string describeMachine(const Machine& machine) {
    std::string text = describeRow("dray", DRAY_VERSION) +
                       describeRow("cpu", fmt::format("{}, {} cores, {} kernels", machine.cpuName, machine.cores,
                                                      nameOf(machine.instructionSet))) +
                       describeRates(machine.cpuRates) +
                       describeRow("ram", fmt::format("{}, {} available", describeBytes(machine.totalRam),
                                                      describeBytes(machine.availableRam)));
    for (const Gpu& gpu : machine.gpus) text += describeGpu(gpu);
    if (!machine.cudaObstacle.empty()) text += describeRow("cuda", "unavailable: " + machine.cudaObstacle);
    return text;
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
    std::string fits = plan.fits ? "yes" : "no";
    if (!plan.obstacle.empty()) fits += ". " + plan.obstacle;
    std::string text = describeRow("fits", fits) +
                       describeRow("devices", fmt::to_string(fmt::join(plan.devices, ", "))) +
                       describeRow("context", fmt::format("{} tokens, read {} at a time", plan.context, plan.span)) +
                       describeRow("weights", describeBytes(plan.weightBytes)) +
                       describeRow("kv cache", fmt::format("{} ({})", describeBytes(plan.cacheBytes),
                                                           plan.cacheType == CacheType::F16 ? "f16" : "q8_0")) +
                       describeRow("scratch", describeBytes(plan.scratchBytes)) + describeExperts(plan) +
                       describeRow("threads", std::to_string(plan.threads)) +
                       describeRow("estimate", fmt::format("{:.1f} tokens/s", plan.generatedPerSecond));
    for (const std::string& note : plan.notes) text += describeRow("note", note);
    return text + '\n' + describePlaces(plan);
}

std::string describeLoaded(const Model& model) {
    return describeModel(model.summary()) + describeRow("loaded in", fmt::format("{:.2f} s", model.loadSeconds())) +
           describePlan(model.plan());
}

std::string describeDiskUse(const DiskUse& use) {
    if (use == DiskUse()) return {};
    const std::string hits = fmt::format("; {:.0f}% of experts were in RAM", 100 * use.hitRate());
    return describeRow("disk", fmt::format("{} read at {}/s, {:.1f} s waited{}", describeBytes(use.bytesRead),
                                           describeBytes(static_cast<uint64_t>(use.bytesPerSecond())),
                                           use.secondsWaited, use.hits + use.misses > 0 ? hits : ""));
}

std::string describeGeneration(const Generation& generation) {
    return describeRow("prompt", fmt::format("{} tokens, {} reused, {:.1f} tokens/s", generation.promptTokens,
                                             generation.reusedTokens, generation.promptPerSecond())) +
           describeRow("reply", fmt::format("{} tokens, {:.1f} tokens/s", generation.tokens.size(),
                                            generation.generatedPerSecond())) +
           describeDiskUse(generation.disk) + describeRow("peak ram", describeBytes(peakResidentBytes()));
}

}  // namespace dray::app
