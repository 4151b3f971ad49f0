#include "inference/platform/shared_library.h"

#include <dlfcn.h>

#include "inference/core/error.h"

namespace dray {

bool canLoadLibrary(const char* name) { return dlopen(name, RTLD_LAZY | RTLD_LOCAL) != nullptr; }

void* loadSymbol(const std::filesystem::path& library, const char* name) {
    void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* symbol = handle != nullptr ? dlsym(handle, name) : nullptr;
    if (symbol == nullptr) fail(Fault::Unsupported, "{} cannot be loaded: {}.", library.filename().string(), dlerror());
    return symbol;
}

}  // namespace dray
