#pragma once

#include <filesystem>

// Libraries that are opened while the program runs. They stay loaded.
namespace dray {

bool canLoadLibrary(const char* name);
// Throws Fault::Unsupported with the loader's reason.
void* loadSymbol(const std::filesystem::path& library, const char* name);

}  // namespace dray
