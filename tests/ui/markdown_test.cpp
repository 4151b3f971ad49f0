#include "ui/markdown/markdown.h"

#include <QRegularExpression>
#include <QTest>

#include "tests/support/property.h"
#include "ui/markdown/listing.h"
#include "ui/markdown/stream.h"

namespace markdown_test {

using namespace dray::markdown;
using dray::test::holds;

namespace {

QString describe(const Spans& spans) {
    QString text;
    for (const Span& span : spans) {
        QString styles;
        for (int bit = 0; bit < 6; ++bit) {
            if ((span.style >> bit & 1) != 0) styles += "biscmd"[bit];
        }
        if (!span.link.isEmpty()) styles += "@" + span.link;
        text += styles.isEmpty() ? span.text : "{" + styles + " " + span.text + "}";
    }
    return text;
}

// Such as `>P1• text`: the quotes, the kind, the depth of lists or the level, the marker or the language, the text.
QStringList describe(const QString& source) {
    QStringList lines;
    for (const Block& block : parse(source.toStdString())) {
        QString line = QString(block.quoteDepth, '>') + "PHCTR-"[static_cast<int>(block.kind)];
        if (block.listDepth + block.level > 0) line += QString::number(block.listDepth + block.level);
        line += block.marker + block.language + " " + describe(block.spans);
        for (const Cell& cell : block.cells) line += "|" + describe(cell.spans);
        lines << line;
    }
    return lines;
}

rc::Gen<std::string> soup() {
    const auto piece = rc::gen::element<std::string>(
        "\n", "\n\n", " ", "    ", "word", "é😀", "*", "**", "_", "~~", "`", "```", "# ", "> ", "- ", "1. ", "- [x] ",
        "|", "\n|-|:-|\n", "|a|b|\n|---|--:|\n", "[", "](", ")", "![", "http://a.b", "javascript:x", "file:///x", "<b>",
        "&#", "&amp;", ";", "\\", "---", "\r\n", "\t", "\xFF", std::string(1, '\0'), "$", "$$", "\\(", "\\)", "\\[",
        "\\]", "x^2", "5", "\\begin{align}", "\\end{align}", "\uFDD0", "[a]: http://a.b\n", "[a]");
    return rc::gen::map(rc::gen::container<std::vector<std::string>>(piece), [](const auto& pieces) {
        std::string joined;
        for (const std::string& text : pieces) joined += text;
        return joined;
    });
}

}  // namespace

class MarkdownTest : public QObject {
    Q_OBJECT

private slots:
    void blocks_data() {
        QTest::addColumn<QString>("source");
        QTest::addColumn<QStringList>("expected");
        const auto row = [](const char* name, const QString& source, const QStringList& expected) {
            QTest::newRow(name) << source << expected;
        };
        row("styles", "a **b *c*** ~~d~~ `e*`", {"P a {b b }{bi c} {s d} {c e*}"});
        row("headings", "# A\ntext\nmore\n\n---\n### B", {"H1 A", "P text\nmore", "- ", "H3 B"});
        row("lists", "3. a\n   - b\n   - [x] c\n4. d\n\n   e", {"P13. a", "P2– b", "P2✓ c", "P14. d", "P1 e"});
        row("empty items", "-\n- - a", {"P1• ", "P1• ", "P2– a"});
        row("quotes", "> a\n>\n> > b\n\nc", {">P a", ">>P b", "P c"});
        row("code", "```swift\nprint(\"\\(n)\")\n\n  &amp; <b>\n```", {"Cswift print(\"\\(n)\")\n\n  &amp; <b>"});
        row("tabs", "> - ```make\n>   a:\n>   \tb\n\n```\n\t\t c", {">C1•make a:\n\tb", "C \t\t c"});
        row("unfinished code", "- a\n  ```\n  x = *1", {"P1• a", "C1 x = *1"});
        row("table", "|a|b|\n|---|---|\n|*1*|x<br>y|", {"T |a|b", "R |{i 1}|x\ny"});
        row("short dashes", "|a|b|\r\n|-|:-:|\r\n|-|-|", {"T |a|b", "R |-|-"});
        row("table under a line", "> So:\n> | a | b |\n> | - | -- |\n> | 1 | 2 |", {">P So:", ">T |a|b", ">R |1|2"});
        row("no tables", "a\n|-|\n\n|a|\n|-|*b*\n```\n|a|\n|-|\n```", {"P a\n|-|", "P |a|\n|-|{i b}", "C |a|\n|-|"});
        row("html", "<img src=x> <script>a</script>", {"P <img src=x> <script>a</script>"});
        row("entities", "&lt;&#x1F600;&#0;&unknown;", {"P <😀\uFFFD&unknown;"});
        row("links", "[a](https://x.y/?p&amp;q) [b](file:///etc) [c](javascript:x)", {"P {@https://x.y/?p&q a} b c"});
        row("pictures", "![alt](http://x.y/i.png)", {"P {@http://x.y/i.png alt}"});
        row("prices", "Tea $3, cake $5", {"P Tea $3, cake $5"});
        row("prices and formulas", R"(Tea $3, cake $5; $x^2$; \(y\); $\$2$)",
            {R"(P Tea $3, cake $5; {m $x^2$}; {m \(y\)}; {m $\$2$})"});
        row("no formulas", R"(US$ 4, $3-$5, $HOME/$USER, \[1\], `$a$`)", {"P US$ 4, $3-$5, $HOME/$USER, [1], {c $a$}"});
        row("markup in a formula", "$a*b*c_1$ **$d$**", {"P {m $a*b*c_1$} {bm $d$}"});
        row("displayed", "> \\[\n> a\n> - b\n> \\]", {">P {md \\[\na\n- b\n\\]}"});
        row("a bar in a formula", "|a|\n|---|\n|$|x|$|", {"T |a", "R |{m $|x|$}"});
        row("unfinished formula", "$$a+", {"P $$a+"});
    }

