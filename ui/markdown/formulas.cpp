#include "ui/markdown/formulas.h"

#include <md4c.h>

#include <QRegularExpression>
#include <algorithm>
#include <map>
#include <vector>

namespace dray::markdown {
namespace {

// A token is a number between two of these, which Unicode sets aside for such use.
constexpr char16_t kTokenMark = 0xFDD0;
constexpr std::string_view kTokenBytes = "\xEF\xB7\x90";

bool isSpace(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }
bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isCapital(char c) { return c >= 'A' && c <= 'Z'; }
bool isLetter(char c) { return isCapital(c) || (c >= 'a' && c <= 'z'); }

// Has a sign of TeX, or only letters that stand alone, as in "f(x)".
bool looksLikeTex(std::string_view text) {
    if (text.find_first_of("\\^_=") != std::string_view::npos) return true;
    const auto isWord = [](char a, char b) { return (isLetter(a) && isLetter(b)) || (a & 0x80) != 0; };
    return std::any_of(text.begin(), text.end(), isLetter) &&
           std::adjacent_find(text.begin(), text.end(), isWord) == text.end();
}

// The stretches of `source` that are code, in order.
std::vector<std::string_view> codeIn(std::string_view source, unsigned md4cFlags) {
    struct Found {
        std::string_view source;
        std::vector<std::string_view> code;
    } found{source};
    MD_PARSER parser{.flags = md4cFlags};
    parser.enter_block = parser.leave_block = [](MD_BLOCKTYPE, void*, void*) { return 0; };
    parser.enter_span = parser.leave_span = [](MD_SPANTYPE, void*, void*) { return 0; };
    parser.text = [](MD_TEXTTYPE type, const MD_CHAR* text, MD_SIZE size, void* self) {
        auto& [whole, code] = *static_cast<Found*>(self);
        const bool inSource = std::less_equal()(whole.data(), text) && std::less()(text, whole.data() + whole.size());
        if (type == MD_TEXT_CODE && inSource) code.emplace_back(text, size);
        return 0;
    };
    md_parse(source.data(), static_cast<MD_SIZE>(source.size()), &parser, &found);
    return found.code;
}

// Tells whether a formula starts at a place. Asked from left to right, it takes linear time in all.
class Finder {
public:
    struct Match {
        size_t end = 0;  // zero for none
        int style = Span::Plain;
    };

    explicit Finder(std::string_view source) : source_(source) {}

    Match matchAt(size_t start) {
        constexpr int kDisplayed = Span::Math | Span::Displayed;
        const std::string_view text = source_.substr(start);
        if (text.starts_with("$$")) return {at(start + 2) == '$' ? 0 : endOf(start + 2, "$$"), kDisplayed};
        if (text.starts_with('$')) return {endOfDollars(start), Span::Math};
        if (text.starts_with("\\(")) return {endOf(start + 2, "\\)"), Span::Math};
        if (text.starts_with("\\[")) return {endOfBrackets(start), kDisplayed};
        if (text.starts_with("\\begin{")) return {endOfEnvironment(start), kDisplayed};
        return {};
    }

private:
    char at(size_t place) const { return place < source_.size() ? source_[place] : '\n'; }

    // No formula reaches into code or over a blank line.
    bool barredAt(size_t place) const {
        if (source_[place] == '\n') return at(source_.find_first_not_of(" \t\r>", place + 1)) == '\n';
        return source_[place] == '`' || source_.substr(place).starts_with("~~~");
    }

    size_t afterEscape(size_t place) const {
        return place + (source_[place] == '\\' && (at(place + 1) == '\\' || at(place + 1) == '$') ? 2 : 1);
    }

    size_t endOf(size_t from, const std::string& closer, std::string_view nested = {}) {
        size_t& hopeless = hopelessBefore_[closer];
        if (from < hopeless) return 0;
        int depth = 0;
        size_t place = from;
        for (; place < source_.size() && !barredAt(place); place = afterEscape(place)) {
            const std::string_view text = source_.substr(place);
            if (!nested.empty() && text.starts_with(nested)) ++depth;
            if (!text.starts_with(closer) || depth-- > 0) continue;
            if (std::all_of(&source_[from], &source_[place], isSpace)) break;
            return place + closer.size();
        }
        hopeless = place;
        return 0;
    }

    // A price has no dollar after it that hugs the text before, or else a digit follows that, as in "$3-$5".
    size_t endOfDollars(size_t start) const {
        if (start > 0 && (isLetter(at(start - 1)) || isDigit(at(start - 1)))) return 0;
        size_t place = start + 1;
        while (at(place) != '$' && at(place) != '\n' && !barredAt(place)) place = afterEscape(place);
        const char next = at(place + 1);
        if (at(place) != '$' || isDigit(next) || isCapital(next) || next == '{') return 0;
        const std::string_view tex = source_.substr(start + 1, place - start - 1);
        if (isSpace(tex.front()) != isSpace(tex.back())) return 0;
        return !isSpace(tex.front()) || looksLikeTex(tex) ? place + 1 : 0;
    }

