#include <algorithm>
#include <initializer_list>

#include "app/pictures/codec.h"
#include "app/pictures/containers.h"

namespace dray::app::pictures {
namespace {

using namespace std::string_view_literals;

constexpr Kind kRaw{.description = "a camera's RAW file"};

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
}

// Its brands come four bytes each, the main one first.
Kind kindOfMediaFile(std::string_view bytes) {
    const std::string_view brands = slice(bytes.substr(0, bigEndian(bytes.substr(0, 4))), 8, 256);
    bool picture = false;
    for (size_t at = 0; at < brands.size(); at += 4) {
        const std::string_view brand = brands.substr(at, 4);
        if (brand == "crx ") return kRaw;
        if (isOneOf(brand, {"avif", "avis"})) return {"avif", &kHeif};
        picture = picture || isOneOf(brand, {"heic", "heix", "heim", "heis", "hevc", "hevx", "mif1", "msf1"});
    }
    return picture ? Kind{"heic", &kHeif} : Kind{.description = "a video or a sound"};
}

// Most RAW formats are TIFF files whose first picture is a small preview.
bool isRawTiff(std::string_view bytes) {
    constexpr int kSubfileType = 254;
    constexpr int kSubdirectories = 330;
    constexpr int kDngVersion = 50706;
    return slice(bytes, 8, 3) == "CR\2" || tiffTag(bytes, kDngVersion) ||
           (tiffTag(bytes, kSubfileType) == 1U && tiffTag(bytes, kSubdirectories));
}

// Two letters alone would take a text about BMWs for a picture.
bool isBmp(std::string_view bytes) {
    const uint32_t headerBytes = littleEndian(slice(bytes, 14, 4));
    return bytes.starts_with("BM") && headerBytes >= 12 && headerBytes <= 124 && bytes.size() >= 18;
}

Kind kindOfText(std::string_view bytes) {
    const QByteArray start = QByteArrayView(bytes.substr(0, 1024)).toByteArray().toLower();
    if (start.contains("<html") || start.contains("<!doctype html")) return {.description = "a web page"};
    if (start.contains("<svg")) return {.description = "an SVG drawing"};
    if (start.startsWith("version https://git-lfs")) return {.description = "a Git LFS placeholder"};
    return {};
}

}  // namespace

Kind kindOf(std::string_view bytes) {
    const std::string_view magic = bytes.substr(0, 4);
    if (bytes.starts_with("\xFF\xD8\xFF")) return {"jpeg", &kJpeg};
    if (magic == "\x89PNG") return {"png", &kPng};
    if (magic == "RIFF" && slice(bytes, 8, 4) == "WEBP") return {"webp", &kQtFormats};
    if (isOneOf(bytes.substr(0, 6), {"GIF87a", "GIF89a"})) return {"gif", &kQtFormats};
    if (isBmp(bytes)) return {"bmp", &kQtFormats};
    if (isOneOf(magic, {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv})) {
        return isRawTiff(bytes) ? kRaw : Kind{"tiff", &kQtFormats};
    }
    if (slice(bytes, 4, 4) == "ftyp") return kindOfMediaFile(bytes);
    if (isOneOf(magic, {"IIRO", "IIRS", "IIU\0"sv}) || bytes.starts_with("FUJIFILMCCD-RAW")) return kRaw;
    if (magic == "%PDF") return {.description = "a PDF document"};
    if (magic == "8BPS") return {.description = "a Photoshop document"};
    if (bytes.starts_with("\xFF\x0A") || slice(bytes, 4, 4) == "JXL ") return {.description = "a JPEG XL picture"};
    return kindOfText(bytes);
}

}  // namespace dray::app::pictures
