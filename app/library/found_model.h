#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "app/library/local_models.h"

namespace dray::app {

// Files that belong together by their names, before a header has been read: perhaps a model, perhaps a projector.
struct FoundModel {
    LocalModel model;                          // `path` is the first shard that is there, or the checkpoint's folder
    std::vector<std::filesystem::path> files;  // all that bear on what it is
    std::filesystem::path root;                // its projector may lie in any folder from its own up to this
    bool checkpoint = false;
    bool helper = false;     // by its name
    bool requested = false;  // added by itself, and not as part of a folder
};

// The shard sets and checkpoints down to `depth` levels below `folder`, named by their paths.
std::vector<FoundModel> findUnder(const std::filesystem::path& folder, int depth);

// The same for a folder; for a file, the one that it is part of, even if the file is missing.
std::vector<FoundModel> findAt(const std::filesystem::path& path);

// The path that stands for a GGUF file's whole set. Empty for any other file.
std::filesystem::path ggufSetOf(const std::filesystem::path& file);
// Its name without the extension and the shard's number.
std::string stemOf(const std::filesystem::path& file);
// Whether it is named as a projector, a draft or the like.
bool isHelperName(const std::filesystem::path& file);

}  // namespace dray::app
