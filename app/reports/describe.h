#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "inference/platform/machine.h"
#include "inference/runtime/generate.h"
#include "inference/runtime/model.h"

// Tables for people, in a terminal or a bug report. Every row ends in a line feed.
namespace dray::app {

std::string describeRow(std::string_view name, std::string_view value);
// Columns as wide as their cells. The first `textColumns` are set left, and the others right.
std::string describeTable(const std::vector<std::vector<std::string>>& rows, size_t textColumns);

const char* nameOf(Gpu::Kind kind);
std::string describeMachine(const Machine& machine);
std::string describeModel(const ModelSummary& summary);
std::string describePlan(const Plan& plan);
std::string describeLoaded(const Model& model);
std::string describeDiskUse(const DiskUse& use);  // empty if there was none
std::string describeGeneration(const Generation& generation);

}  // namespace dray::app
