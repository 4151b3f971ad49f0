#include "app/documents/encodings.h"

#include <utf8proc.h>

#include <algorithm>
#include <tuple>

#include "app/documents/code_pages.h"
#include "inference/core/error.h"
#include "inference/core/json.h"

namespace dray::app {
namespace {

using namespace std::string_view_literals;

// Logs have colours, backspaces and bells, and DOS ended a file with Ctrl+Z.
bool isForeignControl(char c) {
    return static_cast<unsigned char>(c) < ' ' && (c < '\a' || c > '\r') && c != '\x1B' && c != '\x1A';
}

bool hasFewControls(std::string_view bytes) {
    return std::ranges::count_if(bytes, isForeignControl) <= std::ssize(bytes) / 100;
}

// In a short file, one stray control is more than a few.
bool isUtf8WithAStray(std::string_view bytes) {
    return bytes.size() >= 16 && std::ranges::count_if(bytes, isForeignControl) == 1 && convertFrom("UTF-8", bytes);
}

// Calls back with each character's bytes and code point, which is negative for a byte that is not UTF-8.
template <typename Visit>
void eachCharacter(std::string_view bytes, const Visit& visit) {
    while (!bytes.empty()) {
        utf8proc_int32_t point = -1;
        const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(bytes.data()), std::ssize(bytes), &point);
        const std::string_view character = bytes.substr(0, std::max<utf8proc_ssize_t>(length, 1));
        visit(character, length > 0 ? point : -1);
        bytes.remove_prefix(character.size());
    }
}

// A file that two programs wrote to has strays from Windows-1252 among its UTF-8.
std::string withStraysMended(std::string_view bytes) {
    std::string text;
    text.reserve(bytes.size());
    eachCharacter(bytes, [&](std::string_view character, int point) {
        point < 0 ? text.append(fromWestern(character)) : text.append(character);
    });
    return text;
}

bool isMostlyUtf8(std::string_view bytes) {
    size_t sound = 0;
    size_t strays = 0;
    eachCharacter(bytes, [&](std::string_view, int point) {
        sound += point >= 0x80 ? 1 : 0;
        strays += point < 0 ? 1 : 0;
    });
    return sound >= 2 * strays;
}

// Without a mark, the right reading is the one with spaces and line ends in it.
std::optional<std::string> fromUnmarkedWide(std::string_view bytes) {
    std::optional<std::string> best;
    std::tuple<size_t, size_t> bestScore;
    for (const char* encoding : {"UTF-32LE", "UTF-32BE", "UTF-16LE", "UTF-16BE"}) {
        std::optional<std::string> text = convertFrom(encoding, bytes);
        if (!text || !hasFewControls(*text)) continue;
        size_t all = 0;
        size_t odd = 0;
        size_t blanks = 0;
        size_t alphabetic = 0;
        eachCharacter(*text, [&](std::string_view, int point) {
            const utf8proc_category_t category = utf8proc_category(point);
            ++all;
            odd += category == UTF8PROC_CATEGORY_CN || category == UTF8PROC_CATEGORY_CO ? 1 : 0;
            blanks += point == ' ' || point == '\n' || point == '\r' ? 1 : 0;
            alphabetic += point < 0x700 ? 1 : 0;
        });
        const std::tuple score(blanks, alphabetic);
        if (odd > all / 50 || (blanks == 0 && alphabetic < all) || score <= bestScore) continue;
        best = std::move(text);
        bestScore = score;
    }
    return best;
}

std::optional<std::string> fromMarked(std::string_view bytes) {
    if (bytes.starts_with("\xFF\xFE\0\0"sv)) return convertFrom("UTF-32LE", bytes.substr(4));
    if (bytes.starts_with("\0\0\xFE\xFF"sv)) return convertFrom("UTF-32BE", bytes.substr(4));
    const std::string text = decodeText(std::string(bytes));
    const bool marked = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") || bytes.starts_with("\uFEFF");
    return marked ? std::optional(withStraysMended(text)) : std::nullopt;
}

}  // namespace

std::string toUtf8(std::string_view bytes, const std::string& name) {
    std::optional<std::string> text = fromMarked(bytes);
    const bool narrow = hasFewControls(bytes) || isUtf8WithAStray(bytes);
    if (!text && !narrow) text = fromUnmarkedWide(bytes);
    if (text ? !hasFewControls(*text) : !narrow) fail(Fault::Unsupported, "{} is not text.", name);

    if (!text && bytes.find("\x1B$B") != std::string_view::npos) text = convertFrom("ISO-2022-JP", bytes);
    if (!text) text = isMostlyUtf8(bytes) ? withStraysMended(bytes) : fromCodePage(bytes);
    if (!text) fail(Fault::Unsupported, "{} is in an encoding that Dray cannot tell. Save it as UTF-8.", name);
    return std::move(*text);
}

}  // namespace dray::app
