#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

namespace dray::test {

// The folder that `variable` names, or else the place of one of HuggingFaceTB's models in the default Hugging Face
// cache. Tests that need it skip when it is absent.
inline std::optional<std::filesystem::path> cachedModelPath(const char* variable, const std::string& name) {
    namespace fs = std::filesystem;
    if (const char* named = std::getenv(variable); named != nullptr && *named != '\0') return named;
    const char* home = std::getenv("HOME");
    if (home == nullptr) return std::nullopt;
    const fs::path snapshots = fs::path(home) / (".cache/huggingface/hub/models--HuggingFaceTB--" + name) / "snapshots";
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(snapshots, absent)) {
        const fs::path& snapshot = entry.path();
        if (fs::exists(snapshot / "model.safetensors") && fs::exists(snapshot / "tokenizer.json")) return snapshot;
    }
    return std::nullopt;
}

inline auto realModelPath() { return cachedModelPath("DRAY_TEST_MODEL", "SmolLM2-135M-Instruct"); }
inline auto realSeeingModelPath() { return cachedModelPath("DRAY_TEST_SEEING_MODEL", "SmolVLM-256M-Instruct"); }

}  // namespace dray::test
