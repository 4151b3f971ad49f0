#include "ui/markdown/markdown.h"

#include <md4c.h>

#include <QHash>
#include <QRegularExpression>
#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "ui/markdown/formulas.h"
#include "ui/markdown/loose_tables.h"

namespace dray::markdown {
namespace {

constexpr unsigned kMaxLinkBytes = 2048;

// Numeric references, and the names that models write. Any other is shown as it stands.
QString decodeEntity(const QString& entity) {
    static const QHash<QString, QString> kNamed = {
        {"&amp;", "&"},   {"&lt;", "<"},    {"&gt;", ">"},     {"&quot;", "\""}, {"&apos;", "'"}, {"&nbsp;", "\u00a0"},
        {"&ndash;", "–"}, {"&mdash;", "—"}, {"&hellip;", "…"}, {"&times;", "×"}, {"&copy;", "©"}, {"&deg;", "°"},
        {"&larr;", "←"},  {"&rarr;", "→"},  {"&le;", "≤"},     {"&ge;", "≥"},    {"&euro;", "€"}, {"&pound;", "£"}};
    if (!entity.startsWith("&#")) return kNamed.value(entity, entity);
    const bool hex = entity[2].toLower() == 'x';
    const char32_t code = entity.mid(hex ? 3 : 2).chopped(1).toUInt(nullptr, hex ? 16 : 10);
    if (code == 0 || code > QChar::LastValidCodePoint || QChar::isSurrogate(code)) return {QChar::ReplacementCharacter};
    return QString::fromUcs4(&code, 1);
}

QString textOf(const MD_ATTRIBUTE& attribute, const Formulas& formulas) {
    QString text;
    for (int i = 0; attribute.size > 0 && attribute.substr_offsets[i] < attribute.size; ++i) {
        const MD_OFFSET start = attribute.substr_offsets[i];
        const QString piece = QString::fromUtf8(attribute.text + start, attribute.substr_offsets[i + 1] - start);
        text += attribute.substr_types[i] == MD_TEXT_ENTITY ? decodeEntity(piece) : plainText(formulas.expand(piece));
    }
    return text;
}

QString safeLink(const MD_ATTRIBUTE& destination, const Formulas& formulas) {
    if (destination.size > kMaxLinkBytes) return {};
    QString link = textOf(destination, formulas);
    for (const char* scheme : {"https://", "http://", "mailto:"}) {
        if (link.startsWith(scheme, Qt::CaseInsensitive)) return link;
    }
    return {};
}

Span::Style styleOf(MD_SPANTYPE type) {
    switch (type) {
        case MD_SPAN_STRONG: return Span::Bold;
        case MD_SPAN_EM: return Span::Italic;
        case MD_SPAN_DEL: return Span::Struck;
        case MD_SPAN_CODE: return Span::Code;
        default: return Span::Plain;
    }
}

Qt::Alignment alignmentOf(MD_ALIGN align) {
    if (align == MD_ALIGN_CENTER) return Qt::AlignHCenter;
    return align == MD_ALIGN_RIGHT ? Qt::AlignRight : Qt::AlignLeft;
}

// Widths go in coarse steps, so that a table that is being written seldom shifts.
void shareWidths(QList<Block>::iterator first, QList<Block>::iterator last) {
    double widths[kMaxColumns] = {};
    for (auto row = first; row != last; ++row) {
        for (qsizetype i = 0; i < row->cells.size(); ++i) {
            const qsizetype length = plainText(row->cells[i].spans).size();
            widths[i] = std::max(widths[i], length <= 8 ? 2.0 : length <= 20 ? 3.0 : length <= 48 ? 5.0 : 8.0);
        }
    }
    const double total = std::accumulate(std::begin(widths), std::end(widths), 0.0);
    for (auto row = first; row != last; ++row) {
        for (qsizetype i = 0; i < row->cells.size(); ++i) row->cells[i].share = widths[i] / total;
    }
}

// The last `width` columns of `before`, which ends in a line's indentation, with their tabs.
QString indentationOf(std::string_view before, size_t width) {
    const std::string_view line = before.substr(before.find_last_of("\r\n") + 1);
    std::vector<size_t> columns{0};
    for (const char c : line) columns.push_back(c == '\t' ? columns.back() / 4 * 4 + 4 : columns.back() + 1);
    const size_t start = columns.back() - std::min(width, columns.back());
    const auto first = std::lower_bound(columns.begin(), columns.end(), start);
    const std::string_view kept = line.substr(first - columns.begin());
    if (kept.find_first_not_of(" \t") != std::string_view::npos) return {static_cast<qsizetype>(width), ' '};
    return QString(static_cast<qsizetype>(*first - start), ' ') + QString::fromUtf8(QByteArrayView(kept));
}

// Turns md4c's events into blocks.
class Builder {
public:
    Builder(std::string_view source, const Formulas& formulas) : source_(source), formulas_(formulas) {}

