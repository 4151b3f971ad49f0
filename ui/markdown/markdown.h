#pragma once

#include <QList>
#include <QString>
#include <string_view>

namespace dray::markdown {

// A stretch of text in one style. The text is never markup.
struct Span {
    enum Style { Plain = 0, Bold = 1, Italic = 2, Struck = 4, Code = 8, Math = 16, Displayed = 32 };
    QString text;  // of a formula, its source with its delimiters
    int style = Plain;
    QString link;  // http, https or mailto; otherwise empty
    int tone = 0;  // of highlighted code: one of the theme's colours for it, from 1

    bool operator==(const Span&) const = default;
};
using Spans = QList<Span>;

struct Cell {
    Spans spans;
    Qt::Alignment alignment = Qt::AlignLeft;
    double share = 0;  // of the table's width

    bool operator==(const Cell&) const = default;
};

// A document is a flat list of these, so that each can be a row of a view. Nesting is kept as depths.
struct Block {
    enum class Kind { Paragraph, Heading, Code, TableHead, TableRow, Rule };
    Kind kind = Kind::Paragraph;
    int quoteDepth = 0;
    int listDepth = 0;
    QString marker;    // such as "•" or "3.", on the first block of a list item
    int level = 0;     // of a heading
    QString language;  // of code
    Spans spans;       // code is one plain span
    QList<Cell> cells;

    bool operator==(const Block&) const = default;
};

constexpr int kMaxColumns = 12;  // further cells join the last

// GitHub's Markdown with TeX, whole or cut off anywhere. HTML stays text, and a picture becomes a link.
QList<Block> parse(std::string_view source);

QString plainText(const Spans& spans);

}  // namespace dray::markdown
