#include "app/pictures/containers.h"

#include <algorithm>
#include <array>
#include <climits>

namespace dray::app::pictures {
namespace {

// ImageMagick and exiv2 keep EXIF in a text chunk, in hexadecimal, after two lines that give its name and length.
Turn turnOfPngText(std::string_view chunk, bool compressed) {
    constexpr size_t kMostChunkBytes = size_t{1} << 17;
    const std::string_view keyword = chunk.substr(0, chunk.find('\0'));
    if (keyword != "Raw profile type exif" && keyword != "Raw profile type APP1") return {};
    QByteArray text =
        QByteArrayView(slice(chunk, keyword.size() + (compressed ? 2 : 1), kMostChunkBytes)).toByteArray();
    if (compressed) text = qUncompress(QByteArray("\0\1\0\0", 4) + text);  // Qt wants a guess at the length first
    const qsizetype length = text.indexOf('\n', 1) + 1;
    return turnOfExif(viewOf(QByteArray::fromHex(text.mid(text.indexOf('\n', length) + 1))));
}

int sideOf(std::string_view bytes) { return static_cast<int>(std::min<uint32_t>(bigEndian(bytes), INT_MAX)); }

}  // namespace

std::string_view slice(std::string_view bytes, size_t at, size_t count) {
    return bytes.substr(std::min(at, bytes.size()), count);
}

uint32_t bigEndian(std::string_view bytes) {
    uint32_t value = 0;
    for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
}

uint32_t littleEndian(std::string_view bytes) { return bigEndian(std::string(bytes.rbegin(), bytes.rend())); }

std::optional<uint32_t> tiffTag(std::string_view tiff, uint32_t tag) {
    constexpr size_t kEntryBytes = 12;
    constexpr uint32_t kShort = 3;
    const auto number = [&](size_t at, size_t count) {
        return (tiff.starts_with("II") ? littleEndian : bigEndian)(slice(tiff, at, count));
    };
    if (number(2, 2) != 42) return std::nullopt;
    size_t at = size_t{number(4, 4)} + 2;
    for (uint32_t left = number(at - 2, 2); left > 0 && at + kEntryBytes <= tiff.size(); --left, at += kEntryBytes) {
        if (number(at, 2) == tag) return number(at + 8, number(at + 2, 2) == kShort ? 2 : 4);
    }
    return std::nullopt;
}

Turn turnOfExif(std::string_view exif) {
    constexpr int kOrientation = 274;
    static constexpr std::array kTurns = {QImageIOHandler::TransformationNone,
                                          QImageIOHandler::TransformationMirror,
                                          QImageIOHandler::TransformationRotate180,
                                          QImageIOHandler::TransformationFlip,
                                          QImageIOHandler::TransformationFlipAndRotate90,
                                          QImageIOHandler::TransformationRotate90,
                                          QImageIOHandler::TransformationMirrorAndRotate90,
                                          QImageIOHandler::TransformationRotate270};
    while (exif.starts_with("Exif")) exif = slice(exif, 6);
    const uint32_t index = tiffTag(exif, kOrientation).value_or(1) - 1;
    return index < kTurns.size() ? kTurns[index] : Turn();
}

Stored inspectPngChunks(std::string_view bytes) {
    if (bytes.size() < 24) failCutShort();
    if (slice(bytes, 12, 4) != "IHDR") failDamaged("its header is missing");
    Stored stored{.size = {sideOf(slice(bytes, 16, 4)), sideOf(slice(bytes, 20, 4))}};
    std::optional<Turn> ofExif;
    for (size_t at = 8; at + 8 <= bytes.size();) {
        const size_t length = bigEndian(slice(bytes, at, 4));
        const std::string_view type = slice(bytes, at + 4, 4);
        const std::string_view body = slice(bytes, at + 8, length);
        if (type == "IEND") break;
        if (type == "IDAT" && body.size() < length) failCutShort();
        if (type == "eXIf") ofExif = turnOfExif(body);
        if (!stored.turn && (type == "tEXt" || type == "zTXt")) stored.turn = turnOfPngText(body, type == "zTXt");
        at += length + 12;
    }
    stored.turn = ofExif.value_or(stored.turn);
    return stored;
}

Turn turnOfWebp(std::string_view bytes) {
    const size_t end = size_t{littleEndian(slice(bytes, 4, 4))} + 8;
    if (end > bytes.size()) failCutShort();
    for (size_t at = 12; at + 8 <= end;) {
        const size_t length = littleEndian(slice(bytes, at + 4, 4));
        if (slice(bytes, at, 4) == "EXIF") return turnOfExif(slice(bytes, at + 8, length));
        at += 8 + length + length % 2;
    }
    return {};
}

}  // namespace dray::app::pictures