    QList<Block> blocks;

    void enterBlock(MD_BLOCKTYPE type, const void* detail) {
        switch (type) {
            case MD_BLOCK_QUOTE: ++quoteDepth_; break;
            case MD_BLOCK_UL: enterList(-1); break;
            case MD_BLOCK_OL: enterList(static_cast<const MD_BLOCK_OL_DETAIL*>(detail)->start); break;
            case MD_BLOCK_LI: enterItem(*static_cast<const MD_BLOCK_LI_DETAIL*>(detail)); break;
            case MD_BLOCK_HR: begin(Block::Kind::Rule); break;
            case MD_BLOCK_P: begin(Block::Kind::Paragraph); break;
            case MD_BLOCK_H:
                begin(Block::Kind::Heading).level =
                    static_cast<int>(static_cast<const MD_BLOCK_H_DETAIL*>(detail)->level);
                break;
            case MD_BLOCK_CODE:
                begin(Block::Kind::Code).language =
                    textOf(static_cast<const MD_BLOCK_CODE_DETAIL*>(detail)->lang, formulas_);
                break;
            case MD_BLOCK_TABLE: tableStart_ = blocks.size(); break;
            case MD_BLOCK_TR:
                begin(blocks.size() == tableStart_ ? Block::Kind::TableHead : Block::Kind::TableRow);
                break;
            case MD_BLOCK_TH:
            case MD_BLOCK_TD: enterCell(static_cast<const MD_BLOCK_TD_DETAIL*>(detail)->align); break;
            default: break;
        }
    }

    void leaveBlock(MD_BLOCKTYPE type) {
        switch (type) {
            case MD_BLOCK_QUOTE: --quoteDepth_; break;
            case MD_BLOCK_UL:
            case MD_BLOCK_OL: nextNumbers_.removeLast(); break;
            case MD_BLOCK_LI: showMarker(); break;
            case MD_BLOCK_CODE:
                if (Spans& code = blocks.last().spans; !code.isEmpty()) code.last().text.chop(1);  // its last newline
                break;
            case MD_BLOCK_TABLE: shareWidths(blocks.begin() + tableStart_, blocks.end()); break;
            case MD_BLOCK_TH:
            case MD_BLOCK_TD: breakLines(blocks.last().cells.last().spans); return;
            default: break;
        }
        open_ = false;
    }

    void enterSpan(MD_SPANTYPE type, const void* detail) {
        Span style = styles_.last();
        style.style |= styleOf(type);
        if (type == MD_SPAN_A) style.link = safeLink(static_cast<const MD_SPAN_A_DETAIL*>(detail)->href, formulas_);
        if (type == MD_SPAN_IMG) style.link = safeLink(static_cast<const MD_SPAN_IMG_DETAIL*>(detail)->src, formulas_);
        styles_.append(style);
    }

    void leaveSpan() {
        if (styles_.size() > 1) styles_.removeLast();
    }

    void addText(MD_TEXTTYPE type, std::string_view bytes) {
        if (open_ && blocks.last().kind == Block::Kind::Code && holdIndentation(bytes)) return;
        const QString text = QString::fromUtf8(QByteArrayView(bytes));
        switch (type) {
            case MD_TEXT_NULLCHAR: append({QChar::ReplacementCharacter}); break;
            case MD_TEXT_ENTITY: append(decodeEntity(text)); break;
            default: appendWithFormulas(text);  // a soft break too is a newline, as people expect in a chat
        }
    }

private:
    Block& begin(Block::Kind kind) {
        open_ = true;
        blocks.append(Block{.kind = kind,
                            .quoteDepth = quoteDepth_,
                            .listDepth = static_cast<int>(nextNumbers_.size()),
                            .marker = std::exchange(marker_, {})});
        return blocks.last();
    }

