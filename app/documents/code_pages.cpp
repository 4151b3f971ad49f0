#include "app/documents/code_pages.h"

#include <iconv.h>
#include <uchardet.h>

#include <QRegularExpression>
#include <algorithm>
#include <array>
#include <bitset>
#include <cerrno>
#include <map>
#include <memory>

namespace dray::app {
namespace {

constexpr const char* kWestern = "WINDOWS-1252";
constexpr size_t kSampleBytes = size_t{64} << 10;

bool isHigh(char c) { return static_cast<unsigned char>(c) >= 0x80; }

// Files that go by a standard's name are mostly in Windows' extension of it.
std::string widened(const std::string& name) {
    static const std::map<std::string, std::string> kWider = {
        {"ISO-8859-1", kWestern}, {"LATIN-1", kWestern}, {"ISO-8859-9", "WINDOWS-1254"},
        {"SHIFT_JIS", "CP932"},   {"GB2312", "GB18030"}, {"GBK", "GB18030"},
        {"EUC-KR", "UHC"},        {"TIS-620", "CP874"},  {"ISO-8859-11", "CP874"},
        {"EUC-JP", "EUC-JP-MS"}};
    const auto found = kWider.find(name);
    return found == kWider.end() ? name : found->second;
}

// As Python, Ruby, Emacs, XML and HTML have it near the top.
std::string declaredEncoding(std::string_view bytes) {
    static const QRegularExpression kDeclaration(
        R"((?:^#.*coding|-\*-.*coding|<\?xml.*encoding|<meta[^>]*charset)\s*[:=]\s*[\x22']?([\w-]+))",
        QRegularExpression::CaseInsensitiveOption | QRegularExpression::MultilineOption);
    const QString name = kDeclaration.match(QString::fromLatin1(bytes.substr(0, 1024))).captured(1).toUpper();
    // What claims to be Unicode, and came here, is not.
    return name.startsWith("UTF") || name.startsWith("UCS") ? "" : widened(name.toStdString());
}

// The lines that have something to tell. In source code, the rest would drown them.
std::string telltaleLines(std::string_view bytes) {
    std::string sample;
    while (!bytes.empty() && sample.size() < kSampleBytes) {
        const std::string_view line = bytes.substr(0, bytes.find_first_of("\r\n"));
        if (std::ranges::any_of(line, isHigh)) sample.append(line).push_back('\n');
        bytes.remove_prefix(std::min(bytes.size(), line.size() + 1));
    }
    return sample;
}

// With only a few kinds of accented letters to go by, a detector does worse than the commonest code page.
bool tellsLittle(std::string_view sample) {
    constexpr std::string_view kPunctuation =
        "\x80\x85\x91\x92\x93\x94\x95\x96\x97\x99\xA0\xA7\xA9\xAB\xAE\xB0\xB7\xBB";
    std::bitset<256> seen;
    for (const char c : sample) seen[static_cast<unsigned char>(c)] = isHigh(c);
    for (const char c : kPunctuation) seen[static_cast<unsigned char>(c)] = false;
    return seen.count() < 4;
}

// Accented letters stand among plain ones, whereas other scripts make runs.
bool looksLatin(std::string_view sample) {
    size_t high = 0;
    size_t inRuns = 0;
    for (size_t at = 0; at < sample.size(); ++at) {
        high += isHigh(sample[at]) ? 1 : 0;
        inRuns += at >= 2 && std::ranges::all_of(sample.substr(at - 2, 3), isHigh) ? 1 : 0;
    }
    return inRuns * 4 < high;
}

std::string guessedEncoding(std::string_view sample) {
    const std::unique_ptr<uchardet, void (*)(uchardet_t)> detector(uchardet_new(), uchardet_delete);
    // It has no opinion on a handful of Chinese or Korean characters, unless they are repeated.
    for (size_t given = 0; given < 256; given += sample.size()) {
        const std::string_view opening = sample.substr(0, kSampleBytes);
        uchardet_handle_data(detector.get(), opening.data(), opening.size());
    }
    uchardet_data_end(detector.get());
    const std::string name = uchardet_get_charset(detector.get());
    // It often takes Western text for these, which are rare.
    return name == "MAC-CENTRALEUROPE" || name == "ISO-8859-15" || name == "ISO-8859-3" ? kWestern : widened(name);
}

}  // namespace

std::optional<std::string> convertFrom(const std::string& encoding, std::string_view bytes) {
    if (encoding.empty()) return std::nullopt;  // to iconv, that is the locale's
    iconv_t opened = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<intptr_t>(opened) == -1) return std::nullopt;
    const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
    std::string text;
    char* from = const_cast<char*>(bytes.data());
    size_t left = bytes.size();
    // The last round has no input, and gives up a letter that was held in case an accent followed.
    for (bool last = false; !last;) {
        last = left == 0;
        std::array<char, 4096> buffer{};
        char* to = buffer.data();
        size_t room = buffer.size();
        const size_t result = iconv(converter.get(), last ? nullptr : &from, &left, &to, &room);
        if (result == static_cast<size_t>(-1) && errno != E2BIG) return std::nullopt;
        text.append(buffer.data(), to);
    }
    return text;
}

std::string fromWestern(std::string_view bytes) {
    static const std::array<std::string, 256> kLetters = [] {
        std::array<std::string, 256> letters;
        for (size_t byte = 0; byte < letters.size(); ++byte) {
            letters[byte] = convertFrom(kWestern, std::string(1, static_cast<char>(byte))).value_or("\uFFFD");
        }
        return letters;
    }();
    std::string text;
    for (const char c : bytes) text += kLetters[static_cast<unsigned char>(c)];
    return text;
}

std::optional<std::string> fromCodePage(std::string_view bytes) {
    if (auto text = convertFrom(declaredEncoding(bytes), bytes)) return text;
    const std::string sample = telltaleLines(bytes);
    if (tellsLittle(sample)) return fromWestern(bytes);
    const std::string guess = guessedEncoding(sample);
    if (auto text = guess == kWestern ? std::nullopt : convertFrom(guess, bytes)) return text;
    return looksLatin(sample) ? std::optional(fromWestern(bytes)) : std::nullopt;
}

}  // namespace dray::app
