#pragma once

#include <QtQml/qqmlregistration.h>

#include <QVariant>

#include "ui/markdown/markdown.h"

namespace dray::ui {

// One row of a conversation on screen. A user's message is one, and its pictures another; a reply is several.
struct TranscriptRow {
    Q_GADGET
    QML_VALUE_TYPE(transcriptRow)
    Q_PROPERTY(int kind MEMBER kind)
    Q_PROPERTY(QString message MEMBER message)
    Q_PROPERTY(bool first MEMBER first)
    Q_PROPERTY(QVariant spans READ spans)
    Q_PROPERTY(QString text READ text)
    Q_PROPERTY(QVariantList cells READ cells)
    Q_PROPERTY(QVariantList pictures MEMBER pictures)
    Q_PROPERTY(int quoteDepth READ quoteDepth)
    Q_PROPERTY(int quotesAbove MEMBER quotesAbove)
    Q_PROPERTY(int listDepth READ listDepth)
    Q_PROPERTY(QString marker READ marker)
    Q_PROPERTY(int level READ level)
    Q_PROPERTY(QString title MEMBER title)
    Q_PROPERTY(QString detail MEMBER detail)
    Q_PROPERTY(QString aside MEMBER aside)
    Q_PROPERTY(double fraction MEMBER fraction)
    Q_PROPERTY(bool expanded MEMBER expanded)
    Q_PROPERTY(int version MEMBER version)
    Q_PROPERTY(int versions MEMBER versions)

public:
    int kind = 0;        // Transcript::Kind
    QString message;     // its id
    bool first = false;  // of its message
    markdown::Block block;
    int quotesAbove = 0;  // the quote depth of the block before
    QString title;        // a code block's language, a fold's or a wait's name, a failure's cause, a footer's model
    QString detail;       // a wait's figures, a failure's remedy, a footer's statistics
    QString aside;        // a wait's time left
    double fraction = 0;
    bool expanded = false;
    int version = 0;  // from 1
    int versions = 0;
    QVariantList pictures;  // of PictureEntry

    QVariant spans() const { return QVariant::fromValue(block.spans); }
    QString text() const { return markdown::plainText(block.spans); }
    // Each is {spans, alignment, share}.
    QVariantList cells() const {
        QVariantList list;
        for (const markdown::Cell& cell : block.cells) {
            list.append(QVariantMap{{"spans", QVariant::fromValue(cell.spans)},
                                    {"alignment", cell.alignment.toInt()},
                                    {"share", cell.share}});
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
