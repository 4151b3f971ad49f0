// libFuzzer's entry. DRAY_FUZZ_TARGET names the target, and DRAY_FUZZ_SCRATCH a folder that it may empty.

#include <cstdlib>
#include <fstream>
#include <map>

#include "tests/fuzz/targets.h"

namespace dray::fuzz {
namespace {

const char* setting(const char* name) {
    const char* value = std::getenv(name);
    require(value != nullptr, "The environment is as run.py sets it");
    return value;
}

}  // namespace

size_t takeChoice(std::string_view& input, size_t choices) {
    if (input.empty()) return 0;
    const auto byte = static_cast<unsigned char>(input.front());
    input.remove_prefix(1);
    return byte % choices;
}

std::string_view takePart(std::string_view& input) {
    const std::string_view part = input.substr(0, input.find('\0'));
    input.remove_prefix(std::min(input.size(), part.size() + 1));
    return part;
}

std::filesystem::path scratchFolder() {
    auto folder = std::filesystem::path(setting("DRAY_FUZZ_SCRATCH")) / "case";
    std::filesystem::remove_all(folder);
    std::filesystem::create_directories(folder);
    return folder;
}

std::filesystem::path writeFile(const std::filesystem::path& path, std::string_view bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

void require(bool holds, const char* promise) {
    if (holds) return;
    fmt::print(stderr, "Not so: {}.\n", promise);
    std::abort();
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static const auto target =
        std::map<std::string, void (*)(std::string_view)>{
            {"gguf", gguf},
            {"safetensors", safetensors},
            {"model", model},
            {"tokenizer", tokenizer},
            {"jinja", jinja},
            {"reply", reply},
            {"schema", schema},
            {"imports", imports},
            {"outside_text", outsideText},
        }
            .at(setting("DRAY_FUZZ_TARGET"));
    accepts([&] { target({reinterpret_cast<const char*>(data), size}); });
    return 0;
}

}  // namespace dray::fuzz
