#pragma once

#include "app/cli/pictures.h"

namespace dray::cli {

struct Attachments {
    std::vector<PictureFile> pictures;
    std::string documents;  // framed, to go ahead of a message
};

// Each is a picture or a document, by its content. A pipe will do, as in --attach <(git diff).
Attachments readAttachments(const std::vector<std::string>& paths);

}  // namespace dray::cli
