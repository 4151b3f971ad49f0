#include "ui/markdown/listing.h"

#include <QHash>

namespace dray::markdown {

QList<Listing> Listing::cut(const QString& language, const QString& code) {
    constexpr int kLines = 16;
    constexpr qsizetype kCharacters = 1500;
    QList<Listing> pieces;
    size_t key = qHash(language);
    for (qsizetype start = 0; start <= code.size();) {
        qsizetype end = start - 1;
        for (int line = 0; line < kLines && end < code.size() && end - start < kCharacters; ++line) {
            end = code.indexOf('\n', end + 1);
            if (end < 0) end = code.size();
        }
        key = qHashMulti(0, key, QStringView(code).sliced(start, end - start));
        pieces.append({language, code, start, end - start, key});
        start = end + 1;
    }
    return pieces;
}

}  // namespace dray::markdown
