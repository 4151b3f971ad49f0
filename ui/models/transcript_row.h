#pragma once

#include <QtQml/qqmlregistration.h>

#include <QVariant>

#include "ui/markdown/listing.h"
#include "ui/markdown/markdown.h"

namespace dray::ui {

// One row of a conversation on screen. A message is several.
struct TranscriptRow {
    Q_GADGET
    QML_VALUE_TYPE(transcriptRow)
    Q_PROPERTY(int kind MEMBER kind)
    Q_PROPERTY(QString message MEMBER message)
    Q_PROPERTY(bool first MEMBER first)
    Q_PROPERTY(QVariant spans READ spans)
    Q_PROPERTY(QString text READ text)
    Q_PROPERTY(bool rightToLeft READ rightToLeft)
    Q_PROPERTY(QString language READ language)
    Q_PROPERTY(bool opensCode READ opensCode)
    Q_PROPERTY(bool closesCode READ closesCode)
    Q_PROPERTY(QVariantList cells READ cells)
    Q_PROPERTY(int quoteDepth READ quoteDepth)
    Q_PROPERTY(int quotesAbove MEMBER quotesAbove)
    Q_PROPERTY(int listDepth READ listDepth)
    Q_PROPERTY(QString marker READ marker)
    Q_PROPERTY(int level READ level)
    Q_PROPERTY(bool expanded MEMBER expanded)

public:
    int kind = 0;        // Transcript::Kind
    QString message;     // its id
    bool first = false;  // of its message
    markdown::Block block;
    markdown::Listing listing;  // its piece of a code block
    int quotesAbove = 0;        // the quote depth of the block before
    bool expanded = false;      // a fold

    bool isCode() const { return block.kind == markdown::Block::Kind::Code; }
    // For a Passage.
    QVariant spans() const { return isCode() ? QVariant::fromValue(listing) : QVariant::fromValue(block.spans); }
    // Cells are parted by tabs.
    QString text() const {
        QStringList texts;
        for (const markdown::Cell& cell : block.cells) texts << markdown::plainText(cell.spans);
        return markdown::plainText(block.spans) + listing.text() + texts.join('\t');
    }
    bool rightToLeft() const { return markdown::plainText(block.spans).isRightToLeft(); }
    QString language() const { return listing.language; }
    bool opensCode() const { return listing.start == 0; }
    bool closesCode() const { return listing.last(); }
    // Each is {spans, alignment, share, start}. The last is its place in `text`.
    QVariantList cells() const {
        QVariantList list;
        qsizetype start = 0;
        for (const markdown::Cell& cell : block.cells) {
            list.append(QVariantMap{{"spans", QVariant::fromValue(cell.spans)},
                                    {"alignment", cell.alignment.toInt()},
                                    {"share", cell.share},
                                    {"start", start}});
            start += markdown::plainText(cell.spans).size() + 1;
        }
        return list;
    }
    int quoteDepth() const { return block.quoteDepth; }
    int listDepth() const { return block.listDepth; }
    QString marker() const { return block.marker; }
    int level() const { return block.level; }

    bool operator==(const TranscriptRow&) const = default;
};

}  // namespace dray::ui
