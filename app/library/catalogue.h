#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "inference/core/units.h"
#include "inference/platform/machine.h"

namespace dray::app {

struct CatalogueModel {
    std::string name;  // its Hub name, for resolveModel
    std::string title;
    std::string description;
    uint64_t bytes = 0;        // to download; 0 if that is not known
    bool trial = false;        // tiny: for trying Dray out
    bool recommended = false;  // the best of those offered for this machine
    bool vision = false;
};

// The most that a model's weights should take of this much RAM, leaving room for its context and the desktop.
constexpr uint64_t weightBudget(uint64_t totalRam) {
    return std::max(totalRam / 5 * 2, totalRam - std::min(totalRam, 16 * kGiB));
}

// The same with its cards' memory, for SearchQuery::mostBytes.
inline uint64_t weightBudget(const Machine& machine) {
    uint64_t bytes = weightBudget(machine.totalRam);
    for (const Gpu& gpu : machine.gpus) {
        if (gpu.kind == Gpu::Kind::Discrete && gpu.problem.empty()) bytes += gpu.totalBytes / 5 * 4;
    }
    return bytes;
}

// For Discover: from small to the giants, whatever the machine.
std::vector<CatalogueModel> wholeCatalogue();

// The models to offer on a machine with this much RAM, smallest first. The trial model is always among them.
std::vector<CatalogueModel> catalogueFor(uint64_t totalRam);

CatalogueModel trialModel();

}  // namespace dray::app
