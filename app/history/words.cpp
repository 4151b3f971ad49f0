#include "app/history/words.h"

#include <utf8proc.h>

#include <QString>
#include <algorithm>
#include <array>
#include <unordered_set>

namespace dray::app {
namespace {

constexpr size_t kLongestWord = 32;  // the index keeps this much of one
constexpr size_t kMostLookUps = 16;
constexpr size_t kIndexedPrefix = 3;    // as in the schema
constexpr size_t kMostLongLookUps = 3;  // each of which reads all of its matches
constexpr size_t kBytesBefore = 30;
constexpr size_t kBytesAfter = 120;

enum class Letter { None, Spaced, Unspaced };

Letter letterOf(char32_t point) {
    if (point < 0x80) return QChar::isLetterOrNumber(point) ? Letter::Spaced : Letter::None;
    if (QChar::category(point) == QChar::Symbol_Other) return Letter::Unspaced;  // emoji
    if (!QChar::isLetterOrNumber(point) && !QChar::isMark(point)) return Letter::None;
    if (point == U'ー') return Letter::Unspaced;  // it belongs to no one script
    switch (QChar::script(point)) {
        case QChar::Script_Han:
        case QChar::Script_Hiragana:
        case QChar::Script_Katakana:
        case QChar::Script_Bopomofo:
        case QChar::Script_Thai:
        case QChar::Script_Lao:
        case QChar::Script_Khmer:
        case QChar::Script_Myanmar: return Letter::Unspaced;
        default: return Letter::Spaced;
    }
}

// The marks of other scripts, such as Devanagari's vowels, are part of the spelling.
bool isAccent(char32_t point) {
    const QChar::Script script = QChar::script(point);
    return QChar::isMark(point) &&
           (script == QChar::Script_Inherited || script == QChar::Script_Hebrew || script == QChar::Script_Arabic);
}

// For the letters that Unicode does not take apart.
std::u32string_view plainSpelling(const char32_t& point) {
    switch (point) {
        case U'æ': return U"ae";
        case U'œ': return U"oe";
        case U'ø': return U"o";
        case U'ł': return U"l";
        case U'đ': return U"d";
        case U'ħ': return U"h";
        case U'ı': return U"i";
        default: return {&point, 1};
    }
}

struct Folded {
    std::u32string points;
    std::vector<size_t> origins;  // where in the text each comes from, and lastly the text's length

    explicit Folded(std::string_view text) {
        points.reserve(text.size());
        origins.reserve(text.size() + 1);
        const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
        for (size_t at = 0; at < text.size();) {
            utf8proc_int32_t point = bytes[at];
            const auto length = point < 0x80 ? 1 : utf8proc_iterate(bytes + at, std::ssize(text.substr(at)), &point);
            add(length > 0 ? point : ' ');
            while (origins.size() < points.size()) origins.push_back(at);
            at += std::max<utf8proc_ssize_t>(length, 1);
        }
        origins.push_back(text.size());
    }

    void add(utf8proc_int32_t point) {
        if (point < 0x80) return points.push_back(point >= 'A' && point <= 'Z' ? point + ('a' - 'A') : point);
        constexpr int kOptions = UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
        std::array<utf8proc_int32_t, 20> pieces{};
        const auto count = utf8proc_decompose_char(point, pieces.data(), pieces.size(),
                                                   static_cast<utf8proc_option_t>(kOptions), nullptr);
        for (int i = 0; i < std::min(count, std::ssize(pieces)); ++i) {
            const auto piece = static_cast<char32_t>(pieces[i]);
            if ((piece == U'\u3099' || piece == U'\u309A') && !points.empty()) {  // voiced kana are other letters
                const QString kana = QString::fromStdU32String({points.back(), piece});
                points.back() = kana.normalized(QString::NormalizationForm_C).toStdU32String().front();
            } else if (!isAccent(piece)) {
                points += plainSpelling(piece);
            }
        }
    }

    // Its words and runs.
    std::vector<std::u32string_view> terms() const {
        std::vector<std::u32string_view> found;
        for (size_t start = 0, end = 0; start < points.size(); start = end) {
            const Letter letter = letterOf(points[start]);
            while (end < points.size() && letterOf(points[end]) == letter) ++end;
            if (letter != Letter::None) found.push_back(std::u32string_view(points).substr(start, end - start));
        }
        return found;
    }

