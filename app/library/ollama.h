#pragma once

#include <optional>
#include <string_view>

#include "app/library/found_model.h"

namespace dray::app {

constexpr std::string_view kOllama = "Ollama";
// Before the name that Ollama gives a model, it makes a name for Dray: ollama:llama3.2:latest.
constexpr std::string_view kOllamaPrefix = "ollama:";

// One for each manifest with a GGUF layer, so a model with two tags comes twice.
std::vector<FoundModel> findOllamaModels();

// As in Ollama, case does not matter, and the tag is "latest" if there is none.
std::optional<FoundModel> findOllamaModel(std::string_view name);

// The names of a manifest's files in blobs/. Each is empty if it has no such layer.
struct OllamaLayers {
    std::string model;
    std::string projector;
    std::string adapter;
};
OllamaLayers readOllamaManifest(const std::string& text);

}  // namespace dray::app
