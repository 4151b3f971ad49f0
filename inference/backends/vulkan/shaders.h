#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace dray::vulkan {

// SPIR-V that was compiled when Dray was built.
struct Shader {
    std::string_view name;
    std::span<const uint32_t> code;
    bool cooperative = false;
};

// All that shaders/CMakeLists.txt lists and this build could compile.
std::span<const Shader> shaders();

inline const Shader* findShader(std::string_view name) {
    for (const Shader& shader : shaders()) {
        if (shader.name == name) return &shader;
    }
    return nullptr;
}

}  // namespace dray::vulkan