    void blocks() {
        QFETCH(const QString, source);
        QFETCH(const QStringList, expected);
        QCOMPARE(describe(source), expected);
    }

    void aWideTableKeepsItsText() {
        const QString row = QString("|x").repeated(30) + "|\n";
        const Block head = parse((row + QString("|---").repeated(30) + "|\n" + row).toStdString()).first();
        QCOMPARE(head.cells.size(), kMaxColumns);
        QCOMPARE(plainText(head.cells.last().spans).count('x'), 30 - kMaxColumns + 1);
    }

    void deepNestingIsSurvived() {
        QCOMPARE(parse(std::string(100'000, '>') + " a").first().quoteDepth, 100'000);
        const std::string stars(100'000, '*');
        QCOMPARE(plainText(parse(stars + "a" + stars).first().spans), "a");
    }

    void anyTextGivesSoundBlocks() {
        QVERIFY(holds([] {
            for (const Block& block : parse(*soup())) {
                const bool table = block.kind == Block::Kind::TableHead || block.kind == Block::Kind::TableRow;
                RC_ASSERT(table == !block.cells.isEmpty());
                RC_ASSERT(block.quoteDepth >= 0 && (block.marker.isEmpty() || block.listDepth > 0));
                Spans spans = block.spans;
                for (const Cell& cell : block.cells) spans += cell.spans;
                for (const Span& span : spans) {
                    RC_ASSERT(span.link.isEmpty() || span.link.startsWith("http") || span.link.startsWith("mailto:"));
                }
            }
        }));
    }

    void fencedCodeIsKeptExactly() {
        QVERIFY(holds([] {
            QString code = QString::fromStdString(*soup()).remove('\r').remove(QChar(0)).remove('~');
            code.remove(QRegularExpression("(?m)^[ \\t]+$"));  // a blank line's tabs become spaces
            const QList<Block> blocks = parse(("~~~~~~~~~~~~\n" + code + "\n~~~~~~~~~~~~").toStdString());
            RC_ASSERT(blocks.size() == 1);
            RC_ASSERT(plainText(blocks[0].spans).toStdString() == code.toStdString());
        }));
    }

    void aStreamGivesWhatTheWholeTextGives() {
        QVERIFY(holds([] {
            Stream stream;
            std::string text;
            for (int piece = 0; piece < 4; ++piece) {
                text += *soup();
                const std::string begun =
                    text.substr(0, text.size() - *rc::gen::inRange<size_t>(0, std::min<size_t>(text.size(), 3) + 1));
                RC_ASSERT(stream.parse(begun) == parse(begun));
            }
        }));
    }

    void aStreamSettlesItsFinishedBlocks() {
        Stream stream;
        stream.parse("One.\n\nTwo.\n\nThr");
        QCOMPARE(stream.settledBytes(), size_t{12});
    }

    void aFormulaIsKeptExactly() {
        QVERIFY(holds([] {
            const auto piece =
                rc::gen::element<QString>("*", "_", "|", "<b>", "&amp;", "[a](b)", "\\\\", "\\{", "x", " ");
            QString formula = "\\(x";
            for (const QString& text : *rc::gen::container<std::vector<QString>>(piece)) formula += text;
            formula += "\\)";
            const Spans spans = parse(("A " + formula + " b").toStdString()).first().spans;
            RC_ASSERT(spans == (Spans{{"A "}, {formula, Span::Math}, {" b"}}));
        }));
    }

    void aListingsPiecesMakeUpItsCode() {
        QVERIFY(holds([] {
            const QString code = QString::fromStdString(*soup()).repeated(*rc::gen::inRange(1, 30));
            QStringList texts;
            for (const Listing& piece : Listing::cut("c", code)) texts << piece.text();
            RC_ASSERT(texts.join('\n') == code);
        }));
    }

    void whatFollowsLeavesFinishedBlocksAlone() {
        QVERIFY(holds([] {
            const std::string start = "# Title\n\n- a\n- **b**\n\n|x|y|\n|---|---|\n|1|2|\n\nEnd.\n\n";
            const QList<Block> finished = parse(start);
            RC_ASSERT(parse(start + *soup()).first(finished.size()) == finished);
        }));
    }
};

QTEST_GUILESS_MAIN(MarkdownTest)

}  // namespace markdown_test

#include "markdown_test.moc"
