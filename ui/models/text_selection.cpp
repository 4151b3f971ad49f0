#include "ui/models/text_selection.h"

#include <QTextBoundaryFinder>
#include <algorithm>
#include <limits>

namespace dray::ui {
namespace {

constexpr int kWholeRow = std::numeric_limits<int>::max();

bool followsClosely(const TranscriptRow& above, const TranscriptRow& row) {
    return row.listing.start > 0 || row.block.kind == markdown::Block::Kind::TableRow ||
           (above.message == row.message && above.listDepth() > 0 && !row.marker().isEmpty());
}

}  // namespace

void TextSelection::setModel(QAbstractItemModel* model) {
    model_ = model;
    clear();
}

TranscriptRow TextSelection::rowAt(int row) const {
    return model_ == nullptr ? TranscriptRow() : model_->index(row, 0).data(Qt::UserRole).value<TranscriptRow>();
}

TextSelection::Mark TextSelection::markOf(Place place) const {
    return {model_->index(place.row, 0), place.offset, rowAt(place.row).message};
}

bool TextSelection::holds(const Mark& mark) const {
    return mark.row.isValid() && rowAt(mark.row.row()).message == mark.message;
}

void TextSelection::select(Place anchor, Place end) {
    anchor_ = markOf(anchor);
    end_ = markOf(end);
}

void TextSelection::extendTo(Place end) {
    end_ = markOf(end);
    if (!holds(anchor_)) anchor_ = end_;
}

void TextSelection::selectWord(Place place) {
    QTextBoundaryFinder words(QTextBoundaryFinder::Word, rowAt(place.row).text());
    words.setPosition(std::min<qsizetype>(place.offset, words.string().size() - 1));
    if (words.boundaryReasons().testFlag(QTextBoundaryFinder::EndOfItem)) words.toPreviousBoundary();
    const auto end = static_cast<int>(std::max<qsizetype>(0, words.toNextBoundary()));
    select({place.row, static_cast<int>(std::max<qsizetype>(0, words.toPreviousBoundary()))}, {place.row, end});
}

void TextSelection::selectLine(Place place) {
    const QString text = rowAt(place.row).text() + '\n';
    select({place.row, static_cast<int>(text.left(place.offset).lastIndexOf('\n') + 1)},
           {place.row, static_cast<int>(text.indexOf('\n', place.offset))});
}

void TextSelection::selectAll() {
    // Between rows that have text, since the others come and go.
    int first = 0;
    int last = model_->rowCount() - 1;
    while (first < last && rowAt(first).text().isEmpty()) ++first;
    while (first < last && rowAt(last).text().isEmpty()) --last;
    select({first, 0}, {last, kWholeRow});
}

std::pair<TextSelection::Place, TextSelection::Place> TextSelection::ends() const {
    if (!holds(anchor_) || !holds(end_)) return {};
    const Place anchor{anchor_.row.row(), anchor_.offset};
    const Place end{end_.row.row(), end_.offset};
    return {std::min(anchor, end), std::max(anchor, end)};
}

bool TextSelection::empty() const {
    const auto [first, last] = ends();
    return first == last;
}

std::pair<int, int> TextSelection::rangeIn(int row) const {
    const auto [first, last] = ends();
    if (row < first.row || row > last.row) return {};
    return {row == first.row ? first.offset : 0, row == last.row ? last.offset : kWholeRow};
}

QString TextSelection::text() const {
    const auto [first, last] = ends();
    QString text;
    TranscriptRow above;
    for (int index = first.row; index <= last.row; ++index) {
        const TranscriptRow row = rowAt(index);
        const int from = index == first.row ? first.offset : 0;
        const QString part = row.text().left(index == last.row ? last.offset : kWholeRow).mid(from);
        if (part.isEmpty() && !row.isCode()) continue;
        if (!text.isEmpty()) text += followsClosely(above, row) ? "\n" : "\n\n";
        const bool item = from == 0 && first.row < last.row && !row.marker().isEmpty() && !row.isCode();
        if (item) text += QString(2 * qsizetype{row.listDepth() - 1}, ' ') + row.marker() + ' ';
        text += part;
        above = row;
    }
    return text;
}

}  // namespace dray::ui
