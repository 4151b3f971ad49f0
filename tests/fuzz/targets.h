#pragma once

#include <filesystem>
#include <string_view>

#include "inference/core/error.h"

// Each target takes any bytes. It may throw Error; any other exception, and any broken promise, is a fault.
namespace dray::fuzz {

void gguf(std::string_view input);
void safetensors(std::string_view input);
void model(std::string_view input);
void tokenizer(std::string_view input);
void jinja(std::string_view input);
void reply(std::string_view input);
void schema(std::string_view input);
void imports(std::string_view input);
void outsideText(std::string_view input);

// These remove what they return from the input's front. A part ends at a zero byte.
size_t takeChoice(std::string_view& input, size_t choices);
std::string_view takePart(std::string_view& input);

// An empty folder, which is the same one every time.
std::filesystem::path scratchFolder();
std::filesystem::path writeFile(const std::filesystem::path& path, std::string_view bytes);

void require(bool holds, const char* promise);

// So that one step's refusal does not keep the input from the next.
template <typename Step>
bool accepts(const Step& step) {
    try {
        step();
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace dray::fuzz
