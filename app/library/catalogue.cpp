#include "app/library/catalogue.h"

#include <nlohmann/json.hpp>
#include <utility>

namespace dray::app {
namespace {

constexpr std::string_view kCatalogue =
#include "catalogue.inc"
    ;

// The file lists them smallest first, and marks every one that may be recommended.
std::vector<CatalogueModel> readCatalogue(bool firstRun) {
    std::vector<CatalogueModel> models;
    for (const nlohmann::json& entry : nlohmann::json::parse(kCatalogue)) {
        if (firstRun && !entry.value("firstRun", true)) continue;
        models.push_back({.name = entry.at("name"),
                          .title = entry.at("title"),
                          .description = entry.at("description"),
                          .bytes = entry.value("megabytes", uint64_t{0}) * 1'000'000,
                          .trial = entry.value("trial", false),
                          .recommended = firstRun && entry.value("recommended", false),
                          .vision = entry.value("vision", false)});
    }
    return models;
}

}  // namespace

std::vector<CatalogueModel> wholeCatalogue() { return readCatalogue(false); }

std::vector<CatalogueModel> catalogueFor(uint64_t totalRam) {
    std::vector<CatalogueModel> models = readCatalogue(true);
    std::erase_if(models,
                  [&](const CatalogueModel& model) { return !model.trial && model.bytes > weightBudget(totalRam); });
    CatalogueModel* best = &models.front();
    for (CatalogueModel& model : models) {
        if (std::exchange(model.recommended, false)) best = &model;
    }
    best->recommended = true;
    // A newcomer gets a short list: the trial, the quickest, and the largest few that fit.
    constexpr ptrdiff_t kSmallest = 2;
    constexpr ptrdiff_t kLargest = 3;
    if (std::ssize(models) > kSmallest + kLargest) models.erase(models.begin() + kSmallest, models.end() - kLargest);
    return models;
}

CatalogueModel trialModel() { return catalogueFor(0).front(); }

}  // namespace dray::app