    size_t find(std::u32string_view term) const {
        size_t at = points.find(term);
        if (letterOf(term[0]) == Letter::Unspaced) return at;
        while (at != std::u32string::npos && at > 0 && letterOf(points[at - 1]) == Letter::Spaced) {
            at = points.find(term, at + 1);
        }
        return at;
    }
};

// A run's last character stands alone, so that each of its characters begins an entry.
void addEntries(std::u32string_view term, std::vector<std::u32string_view>& entries) {
    if (letterOf(term[0]) == Letter::Spaced) return entries.push_back(term.substr(0, kLongestWord));
    for (size_t at = 0; at < term.size(); ++at) entries.push_back(term.substr(at, 2));
}

void appendUtf8(std::string& text, std::u32string_view points) {
    for (const char32_t point : points) {
        std::array<utf8proc_uint8_t, 4> bytes{};
        const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(point), bytes.data());
        text.append(reinterpret_cast<const char*>(bytes.data()), length);
    }
}

size_t characterStart(std::string_view text, size_t at) {
    while (at > 0 && at < text.size() && (text[at] & 0xC0) == 0x80) --at;
    return at;
}

std::string oneLine(std::string_view text) {
    std::string line;
    for (const char c : text) {
        const bool blank = static_cast<unsigned char>(c) <= ' ';
        if (!blank || !line.ends_with(' ')) line += blank ? ' ' : c;
    }
    return line;
}

ChatHit passageAround(std::string_view text, size_t start, size_t end) {
    size_t from = characterStart(text, start - std::min(start, kBytesBefore));
    if (const size_t space = text.find_first_of(" \n", from); from > 0 && space < start) from = space + 1;
    const size_t to = characterStart(text, std::min(end + kBytesAfter, text.size()));
    return {.before = (from > 0 ? "…" : "") + oneLine(text.substr(from, start - from)),
            .match = oneLine(text.substr(start, end - start)),
            .after = oneLine(text.substr(end, std::max(to, end) - end)) + (to < text.size() ? "…" : "")};
}

}  // namespace

std::string indexWords(std::string_view text) {
    const Folded folded(text);
    std::vector<std::u32string_view> entries;
    for (const std::u32string_view term : folded.terms()) addEntries(term, entries);
    std::unordered_set<std::u32string_view> seen(entries.size());
    std::string words;
    for (const std::u32string_view entry : entries) {
        if (!seen.insert(entry).second) continue;
        appendUtf8(words, entry);
        words += ' ';
    }
    return words;
}

SearchTerms::SearchTerms(std::string_view typed) {
    const Folded folded(typed);
    for (const std::u32string_view term : folded.terms()) terms_.emplace_back(term);
}

std::string SearchTerms::expression() const {
    std::vector<std::u32string_view> entries;
    for (const std::u32string& term : terms_) addEntries(term, entries);
    // The longest narrow it most.
    std::ranges::sort(entries, std::greater(), &std::u32string_view::size);
    entries.resize(std::min(entries.size(), kMostLookUps));
    for (size_t at = kMostLongLookUps; at < entries.size(); ++at) entries[at] = entries[at].substr(0, kIndexedPrefix);
    std::string expression;
    for (const std::u32string_view entry : entries) {
        expression += '"';  // an entry has no ASCII but letters and digits
        appendUtf8(expression, entry);
        expression += "\"* ";
    }
    return expression;
}

std::optional<ChatHit> SearchTerms::findIn(std::string_view text) const {
    const Folded folded(text);
    const auto lacks = [&](const std::u32string& term) { return folded.find(term) == std::u32string::npos; };
    if (empty() || std::ranges::any_of(terms_, lacks)) return std::nullopt;

    size_t start = folded.find(terms_[0]);
    size_t end = start + terms_[0].size();
    // Where the terms stand together, as they were typed, the match is all of them.
    const auto terms = terms_.size() > 1 ? folded.terms() : std::vector<std::u32string_view>();
    const auto phrase =
        std::ranges::search(terms, terms_, [](auto word, const auto& term) { return word.starts_with(term); });
    if (!phrase.empty()) {
        start = phrase.front().begin() - folded.points.data();
        end = phrase.back().begin() - folded.points.data() + terms_.back().size();
    }
    while (folded.origins[end] == folded.origins[end - 1]) ++end;  // one character may have become several
    return passageAround(text, folded.origins[start], folded.origins[end]);
}

}  // namespace dray::app
