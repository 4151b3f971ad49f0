#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What publishers' habits of naming tell about a file. A stem is a path without its extension and shard numbers.
namespace dray::hub {

struct ShardName {
    std::string_view stem;
    uint64_t number = 1;
    uint64_t count = 1;
};

// Reads "stem-00001-of-00003". Any other name is a set of one.
ShardName readShardName(std::string_view name);

// The stem of "stem.gguf.part1of2" or "stem.gguf-split-a".
std::optional<std::string_view> stemOfRawPart(std::string_view path);

// The last word that names a quantisation, in upper case; empty if there is none.
std::string labelOf(std::string_view stem);

// The letters and digits of the model's name, without the label and a projector's marks. Empty for "mmproj-model-f16".
std::string familyOf(std::string_view stem);

// Whether `word`, in upper case, stands whole in `text`.
bool hasWord(std::string_view text, std::string_view word);

enum class Role {
    Model,
    Projector,
    Helper,    // a draft, an adapter, an importance matrix or a vocabulary
    Doubtful,  // named like a helper, as some whole models are
};
Role roleOf(std::string_view stem);

}  // namespace dray::hub
