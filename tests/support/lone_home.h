#pragma once

#include <QByteArray>
#include <filesystem>

namespace dray::test {

// Hides the settings and the models of whoever runs the tests, from this process and its children.
inline void useLoneHome(const std::filesystem::path& home) {
    for (const char* name : {"XDG_DATA_HOME", "XDG_CACHE_HOME", "LLAMA_CACHE"}) qunsetenv(name);
    qputenv("HOME", home.c_str());
    qputenv("DRAY_HOME", (home / "dray").c_str());
    qputenv("OLLAMA_MODELS", (home / ".ollama/models").c_str());
}

}  // namespace dray::test
