#include "app/documents/document.h"

#include <array>
#include <cstring>

#include "app/documents/encodings.h"
#include "app/documents/pdf.h"
#include "app/settings/folders.h"
#include "inference/core/error.h"
#include "inference/core/units.h"
#include "inference/platform/file.h"

namespace dray::app {
namespace {

constexpr size_t kOpeningBytes = 4096;

struct Foreign {
    std::string_view magic;
    const char* verdict;
};

constexpr const char* kOffice = "an office document. Export it as PDF, plain text or CSV";
constexpr const char* kArchive = "an archive. Unpack it, and attach the files";
constexpr const char* kPicture = "a picture, not a document";
constexpr std::array kForeignKinds = {Foreign{"\xD0\xCF\x11\xE0", kOffice},
                                      Foreign{"{\\rtf1", kOffice},
                                      Foreign{"PK\3\4", kArchive},
                                      Foreign{"\x1F\x8B", kArchive},
                                      Foreign{"7z\xBC\xAF", kArchive},
                                      Foreign{"Rar!\x1A", kArchive},
                                      Foreign{"\3757zXZ", kArchive},
                                      Foreign{"\x28\xB5\x2F\xFD", kArchive},
                                      Foreign{"\x89PNG", kPicture},
                                      Foreign{"\xFF\xD8\xFF", kPicture},
                                      Foreign{"\177ELF", "a program, not a document"}};

bool hasExtension(const std::string& name, std::initializer_list<const char*> extensions) {
    const std::string own = std::filesystem::path(name).extension();
    return std::ranges::any_of(extensions, [&](const char* other) { return strcasecmp(own.c_str(), other) == 0; });
}

void refuseForeign(std::string_view opening, const std::string& name) {
    for (const auto& [magic, verdict] : kForeignKinds) {
        if (!opening.starts_with(magic)) continue;
        const bool office = verdict == kArchive && hasExtension(name, {".docx", ".xlsx", ".pptx", ".odt", ".ods",
                                                                       ".odp", ".pages", ".numbers", ".key", ".epub"});
        fail(Fault::Unsupported, "{} is {}.", name, office ? kOffice : verdict);
    }
}

// Readers allow something before the signature, but source code may mention it too.
size_t startOfPdf(std::string_view opening, const std::string& name) {
    const size_t at = opening.substr(0, 1024).find("%PDF-");
    return at == 0 || hasExtension(name, {".pdf"}) ? at : std::string_view::npos;
}

void refuseUnread(std::string_view opening, uint64_t size, const std::string& name) {
    refuseForeign(opening, name);
    if (size <= (startOfPdf(opening, name) == std::string_view::npos ? kMaxDocumentTextBytes : kMaxDocumentBytes))
        return;
    fail(Fault::Unsupported, "{} is too long. Dray reads text files of up to {}, and PDFs of up to {}.", name,
         describeBytes(kMaxDocumentTextBytes), describeBytes(kMaxDocumentBytes));
}

std::string tidied(std::string_view text) {
    if (text.ends_with('\x1A')) text.remove_suffix(1);
    std::string result;
    result.reserve(text.size());
    bool afterReturn = false;
    for (const char c : text) {
        if (c != '\0' && (c != '\n' || !afterReturn)) result += c == '\r' ? '\n' : c;
        afterReturn = c == '\r';
    }
    return result;
}

}  // namespace

std::string readDocument(std::string_view bytes, const std::string& name) {
    refuseUnread(bytes, bytes.size(), name);
    const size_t pdf = startOfPdf(bytes, name);
    std::string text = tidied(pdf == std::string_view::npos ? toUtf8(bytes, name) : readPdf(bytes.substr(pdf), name));
    if (text.find_first_not_of(" \t\n") == std::string::npos) fail(Fault::BadFile, "{} is empty.", name);
    return text;
}

std::string readDocumentFile(const std::filesystem::path& path) {
    std::error_code ignored;
    const std::filesystem::file_type type = std::filesystem::status(path, ignored).type();
    if (type == std::filesystem::file_type::not_found) fail(Fault::BadRequest, "{} does not exist.", path.string());
    if (type == std::filesystem::file_type::directory)
        fail(Fault::BadRequest, "{} is a folder. Attach the files in it.", path.string());
    if (isHistoryFile(path)) fail(Fault::BadRequest, "{} is a history. Attach an export of it.", path.string());
    try {
        const File file(path);
        refuseUnread(file.readText(0, kOpeningBytes), file.size(), path);
        return file.readText(0, file.size());
    } catch (const Error& error) {
        // Fault::Io would tell callers that something of Dray's own has failed.
        throw Error(error.fault() == Fault::Io ? Fault::BadFile : error.fault(), error.what());
    }
}

}  // namespace dray::app
