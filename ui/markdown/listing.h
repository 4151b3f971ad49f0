#pragma once

#include <QList>
#include <QString>

namespace dray::markdown {

// A few whole lines of a code block. Long code is cut into these, so that only its end is laid out again as it grows.
struct Listing {
    QString language;
    QString code;  // all of the block
    qsizetype start = 0;
    qsizetype length = 0;  // without the newline that parts it from the next
    size_t key = 0;        // a hash of the language and the code up to its end

    // At least one.
    static QList<Listing> cut(const QString& language, const QString& code);

    QString text() const { return code.mid(start, length); }
    bool last() const { return start + length == code.size(); }

    // What follows it makes no difference.
    bool operator==(const Listing& other) const { return key == other.key && last() == other.last(); }
};

}  // namespace dray::markdown