    // Markdown escapes plain brackets in the same way, as in "\[1\]".
    size_t endOfBrackets(size_t start) {
        const size_t end = endOf(start + 2, "\\]");
        if (end == 0 || isSpace(at(start + 2)) || looksLikeTex(source_.substr(start + 2, end - start - 4))) return end;
        return 0;
    }

    size_t endOfEnvironment(size_t start) {
        static const QRegularExpression kOpener(
            R"(^\\begin\{(?:equation|align(?:at)?|aligned(?:at)?|gather(?:ed)?|multline|eqnarray|split|[dr]?cases|)"
            R"(array|(?:[pbBvV]|small)?matrix)\*?\})");
        const auto match = kOpener.match(QString::fromLatin1(QByteArrayView(source_.substr(start, 24))));
        if (!match.hasMatch()) return 0;
        const std::string_view opener = source_.substr(start, match.capturedLength());
        return endOf(start + opener.size(), "\\end" + std::string(opener.substr(opener.find('{'))), opener);
    }

    std::string_view source_;
    std::map<std::string, size_t> hopelessBefore_;  // for each closing delimiter
};

// Where to look next, if no formula starts at `place`.
size_t skip(std::string_view source, size_t place) {
    const std::string_view text = source.substr(place);
    if (text.starts_with("://")) return source.find_first_of(" \t\r\n)>\xEF", place);
    if (text.starts_with('$')) return source.find_first_not_of('$', place);
    return place + (text.starts_with("\\\\") || text.starts_with("\\$") ? 2 : 1);
}

// Later lines lose the indentation and the quotes' marks that belong to the first line's place in the document.
QString withoutMargins(std::string_view before, std::string_view formula) {
    QString text = QString::fromUtf8(QByteArrayView(formula));
    if (!text.contains('\n')) return text;
    static const QRegularExpression kMargin(R"(\r?\n[ \t>]*)");
    static const QRegularExpression kIndentation(R"(\r?\n[ \t]*)");
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    const bool quoted = line.substr(0, line.find_first_not_of(" \t>-*+.0123456789")).find('>') != std::string::npos;
    return text.replace(quoted ? kMargin : kIndentation, "\n");
}

}  // namespace

Formulas::Formulas(std::string_view source, unsigned md4cFlags) {
    const bool possible = source.find('$') != std::string_view::npos || source.find('\\') != std::string_view::npos;
    const std::vector<std::string_view> code = possible ? codeIn(source, md4cFlags) : std::vector<std::string_view>();
    auto nextCode = code.begin();
    Finder finder(source);
    size_t copied = 0;
    for (size_t place = 0; place < source.size();) {
        const char* here = &source[place];
        if (*here != '$' && *here != '\\' && *here != ':' && *here != kTokenBytes[0]) {
            ++place;
            continue;
        }
        while (nextCode != code.end() && nextCode->data() + nextCode->size() <= here) ++nextCode;
        const bool inCode = nextCode != code.end() && nextCode->data() <= here;
        Finder::Match match = inCode ? Finder::Match() : finder.matchAt(place);
        // The source's own marks are lifted too, so that none is taken for a token.
        if (source.substr(place).starts_with(kTokenBytes)) match = {place + kTokenBytes.size()};
        if (match.end == 0) {
            place = inCode ? place + 1 : skip(source, place);
            continue;
        }
        rest_.append(source.substr(copied, place - copied)).append(kTokenBytes);
        rest_.append(std::to_string(lifted_.size())).append(kTokenBytes);
        lifted_.append({withoutMargins(source.substr(0, place), source.substr(place, match.end - place)), match.style});
        place = copied = match.end;
    }
    rest_ += source.substr(copied);
}

Spans Formulas::expand(const QString& piece) const {
    if (lifted_.isEmpty()) return {{piece}};
    Spans spans;
    bool isToken = false;
    for (const QString& part : piece.split(QChar(kTokenMark))) {
        if (!part.isEmpty()) spans.append(isToken ? lifted_.value(part.toInt()) : Span{part});
        isToken = !isToken;
    }
    return spans;
}

QString texOf(const QString& source) {
    if (source.startsWith("\\begin")) return source;
    const qsizetype delimiter = source.startsWith('$') && !source.startsWith("$$") ? 1 : 2;
    return source.mid(delimiter, source.size() - 2 * delimiter);
}

}  // namespace dray::markdown
