#pragma once

#include <string_view>

#include "app/library/found_model.h"

// The models that other applications keep. Nothing here writes.
namespace dray::app {

// Those of LM Studio, Jan, GPT4All and llama.cpp's older, flat cache.
std::vector<FoundModel> findOtherApplicationsModels();

// The value of a key at the top level of a YAML document, if it is text on one line. Otherwise empty.
std::string yamlText(std::string_view document, std::string_view key);

// The text of another program's small file. Empty if it cannot be read.
std::string textOrNothing(const std::filesystem::path& file);

}  // namespace dray::app