    // md4c gives a code line's indentation as spaces of its own, which would spoil a Makefile. They are held back until
    // the rest of the line shows where it lies in the source.
    bool holdIndentation(std::string_view bytes) {
        const bool inSource = std::less_equal()(source_.data(), bytes.data()) &&
                              std::less()(bytes.data(), source_.data() + source_.size());
        if (!inSource && bytes.starts_with(' ')) {
            heldIndentation_ += bytes.size();
            return true;
        }
        if (const size_t width = std::exchange(heldIndentation_, 0); width > 0) {
            append(inSource ? indentationOf(source_.substr(0, bytes.data() - source_.data()), width)
                            : QString(static_cast<qsizetype>(width), ' '));
        }
        return false;
    }

    // An item with no text of its own still shows its marker.
    void showMarker() {
        if (!marker_.isEmpty()) begin(Block::Kind::Paragraph);
        open_ = false;
    }

    void enterList(int64_t firstNumber) {
        showMarker();
        nextNumbers_.append(firstNumber);
    }

    void enterItem(const MD_BLOCK_LI_DETAIL& item) {
        int64_t& number = nextNumbers_.last();
        marker_ = number >= 0 ? QString::number(number++) + "." : QString(nextNumbers_.size() % 2 == 1 ? "•" : "–");
        if (item.is_task != 0) marker_ = item.task_mark == ' ' ? "☐" : "✓";
    }

    void enterCell(MD_ALIGN align) {
        if (blocks.last().cells.size() < kMaxColumns) {
            blocks.last().cells.append(Cell{.alignment = alignmentOf(align)});
        } else {
            append(" | ");
        }
    }

    // A cell has no other way to hold two lines.
    static void breakLines(Spans& cell) {
        static const QRegularExpression kBreak("<br ?/?>", QRegularExpression::CaseInsensitiveOption);
        for (Span& span : cell) {
            if ((span.style & (Span::Code | Span::Math)) == 0 && span.text.contains('<'))
                span.text.replace(kBreak, "\n");
        }
    }

    void appendWithFormulas(const QString& text) {
        const bool inCode =
            (open_ && blocks.last().kind == Block::Kind::Code) || (styles_.last().style & Span::Code) != 0;
        for (const Span& span : formulas_.expand(text)) append(span.text, inCode ? Span::Plain : span.style);
    }

    void append(const QString& text, int math = Span::Plain) {
        if (!open_) begin(Block::Kind::Paragraph);  // the items of a tight list have no paragraphs
        Block& block = blocks.last();
        Spans& spans = block.cells.isEmpty() ? block.spans : block.cells.last().spans;
        Span style = styles_.last();
        style.style |= math;
        if (spans.isEmpty() || math != Span::Plain || spans.last().style != style.style ||
            spans.last().link != style.link)
            spans.append(style);
        spans.last().text += text;
    }

    std::string_view source_;
    const Formulas& formulas_;
    size_t heldIndentation_ = 0;
    bool open_ = false;  // whether text belongs to the last block
    int quoteDepth_ = 0;
    QList<int64_t> nextNumbers_;  // of each open list; negative for bullets
    QString marker_;
    qsizetype tableStart_ = 0;
    Spans styles_{Span{}};
};

Builder& builderOf(void* userData) { return *static_cast<Builder*>(userData); }

}  // namespace

QList<Block> parse(std::string_view source) {
    MD_PARSER parser{};
    parser.flags = MD_DIALECT_GITHUB | MD_FLAG_NOHTML;
    parser.enter_block = [](MD_BLOCKTYPE type, void* detail, void* builder) {
        builderOf(builder).enterBlock(type, detail);
        return 0;
    };
    parser.leave_block = [](MD_BLOCKTYPE type, void*, void* builder) {
        builderOf(builder).leaveBlock(type);
        return 0;
    };
    parser.enter_span = [](MD_SPANTYPE type, void* detail, void* builder) {
        builderOf(builder).enterSpan(type, detail);
        return 0;
    };
    parser.leave_span = [](MD_SPANTYPE, void*, void* builder) {
        builderOf(builder).leaveSpan();
        return 0;
    };
    parser.text = [](MD_TEXTTYPE type, const MD_CHAR* text, MD_SIZE size, void* builder) {
        builderOf(builder).addText(type, {text, size});
        return 0;
    };
    const Formulas formulas(source, parser.flags);
    const std::string tidied = tidyTables(formulas.rest(), parser.flags);
    Builder builder(tidied, formulas);
    if (md_parse(tidied.data(), static_cast<MD_SIZE>(tidied.size()), &parser, &builder) == 0) return builder.blocks;
    return {Block{.spans = {{QString::fromUtf8(QByteArrayView(source))}}}};
}

QString plainText(const Spans& spans) {
    QString text;
    for (const Span& span : spans) text += span.text;
    return text;
}

}  // namespace dray::markdown
