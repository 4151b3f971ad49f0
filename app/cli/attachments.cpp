#include "app/cli/attachments.h"

#include <fstream>

#include "app/documents/document.h"
#include "app/pictures/decode.h"

namespace dray::cli {
namespace {

std::string openingOf(const std::string& path, size_t most) {
    std::ifstream file(path, std::ios::binary);
    std::string bytes;
    for (char byte = 0; bytes.size() < most && file.get(byte);) bytes += byte;
    return bytes;
}

}  // namespace

Attachments readAttachments(const std::vector<std::string>& paths) {
    Attachments attachments;
    std::vector<std::string> pictures;
    for (const std::string& path : paths) {
        std::error_code ignored;
        if (std::filesystem::is_regular_file(path, ignored) &&
            app::looksLikePicture(QByteArray::fromStdString(openingOf(path, 64)))) {
            pictures.push_back(path);
            continue;
        }
        const bool pipe = std::filesystem::is_fifo(path, ignored);
        const std::string bytes = pipe ? openingOf(path, app::kMaxDocumentBytes + 1) : app::readDocumentFile(path);
        attachments.documents +=
            app::withDocument(std::filesystem::path(path).filename().string(), app::readDocument(bytes, path));
    }
    attachments.pictures = checkPictures(pictures);
    return attachments;
}

}  // namespace dray::cli
